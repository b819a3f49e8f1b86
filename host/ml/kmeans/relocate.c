/* Empty clusters take the rows that are farthest from their centres, the first the farthest. Only
 * the sums change: the labels stay, so the next move puts each row back or leaves it there. */
#include <stdlib.h>

#include "ml/kmeans/kernels.h"
#include "ml/kmeans/ranking.h"

/* Reads only the chunks of keys whose largest has a chance. */
static hk_status find_farthest(hk_kmeans_shard *shard, hk_stream *stream, hk_ranking *best) {
    hk_status status = HK_OK;
    hk_buffer *on_device = NULL;
    const int64_t rows = shard->problem.rows, chunk = hk_kmeans_measure_chunk(rows);
    const int64_t chunk_count = hk_ceil_div(rows, chunk);
    kmeans_report report;
    hk_pick chunks[KMEANS_MOST_PARTIALS];
    double *keys = calloc((size_t)chunk, sizeof *keys);
    HK_REQUIRE_MEMORY(keys);
    HK_TRY(hk_ml_allocate(stream, rows, sizeof *keys, &on_device));
    HK_TRY(hk_kmeans_launch_measure(shard, stream, KMEANS_STORE_KEY, NULL, rows, shard->labels,
                                    on_device));
    HK_TRY(hk_kmeans_read_report(stream, shard->report, (size_t)chunk_count * sizeof(kmeans_totals),
                                 &report));
    for (int64_t i = 0; i < chunk_count; i++)
        chunks[i] = (hk_pick){.key = report.partial.totals[i].farthest, .row = i};
    hk_picks_sort(chunks, chunk_count);

    for (int64_t i = 0;
         i < hk_min(chunk_count, best->wanted) && hk_ranking_has_chance(best, chunks[i].key); i++) {
        int64_t first = chunks[i].row * chunk, count = hk_min(chunk, rows - first);
        HK_TRY(hk_buffer_download(stream, on_device, (uint64_t)first * sizeof *keys,
                                  (uint64_t)count * sizeof *keys, keys));
        for (int64_t j = 0; j < count; j++)
            hk_ranking_offer(best, (hk_pick){.key = keys[j], .row = first + j});
    }
    hk_ranking_settle(best);
done:
    hk_buffer_release(on_device);
    free(keys);
    return status;
}

hk_status hk_kmeans_relocate(hk_kmeans_shard *shard, hk_stream *stream, hk_buffer *empties,
                             int64_t count, int64_t *relocated) {
    hk_status status = HK_OK;
    hk_array *labels = NULL;
    hk_ranking best = hk_ranking_start(count);
    bool *is_empty = calloc((size_t)shard->centres.k, sizeof *is_empty);
    HK_REQUIRE_MEMORY(best.items && is_empty);
    HK_TRY(find_farthest(shard, stream, &best));
    *relocated = best.count;
    if (!best.count) goto done;

    HK_TRY(hk_buffer_download(stream, empties, 0, (uint64_t)shard->centres.k, is_empty));
    HK_TRY(hk_kmeans_outcome(shard, stream, &labels, NULL, NULL));
    int32_t cluster = 0;
    for (int64_t i = 0; i < best.count; i++, cluster++) {
        while (!is_empty[cluster]) cluster++;
        HK_TRY(hk_buffer_upload(stream, hk_buffer_of(labels),
                                (uint64_t)best.items[i].row * sizeof cluster, &cluster,
                                sizeof cluster));
    }
    HK_TRY(hk_kmeans_launch_move(shard, stream, hk_buffer_of(labels)));
done:
    hk_array_release(labels);
    free(is_empty);
    free(best.items);
    return status;
}
