/* Exact k-nearest-neighbour search: the neighbours of a float64 search by direct differences. */
#ifndef HOTKILN_KNN_H
#define HOTKILN_KNN_H

#include <hotkiln/array.h>

typedef struct hk_index hk_index;

typedef enum hk_metric {
    HK_METRIC_L2 = 0,     /* Euclidean distance, not squared */
    HK_METRIC_COSINE = 1, /* 1 - cos; a zero row is at distance 1 from everything */
    HK_METRIC_DOT = 2,    /* inner product, largest first */
    HK_METRIC_L1 = 3      /* Manhattan distance: the sum of the differences' magnitudes */
} hk_metric;

/* `name` is "l2", "l1", "cosine" or "dot". */
HK_API hk_status hk_metric_from_name(const char *name, hk_metric *metric);

typedef struct hk_knn_options {
    size_t struct_size;
    hk_metric metric;
    hk_dtype distance_dtype; /* HK_FLOAT32 or HK_FLOAT64; by default HK_VOID, to follow the input */
} hk_knn_options;

HK_API void hk_knn_options_init_sized(hk_knn_options *options, size_t size);
#define hk_knn_options_init(options) hk_knn_options_init_sized(options, sizeof(hk_knn_options))

/* Finds the `k` rows of `data` (rows x features) nearest to each row of `queries`, ordered by
 * distance, then index. With NULL `queries`, each row's `k` nearest other rows. One query may be
 * given as a vector. `options` may be NULL.
 *
 * Both results are queries x k, or k for a vector. Indices are int64. By default, distances are
 * float64 if either input is float64 or has 32- or 64-bit integers, else float32. */
HK_API hk_status hk_knn(hk_stream *stream, hk_array *data, hk_array *queries, int64_t k,
                        const hk_knn_options *options, hk_array **distances, hk_array **indices);

/* Prepares `data` for many searches. The index keeps the array and reads it in each search, so do
 * not change its elements. */
HK_API hk_status hk_index_create(hk_stream *stream, hk_array *data, const hk_knn_options *options,
                                 hk_index **index);

/* As hk_knn. */
HK_API hk_status hk_index_search(hk_index *index, hk_stream *stream, hk_array *queries, int64_t k,
                                 hk_array **distances, hk_array **indices);

HK_API hk_index *hk_index_retain(hk_index *index);
HK_API void hk_index_release(hk_index *index);

#endif
