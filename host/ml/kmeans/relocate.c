/* Empty clusters take the rows that are farthest from their centres, the first the farthest. Only
 * the sums change: the labels stay, so the next move puts each row back or leaves it there. */
#include <stdlib.h>

#include "ml/kmeans/kernels.h"

typedef struct far_item {
    double key;
    int64_t index;
} far_item;

static int farthest_first(const void *left, const void *right) {
    const far_item *a = left, *b = right;
    if (a->key != b->key) return a->key > b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* The `wanted` farthest rows so far, with room for as many again. */
typedef struct ranking {
    far_item *items;
    int64_t count;
    int64_t wanted;
    double least; /* a smaller key has no chance */
} ranking;

static void settle(ranking *best) {
    qsort(best->items, (size_t)best->count, sizeof *best->items, farthest_first);
    best->count = hk_min(best->count, best->wanted);
    if (best->count == best->wanted) best->least = best->items[best->count - 1].key;
}

static bool has_chance(const ranking *best, double key) { return key > 0 && key >= best->least; }

/* Reads only the chunks of keys whose largest has a chance. */
static hk_status find_farthest(hk_kmeans_shard *shard, hk_stream *stream, ranking *best) {
    hk_status status = HK_OK;
    hk_buffer *on_device = NULL;
    const int64_t rows = shard->problem.rows, chunk = hk_kmeans_measure_chunk(rows);
    const int64_t chunk_count = hk_ceil_div(rows, chunk);
    kmeans_report report;
    far_item chunks[KMEANS_MOST_PARTIALS];
    double *keys = calloc((size_t)chunk, sizeof *keys);
    HK_REQUIRE_MEMORY(keys);
    HK_TRY(hk_ml_allocate(stream, rows, sizeof *keys, &on_device));
    HK_TRY(hk_kmeans_launch_measure(shard, stream, KMEANS_STORE_KEY, NULL, rows, shard->labels,
                                    on_device));
    HK_TRY(hk_kmeans_read_report(stream, shard->report, (size_t)chunk_count * sizeof(kmeans_totals),
                                 &report));
    for (int64_t i = 0; i < chunk_count; i++)
        chunks[i] = (far_item){report.partial.totals[i].farthest, i};
    qsort(chunks, (size_t)chunk_count, sizeof *chunks, farthest_first);

    for (int64_t i = 0; i < hk_min(chunk_count, best->wanted) && has_chance(best, chunks[i].key);
         i++) {
        int64_t first = chunks[i].index * chunk, count = hk_min(chunk, rows - first);
        HK_TRY(hk_buffer_download(stream, on_device, (uint64_t)first * sizeof *keys,
                                  (uint64_t)count * sizeof *keys, keys));
        for (int64_t j = 0; j < count; j++) {
            if (has_chance(best, keys[j]))
                best->items[best->count++] = (far_item){keys[j], first + j};
            if (best->count == 2 * best->wanted) settle(best);
        }
    }
    settle(best);
done:
    hk_buffer_release(on_device);
    free(keys);
    return status;
}

hk_status hk_kmeans_relocate(hk_kmeans_shard *shard, hk_stream *stream, hk_buffer *empties,
                             int64_t count, int64_t *relocated) {
    hk_status status = HK_OK;
    hk_array *labels = NULL;
    ranking best = {.items = calloc(2 * (size_t)count, sizeof(far_item)), .wanted = count};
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
                                (uint64_t)best.items[i].index * sizeof cluster, &cluster,
                                sizeof cluster));
    }
    HK_TRY(hk_kmeans_launch_move(shard, stream, hk_buffer_of(labels)));
done:
    hk_array_release(labels);
    free(is_empty);
    free(best.items);
    return status;
}
