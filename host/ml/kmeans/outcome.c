/* The labels, distances and inertia of a shard's last assignment. */
#include <math.h>

#include "ml/kmeans/kernels.h"

hk_status hk_kmeans_copy_out(hk_stream *stream, hk_buffer *buffer, hk_dtype dtype, int32_t ndim,
                             const int64_t *shape, hk_array **array) {
    hk_status status = HK_OK;
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, ndim, shape, array));
    uint64_t size = (uint64_t)hk_array_get_info(*array)->size * hk_dtype_size(dtype);
    HK_TRY(hk_buffer_copy(stream, hk_buffer_of(*array), 0, buffer, 0, size));
done:
    return status;
}

hk_status hk_kmeans_read_totals(const hk_kmeans_shard *shard, hk_stream *stream,
                                kmeans_totals *totals) {
    kmeans_report report;
    int64_t blocks = hk_ceil_div(shard->problem.rows, hk_kmeans_measure_chunk(shard->problem.rows));
    hk_status status = hk_kmeans_read_report(stream, shard->report,
                                             (size_t)blocks * sizeof(kmeans_totals), &report);
    if (status != HK_OK) return status;
    kmeans_totals all = {0};
    for (int64_t i = 0; i < blocks; i++) {
        all.inertia += report.partial.totals[i].inertia;
        all.distance += report.partial.totals[i].distance;
        all.weight += report.partial.totals[i].weight;
    }
    *totals = all;
    return HK_OK;
}

void hk_kmeans_fill_stats(kmeans_totals totals, int64_t rows, hk_kmeans_stats *stats) {
    stats->inertia = totals.inertia;
    stats->mean_distance = totals.weight > 0 ? totals.distance / totals.weight : NAN;
    stats->rows = rows;
}

hk_status hk_kmeans_outcome(hk_kmeans_shard *shard, hk_stream *stream, hk_array **distances,
                            hk_array **labels, hk_kmeans_stats *stats) {
    hk_status status = HK_OK;
    hk_array *wide = NULL;
    kmeans_totals totals;
    const int64_t rows = shard->problem.rows;
    if (labels) HK_TRY(hk_kmeans_copy_out(stream, shard->labels, HK_INT32, 1, &rows, labels));
    if (distances) HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_FLOAT64, 1, &rows, &wide));
    if (distances || stats)
        HK_TRY(hk_kmeans_launch_measure(shard, stream, KMEANS_STORE_DISTANCE, NULL, rows,
                                        shard->labels, wide ? hk_buffer_of(wide) : NULL));
    if (distances) HK_TRY(hk_array_astype(stream, wide, shard->center_dtype, false, distances));
    if (!stats) goto done;
    HK_TRY(hk_kmeans_read_totals(shard, stream, &totals));
    hk_kmeans_fill_stats(totals, shard->census.present, stats);
done:
    hk_array_release(wide);
    return status;
}
