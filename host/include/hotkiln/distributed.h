/* The algorithms over datasets in several processes, by any transport: MPI, Dask or your own.
 *
 * One process leads. Each request that it makes goes to every dataset, and their replies are merged
 * into one. A request needs no earlier one, and may be answered twice, so a dataset that is lost
 * can be made again at any time. No two datasets may have a row of the same number. */
#ifndef HOTKILN_DISTRIBUTED_H
#define HOTKILN_DISTRIBUTED_H

#include <hotkiln/dataset.h>

/* A request or a reply. Its bytes suit the same version of the library, in the same byte order. */
typedef struct hk_message hk_message;

/* Refuses bytes that were changed by accident. A checksum is no defence against a hostile peer. */
HK_API hk_status hk_message_from_bytes(const void *bytes, uint64_t size, hk_message **message);
HK_API hk_message *hk_message_retain(hk_message *message);
HK_API void hk_message_release(hk_message *message);

/* Valid until the message is released or merged into. */
HK_API const void *hk_message_bytes(const hk_message *message);
HK_API uint64_t hk_message_size(const hk_message *message);

/* Merges `part` into `total`. Both reply to one request. Their order changes only the rounding of
 * inertia, of variances, and of logistic regression's sums. Needs no device. */
HK_API hk_status hk_message_merge(hk_message *total, const hk_message *part);

/* At most one pass over the rows, unless a search has more queries than a device has room for. */
HK_API hk_status hk_dataset_answer(hk_dataset *dataset, const hk_message *request,
                                   hk_message **reply);

/* Has every dataset answer `request`, and gives up the merged reply. It runs on the caller's
 * thread, and may call the library. Any other status than HK_OK ends the fit with that status. */
typedef hk_status (*hk_exchange)(const hk_message *request, void *user, hk_message **reply);

/* As hk_dataset_kmeans. Each dataset can then get its labels from hk_dataset_kmeans_assign. */
HK_API hk_status hk_distributed_kmeans(hk_exchange exchange, void *user, hk_stream *stream,
                                       int64_t k, const hk_kmeans_options *options,
                                       hk_array **centers, hk_kmeans_stats *stats);

/* As hk_dataset_logistic_regression. */
HK_API hk_status hk_distributed_logistic_regression(hk_exchange exchange, void *user,
                                                    hk_stream *stream,
                                                    const hk_logistic_options *options,
                                                    hk_array **coef, hk_array **intercept,
                                                    hk_logistic_stats *stats);

/* A search is one request, which any process can make. The queries are a matrix, and are numbered
 * from `first_row`. With `is_self_join`, none finds the row of its own number. */
HK_API hk_status hk_knn_request(const hk_host_array *queries, int64_t first_row, bool is_self_join,
                                int64_t k, const hk_knn_options *options, hk_message **request);

/* Reads the merged reply into `count` distances, which may be NULL, and as many indices. That must
 * be the queries times k. */
HK_API hk_status hk_knn_result(const hk_message *reply, int64_t count, void *distances,
                               int64_t *indices);

#endif
