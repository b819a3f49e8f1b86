/* Empty clusters take the rows that are farthest from their centres, the first the farthest. Only
 * the sums change: the labels stay, so the next move puts each row back or leaves it there. */
#include <hotkiln/indexing.h>
#include <hotkiln/sorting.h>
#include <stdlib.h>

#include "base/error.h"
#include "ml/kmeans/kernels.h"

/* The `wanted` farthest rows. Only the first `*count` of them can start a cluster. */
static hk_status find_farthest(hk_kmeans_shard *shard, hk_stream *stream, int64_t wanted,
                               hk_array **farthest, int64_t *count) {
    hk_status status = HK_OK;
    hk_array *keys = NULL, *greatest = NULL;
    const int64_t rows = shard->problem.rows;
    const int32_t axis = 0;
    double *values = calloc((size_t)wanted, sizeof *values);
    HK_REQUIRE_MEMORY(values);
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_FLOAT64, 1, &rows, &keys));
    HK_TRY(hk_kmeans_launch_measure(shard, stream, KMEANS_STORE_KEY, NULL, rows, shard->labels,
                                    hk_buffer_of(keys)));
    HK_TRY(hk_topk(stream, keys, wanted, &axis, true, &greatest, farthest));
    HK_TRY(hk_array_to_host(stream, greatest, (uint64_t)wanted * sizeof *values, values));
    for (*count = 0; *count < wanted && values[*count] > 0;) ++*count;
done:
    hk_array_release(keys);
    hk_array_release(greatest);
    free(values);
    return status;
}

static hk_status list_empties(hk_stream *stream, hk_buffer *empties, int64_t k, int64_t count,
                              hk_array **list) {
    hk_status status = HK_OK;
    bool *is_empty = calloc((size_t)k, sizeof *is_empty);
    int32_t *clusters = calloc((size_t)count, sizeof *clusters);
    HK_REQUIRE_MEMORY(is_empty && clusters);
    HK_TRY(hk_buffer_download(stream, empties, 0, (uint64_t)k, is_empty));
    for (int32_t cluster = 0, listed = 0; cluster < k && listed < count; cluster++)
        if (is_empty[cluster]) clusters[listed++] = cluster;
    HK_TRY(hk_array_from_host(stream, clusters, HK_INT32, 1, &count, NULL, list));
done:
    free(is_empty);
    free(clusters);
    return status;
}

hk_status hk_kmeans_relocate(hk_kmeans_shard *shard, hk_stream *stream, hk_buffer *empties,
                             int64_t count, int64_t *relocated) {
    hk_status status = HK_OK;
    hk_array *farthest = NULL, *rows = NULL, *clusters = NULL, *labels = NULL;
    HK_TRY(find_farthest(shard, stream, count, &farthest, relocated));
    if (!*relocated) goto done;
    HK_TRY(hk_kmeans_copy_out(stream, hk_buffer_of(farthest), HK_INT64, 1, relocated, &rows));
    HK_TRY(list_empties(stream, empties, shard->centres.k, *relocated, &clusters));
    HK_TRY(hk_kmeans_outcome(shard, stream, NULL, &labels, NULL));
    HK_TRY(hk_put(stream, labels, rows, clusters));
    HK_TRY(hk_kmeans_launch_move(shard, stream, hk_buffer_of(labels)));
done:
    hk_array_release(farthest);
    hk_array_release(rows);
    hk_array_release(clusters);
    hk_array_release(labels);
    return status;
}
