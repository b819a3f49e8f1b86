/* One iteration over the datasets: their sums, the update, and the filling of empty clusters. */
#include <stdlib.h>

#include "ml/kmeans/large/leader.h"

static hk_status send_step(hk_kmeans_leader *leader, hk_kmeans_changes *changes) {
    hk_status status = HK_OK;
    const hk_kmeans_changes *read = NULL;
    HK_TRY(hk_peers_send(leader->peers, leader->request, &leader->reply));
    HK_TRY(hk_message_read(leader->reply, 0, 1, sizeof *read, &read));
    *changes = *read;
done:
    return status;
}

/* Rows whose last labels are lost count as changed. Only if that decides whether the fit has
 * converged is the step before taken again, to bring them back. */
static hk_status ask_for_sums(hk_kmeans_leader *leader, hk_kmeans_iteration *iteration) {
    hk_status status = HK_OK;
    hk_kmeans_changes *changes = &iteration->changes;
    hk_message *before = leader->request;
    leader->request = NULL;
    leader->question.step++;
    HK_TRY(hk_kmeans_leader_request(leader, HK_ASK_KMEANS_SUMS, leader->question,
                                    iteration->centres, &leader->request));
    HK_TRY(send_step(leader, changes));
    if (before && changes->unknown && changes->changed <= leader->options.max_changed) {
        HK_TRY(hk_peers_send(leader->peers, before, &leader->reply));
        HK_TRY(send_step(leader, changes));
    }
    changes->changed += changes->unknown;
done:
    hk_message_release(before);
    return status;
}

/* Puts the merged sums at the start of `target`. */
static hk_status upload_sums(const hk_kmeans_leader *leader, kmeans_table table,
                             hk_buffer *target) {
    const int64_t *sums = NULL;
    const int64_t count = (int64_t)table.k * table.words * (leader->format.features + 1);
    hk_status status = hk_message_read(leader->reply, 1, count, sizeof *sums, &sums);
    if (status != HK_OK) return status;
    return hk_buffer_upload(leader->stream, target, 0, sums, (uint64_t)count * sizeof *sums);
}

static hk_status update(const hk_kmeans_leader *leader, const hk_kmeans_format *format,
                        hk_buffer *sums, hk_kmeans_iteration *iteration) {
    hk_kmeans_step step = {format,
                           leader->options.metric,
                           hk_untyped(sums),
                           iteration->centres,
                           iteration->next,
                           iteration->empties,
                           NULL,
                           {0}};
    return hk_kmeans_update_and_wait(leader->stream, step, &iteration->shift, &iteration->empty);
}

static hk_status update_from_reply(const hk_kmeans_leader *leader, int64_t k,
                                   hk_kmeans_iteration *iteration) {
    hk_status status = HK_OK;
    hk_kmeans_format format = {0};
    hk_buffer *sums = NULL;
    bool is_new = false;
    HK_TRY(hk_kmeans_format_set(&format, leader->stream, k, leader->format.features, leader->ranges,
                                leader->count.rows, &is_new));
    format.table.copies = 1;
    HK_TRY(hk_ml_allocate(leader->stream, 1, hk_message_part_size(leader->reply, 1), &sums));
    HK_TRY(upload_sums(leader, format.table, sums));
    HK_TRY(update(leader, &format, sums, iteration));
done:
    hk_buffer_release(sums);
    hk_kmeans_format_free(&format);
    return status;
}

/* The lowest empty cluster takes the farthest row. A pick's key becomes its new cluster. */
static hk_status hand_out(hk_stream *stream, hk_buffer *empties, int64_t k, hk_pick *picks,
                          int64_t count) {
    hk_status status = HK_OK;
    bool *is_empty = calloc((size_t)k, sizeof *is_empty);
    HK_REQUIRE_MEMORY(is_empty);
    HK_TRY(hk_buffer_download(stream, empties, 0, (uint64_t)k, is_empty));
    for (int64_t cluster = 0, i = 0; cluster < k && i < count; cluster++)
        if (is_empty[cluster]) picks[i++].key = (double)cluster;
done:
    free(is_empty);
    return status;
}

/* The shard of the picks takes over the sums of all rows, and moves its own within them. */
static hk_status move_picks(const hk_kmeans_leader *leader, int64_t k, const hk_pick *picks,
                            int64_t count, hk_kmeans_shard *shard) {
    hk_status status = HK_OK;
    hk_stream *stream = leader->stream;
    const size_t size = (size_t)count * sizeof(int32_t);
    int32_t *from = malloc(size), *to = malloc(size);
    HK_REQUIRE_MEMORY(from && to);
    for (int64_t i = 0; i < count; i++) {
        from[i] = (int32_t)picks[i].label;
        to[i] = (int32_t)picks[i].key;
    }
    HK_TRY(hk_kmeans_prepare_sums(shard, stream, k, leader->ranges, leader->count.rows));
    HK_TRY(upload_sums(leader, shard->format.table, shard->sums));
    HK_TRY(hk_buffer_upload(stream, shard->summed, 0, from, size));
    HK_TRY(hk_buffer_upload(stream, shard->labels, 0, to, size));
    HK_TRY(hk_kmeans_launch_move(shard, stream, shard->labels));
done:
    free(from);
    free(to);
    return status;
}

static hk_status relocate(const hk_kmeans_leader *leader, int64_t k,
                          hk_kmeans_iteration *iteration) {
    hk_status status = HK_OK;
    hk_message *reply = NULL;
    hk_kmeans_shard *shard = NULL;
    hk_pick *picks = NULL;
    hk_kmeans_question question = leader->question;
    question.count = iteration->empty;
    HK_TRY(hk_kmeans_leader_pick(leader, HK_ASK_KMEANS_FARTHEST, question, iteration->centres,
                                 &reply, &picks, &iteration->relocated));
    const int64_t count = iteration->relocated;
    if (!count) goto done;
    HK_TRY(hand_out(leader->stream, iteration->empties, k, picks, count));
    HK_TRY(hk_kmeans_leader_gather(leader, picks, count, &shard));
    HK_TRY(move_picks(leader, k, picks, count, shard));
    HK_TRY(update(leader, &shard->format, shard->sums, iteration));
done:
    hk_kmeans_shard_release(shard);
    hk_message_release(reply);
    return status;
}

hk_status hk_kmeans_leader_iterate(hk_kmeans_leader *leader, hk_kmeans_iteration *iteration) {
    hk_status status = HK_OK;
    const int64_t k = hk_array_get_info(iteration->centres)->shape[0];
    HK_TRY(ask_for_sums(leader, iteration));
    HK_TRY(update_from_reply(leader, k, iteration));
    if (iteration->empty && iteration->empties) HK_TRY(relocate(leader, k, iteration));
done:
    return status;
}
