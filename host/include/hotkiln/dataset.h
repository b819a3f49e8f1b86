/* Rows in host memory, which may be more than a device holds, and the algorithms that work on them.
 *
 * A dataset gives each of its devices an equal run of the rows. A device keeps as many as fit, and
 * the rest are streamed through it in each pass. Each device is driven by threads of its own, so
 * the log and interrupt callbacks can be called on those too. */
#ifndef HOTKILN_DATASET_H
#define HOTKILN_DATASET_H

#include <hotkiln/kmeans.h>
#include <hotkiln/logistic.h>

/* The arguments of hk_array_from_host. The elements are only read, and need no alignment. */
typedef struct hk_host_array {
    const void *data;
    hk_dtype dtype;
    int32_t ndim;
    const int64_t *shape;
    const int64_t *strides;
} hk_host_array;

/* Only ever grows. */
typedef struct hk_dataset_options {
    size_t struct_size;
    uint64_t memory_limit; /* bytes to use on each device; 0 for what is free there */
} hk_dataset_options;

HK_API void hk_dataset_options_init_sized(hk_dataset_options *options, size_t size);
#define hk_dataset_options_init(options)                                                           \
    hk_dataset_options_init_sized(options, sizeof(hk_dataset_options))

/* For one algorithm at a time. It keeps device memory between calls, until it is released. */
typedef struct hk_dataset hk_dataset;

/* A device that is listed twice takes two runs. `options` may be NULL. */
HK_API hk_status hk_dataset_create(hk_device *const *devices, int32_t device_count,
                                   const hk_dataset_options *options, hk_dataset **dataset);
HK_API hk_dataset *hk_dataset_retain(hk_dataset *dataset);
HK_API void hk_dataset_release(hk_dataset *dataset);

/* Adds a block of rows x features, whose memory must outlive the dataset and not change. `labels`
 * and `weights` have one value a row, and may be NULL. All blocks have the same dtypes.
 *
 * The rows are numbered from `first_row`, for neighbours' indices, ties and messages. Numbers rise
 * from block to block, and may leave gaps. A result for each row is in their order, with none. */
HK_API hk_status hk_dataset_add(hk_dataset *dataset, int64_t first_row, const hk_host_array *data,
                                const hk_host_array *labels, const hk_host_array *weights);

/* Each of these is the function of that name without "dataset_". Results for each row go to host
 * memory, in C order. Models are arrays on the device of `stream`, which also updates them. The
 * options' `weights` and `mask` must be NULL. Unless the options name a dtype, distances have the
 * one that hk_promote_types gives for the inputs' and HK_FLOAT32. */

/* `labels` may be NULL. */
HK_API hk_status hk_dataset_kmeans(hk_dataset *dataset, hk_stream *stream, int64_t k,
                                   const hk_kmeans_options *options, hk_array **centers,
                                   int32_t *labels, hk_kmeans_stats *stats);

/* Each output may be NULL. */
HK_API hk_status hk_dataset_kmeans_assign(hk_dataset *dataset, hk_stream *stream, hk_array *centers,
                                          const hk_kmeans_options *options, void *distances,
                                          int32_t *labels, hk_kmeans_stats *stats);

/* One iteration in one pass, for a loop of your own: hk_kmeans_shard_assign, then hk_kmeans_update.
 * `changed` counts every row unless the dataset's last call was this one. The last three outputs
 * may be NULL. */
HK_API hk_status hk_dataset_kmeans_step(hk_dataset *dataset, hk_stream *stream, hk_array *centers,
                                        const hk_kmeans_options *options, hk_array **updated,
                                        int64_t *changed, double *shift, int64_t *empty);

/* `queries` is a matrix, or NULL. `distances` may be NULL. */
HK_API hk_status hk_dataset_knn(hk_dataset *dataset, const hk_host_array *queries, int64_t k,
                                const hk_knn_options *options, void *distances, int64_t *indices);

HK_API hk_status hk_dataset_logistic_regression(hk_dataset *dataset, hk_stream *stream,
                                                const hk_logistic_options *options, hk_array **coef,
                                                hk_array **intercept, hk_logistic_stats *stats);

/* `result` has room for `size` bytes. */
HK_API hk_status hk_dataset_logistic_predict(hk_dataset *dataset, hk_stream *stream, hk_array *coef,
                                             hk_array *intercept, hk_logistic_output output,
                                             uint64_t size, void *result);

#endif
