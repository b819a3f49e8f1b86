/* The reply to INERTIA, and the labels and distances that go with it. */
#include "ml/kmeans/large/visit.h"

static hk_status add_chunk(const hk_kmeans_visit *visit, void *reply) {
    hk_status status = HK_OK;
    const hk_kmeans_outputs *outputs = &visit->task->outputs;
    const hk_tour *tour = visit->tour;
    hk_kmeans_shard *shard = visit->shard;
    hk_array *labels = NULL, *distances = NULL;
    hk_kmeans_stats stats;
    kmeans_totals own, *totals = hk_message_part(reply, 0);
    if (outputs->distances) shard->center_dtype = outputs->distance_dtype;
    HK_TRY(hk_kmeans_outcome(shard, tour->stream, outputs->distances ? &distances : NULL,
                             outputs->labels ? &labels : NULL, &stats));
    HK_TRY(hk_kmeans_read_totals(shard, tour->stream, &own));
    if (labels) HK_TRY(hk_tour_deliver(tour, labels, outputs->labels));
    if (distances) HK_TRY(hk_tour_deliver(tour, distances, outputs->distances));
    totals->inertia += own.inertia;
    totals->distance += own.distance;
    totals->weight += own.weight;
    *(int64_t *)hk_message_part(reply, 1) += stats.rows;
done:
    hk_array_release(labels);
    hk_array_release(distances);
    return status;
}

hk_status hk_kmeans_work_inertia(hk_tour *tour, const void *context, hk_message **reply) {
    hk_status status =
        hk_message_create(HK_ASK_KMEANS_INERTIA + HK_REPLY,
                          HK_PARTS(hk_part_of(HK_MERGE_REALS, NULL, 1, sizeof(kmeans_totals)),
                                   hk_part_of(HK_MERGE_INTEGERS, NULL, 1, sizeof(int64_t))),
                          reply);
    return status == HK_OK ? hk_kmeans_visit_chunks(tour, context, add_chunk, *reply) : status;
}
