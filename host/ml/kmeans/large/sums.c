/* The reply to SUMS: the clusters' sums, and how many labels changed. */
#include <stdlib.h>

#include "ml/kmeans/large/visit.h"

enum { LABELS_AT_ONCE = 1 << 18 };

typedef struct lane_sums {
    hk_array *sums;
    hk_kmeans_changes *changes;
} lane_sums;

/* A streamed chunk's shard is new, so it cannot tell. */
static hk_status count_changes_on_host(const hk_kmeans_visit *visit, int64_t *changed) {
    hk_status status = HK_OK;
    hk_kmeans_chunk *chunk = visit->chunk;
    const int64_t rows = visit->tour->chunk->rows, size = sizeof(int32_t);
    int32_t *latest = malloc((size_t)(hk_min(rows, LABELS_AT_ONCE) * size));
    if (!chunk->labels) chunk->labels = calloc((size_t)rows, sizeof *chunk->labels);
    HK_REQUIRE_MEMORY(latest && chunk->labels);
    int64_t differing = 0;
    for (int64_t first = 0; first < rows; first += LABELS_AT_ONCE) {
        const int64_t count = hk_min(LABELS_AT_ONCE, rows - first);
        HK_TRY(hk_tour_download(visit->tour, visit->shard->labels, first * size, count * size,
                                latest));
        for (int64_t i = 0; i < count; i++) {
            differing += chunk->labels[first + i] != latest[i];
            chunk->labels[first + i] = latest[i];
        }
    }
    *changed = differing;
done:
    free(latest);
    return status;
}

/* A step that is asked for again gets the same counts. */
static hk_status note_changes(const hk_kmeans_visit *visit) {
    hk_status status = HK_OK;
    hk_kmeans_chunk *chunk = visit->chunk;
    const int64_t step = visit->task->question->step, present = visit->shard->census.present;
    if (visit->step_before == step) return HK_OK;
    chunk->changes = (hk_kmeans_changes){.changed = visit->counts.changed,
                                         .skipped = present - visit->counts.active};
    if (!visit->tour->chunk->is_resident)
        HK_TRY(count_changes_on_host(visit, &chunk->changes.changed));
    if (!visit->step_before || visit->step_before != step - 1) {
        chunk->changes.changed = 0;
        chunk->changes.unknown = present;
    }
    chunk->step = step;
done:
    return status;
}

static hk_status add_chunk(const hk_kmeans_visit *visit, void *total) {
    hk_status status = HK_OK;
    const lane_sums *lane = total;
    const hk_kmeans_question *question = visit->task->question;
    hk_kmeans_shard *shard = visit->shard;
    hk_stream *stream = visit->tour->stream;
    HK_TRY(hk_kmeans_prepare_sums(shard, stream, question->k, visit->task->ranges,
                                  question->total_rows));
    HK_TRY(hk_kmeans_launch_move(shard, stream, shard->labels));
    HK_TRY(hk_kmeans_launch_merge(stream, lane->sums, hk_untyped(shard->sums),
                                  shard->format.table.copies));
    HK_TRY(note_changes(visit));
    lane->changes->changed += visit->chunk->changes.changed;
    lane->changes->unknown += visit->chunk->changes.unknown;
    lane->changes->skipped += visit->chunk->changes.skipped;
done:
    return status;
}

hk_status hk_kmeans_work_sums(hk_tour *tour, const void *context, hk_message **reply) {
    hk_status status = HK_OK;
    const hk_kmeans_task *task = context;
    const kmeans_table table = hk_kmeans_plan_table(task->question->k, task->features, task->ranges,
                                                    task->question->total_rows);
    const int64_t size = (int64_t)table.k * table.words * (task->features + 1);
    lane_sums lane = {0};
    HK_TRY(hk_message_create(HK_ASK_KMEANS_SUMS + HK_REPLY,
                             HK_PARTS(hk_part_of(HK_MERGE_INTEGERS, NULL, 1, sizeof *lane.changes),
                                      hk_part_of(HK_MERGE_INTEGERS, NULL, size, sizeof(int64_t))),
                             reply));
    lane.changes = hk_message_part(*reply, 0);
    HK_TRY(hk_array_full(tour->stream, HK_MEMORY_DEVICE, HK_INT64, 1, &size, NULL, &lane.sums));
    HK_TRY(hk_kmeans_visit_chunks(tour, task, add_chunk, &lane));
    HK_TRY(hk_array_to_host(tour->stream, lane.sums, hk_message_part_size(*reply, 1),
                            hk_message_part(*reply, 1)));
done:
    hk_array_release(lane.sums);
    return status;
}
