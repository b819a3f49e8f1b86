/* Making the requests of k-means, and reading their replies. */
#include "ml/kmeans/large/leader.h"

#include <stdlib.h>

#include "ml/dataset/fetch.h"

hk_status hk_kmeans_leader_start(hk_kmeans_leader *leader, hk_peers peers, hk_stream *stream,
                                 const hk_kmeans_options *options) {
    hk_status status = HK_OK;
    const hk_kmeans_options *read = &leader->options;
    *leader = (hk_kmeans_leader){.peers = peers, .stream = stream};
    HK_REQUIRE(stream, HK_ERROR_VALUE, "`stream` must not be NULL");
    HK_TRY(hk_kmeans_options_read(options, &leader->options));
    HK_REQUIRE(!read->weights && !read->mask, HK_ERROR_VALUE,
               "the options' weights and mask are for rows on a device: give weights to "
               "hk_dataset_add, and leave out the rows that take no part");
    leader->question =
        (hk_kmeans_question){.rows = {read->metric, read->skip_invalid, read->prune}};
done:
    return status;
}

void hk_kmeans_leader_free(hk_kmeans_leader *leader) {
    hk_message_release(leader->survey);
    hk_message_release(leader->request);
    hk_message_release(leader->reply);
}

hk_status hk_kmeans_leader_survey(hk_kmeans_leader *leader, int64_t k) {
    hk_status status = HK_OK;
    const hk_row_format *format = NULL;
    const hk_kmeans_row_count *count = NULL;
    const hk_moments *moments = NULL;
    leader->question.most_k = k;
    if (!leader->survey)
        HK_TRY(hk_peers_ask(
            leader->peers, HK_ASK_KMEANS_SURVEY,
            HK_PARTS(hk_part_of(HK_MERGE_EQUAL, &leader->question, 1, sizeof leader->question)),
            &leader->survey));
    const hk_message *survey = leader->survey;
    HK_TRY(hk_message_read(survey, HK_SURVEY_FORMAT, 1, sizeof *format, &format));
    HK_TRY(hk_message_read(survey, HK_SURVEY_COUNT, 1, sizeof *count, &count));
    HK_TRY(hk_message_read(survey, HK_SURVEY_RANGES, format->features + 1, 2 * sizeof(int32_t),
                           &leader->ranges));
    HK_TRY(hk_message_read(survey, HK_SURVEY_MOMENTS, format->features, sizeof *moments, &moments));
    leader->format = *format;
    leader->count = *count;
    leader->question.total_rows = count->rows;
    for (int64_t i = 0; i < format->features; i++)
        leader->variance += moments[i].variance / (double)format->features;
done:
    return status;
}

void hk_kmeans_leader_plan(hk_kmeans_leader *leader, int64_t k, int64_t rows) {
    hk_kmeans_question *question = &leader->question;
    question->most_k = k;
    question->words =
        hk_kmeans_plan_table(k, leader->format.features, leader->ranges, leader->count.rows).words;
    question->leaders_bytes = hk_kmeans_leaders_bytes(leader->format, question, rows);
}

hk_status hk_kmeans_leader_request(const hk_kmeans_leader *leader, uint64_t kind,
                                   hk_kmeans_question question, hk_array *centres,
                                   hk_message **request) {
    hk_status status = HK_OK;
    hk_array *wide = NULL;
    const hk_array_info *info = hk_array_get_info(centres);
    const int64_t columns = kind == HK_ASK_KMEANS_SUMS ? info->shape[1] + 1 : 0;
    question.k = info->shape[0];
    const hk_part last =
        kind == HK_ASK_KMEANS_SAMPLE
            ? hk_part_of(HK_MERGE_EQUAL, leader->rarities, question.k, sizeof(double))
            : hk_part_of(HK_MERGE_EQUAL, leader->ranges, columns, 2 * sizeof(int32_t));
    HK_TRY(hk_array_astype(leader->stream, centres, HK_FLOAT64, false, &wide));
    HK_TRY(hk_message_create(kind,
                             HK_PARTS(hk_part_of(HK_MERGE_EQUAL, &question, 1, sizeof question),
                                      hk_part_of(HK_MERGE_EQUAL, NULL, info->size, sizeof(double)),
                                      last),
                             request));
    HK_TRY(hk_array_to_host(leader->stream, wide, hk_message_part_size(*request, HK_KMEANS_CENTRES),
                            hk_message_part(*request, HK_KMEANS_CENTRES)));
done:
    hk_array_release(wide);
    return status;
}

hk_status hk_kmeans_leader_ask(const hk_kmeans_leader *leader, uint64_t kind,
                               hk_kmeans_question question, hk_array *centres, hk_message **reply) {
    hk_message *request = NULL;
    if (kind != HK_ASK_KMEANS_FARTHEST) question.step = 0;
    hk_status status = hk_kmeans_leader_request(leader, kind, question, centres, &request);
    if (status == HK_OK) status = hk_peers_send(leader->peers, request, reply);
    hk_message_release(request);
    return status;
}

hk_status hk_kmeans_read_inertia(const hk_message *reply, kmeans_totals *totals, int64_t *rows) {
    hk_status status = HK_OK;
    const kmeans_totals *sums = NULL;
    const int64_t *present = NULL;
    HK_TRY(hk_message_read(reply, 0, 1, sizeof *sums, &sums));
    HK_TRY(hk_message_read(reply, 1, 1, sizeof *present, &present));
    *totals = *sums;
    *rows = *present;
done:
    return status;
}

hk_status hk_kmeans_leader_pick(const hk_kmeans_leader *leader, uint64_t kind,
                                hk_kmeans_question question, hk_array *centres, hk_message **reply,
                                hk_pick **picks, int64_t *count) {
    hk_status status = HK_OK;
    *count = 0;
    HK_TRY(hk_kmeans_leader_ask(leader, kind, question, centres, reply));
    HK_TRY(hk_message_read(*reply, 0, question.count, sizeof **picks, picks));
    while (*count < question.count && (*picks)[*count].key > 0) ++*count;
done:
    return status;
}

static int by_row(const void *left, const void *right) {
    const hk_pick *a = left, *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

hk_status hk_kmeans_leader_gather(const hk_kmeans_leader *leader, hk_pick *picks, int64_t count,
                                  hk_kmeans_shard **shard) {
    hk_status status = HK_OK;
    hk_array *rows = NULL;
    hk_kmeans_options options = leader->options;
    int64_t *numbers = calloc((size_t)count, sizeof *numbers);
    HK_REQUIRE_MEMORY(numbers);
    qsort(picks, (size_t)count, sizeof *picks, by_row);
    for (int64_t i = 0; i < count; i++) numbers[i] = picks[i].row;
    HK_TRY(hk_peers_fetch(leader->peers, leader->stream, leader->format, numbers, count, &rows));
    HK_TRY(hk_array_from_host(leader->stream, &picks->weight, HK_FLOAT64, 1, &count,
                              (const int64_t[]){sizeof *picks}, &options.weights));
    HK_TRY(hk_kmeans_shard_create(leader->stream, rows, &options, shard));
done:
    hk_array_release(options.weights);
    hk_array_release(rows);
    free(numbers);
    return status;
}
