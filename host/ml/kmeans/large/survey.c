/* The reply to SURVEY: the rows' counts, and the features' ranges, means and variances. */
#include <stdlib.h>

#include "ml/kmeans/large/visit.h"

static hk_status start_reply(const hk_dataset *dataset, const hk_kmeans_row_count *count,
                             const int32_t *ranges, hk_message **reply) {
    const hk_row_format format = hk_dataset_row_format(dataset);
    return hk_message_create(
        HK_ASK_KMEANS_SURVEY + HK_REPLY,
        HK_PARTS(hk_part_of(HK_MERGE_EQUAL, &format, 1, sizeof format),
                 hk_part_of(HK_MERGE_INTEGERS, count, 1, sizeof *count),
                 hk_part_of(HK_MERGE_MAXIMUM, ranges, format.features + 1, 2 * sizeof *ranges),
                 hk_part_of(HK_MERGE_MOMENTS, NULL, format.features, sizeof(hk_moments))),
        reply);
}

static hk_status add_chunk(const hk_kmeans_visit *visit, void *total) {
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = visit->shard;
    hk_message *part = NULL;
    const int64_t features = visit->task->features;
    const hk_kmeans_row_count count = hk_kmeans_count_rows(shard);
    double *origin = calloc((size_t)features, sizeof *origin);
    HK_REQUIRE_MEMORY(origin);
    HK_TRY(hk_kmeans_survey(shard, visit->tour->stream));
    HK_TRY(hk_tour_download(visit->tour, shard->origin, 0, features * (int64_t)sizeof *origin,
                            origin));
    HK_TRY(start_reply(visit->tour->dataset, &count, shard->ranges, &part));
    hk_moments *moments = hk_message_part(part, HK_SURVEY_MOMENTS);
    for (int64_t i = 0; i < features; i++)
        moments[i] = (hk_moments){(double)count.present, origin[i] + shard->spreads[i][0],
                                  shard->spreads[i][1]};
    HK_TRY(hk_message_merge(total, part));
done:
    hk_message_release(part);
    free(origin);
    return status;
}

hk_status hk_kmeans_work_survey(hk_tour *tour, const void *context, hk_message **reply) {
    const hk_kmeans_task *task = context;
    hk_status status = start_reply(tour->dataset, NULL, NULL, reply);
    if (status != HK_OK) return status;
    int32_t *ranges = hk_message_part(*reply, HK_SURVEY_RANGES);
    for (int64_t i = 0; i < 2 * (task->features + 1); i++) ranges[i] = KMEANS_NO_PLACES;
    return hk_kmeans_visit_chunks(tour, task, add_chunk, *reply);
}
