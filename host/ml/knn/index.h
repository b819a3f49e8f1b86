/* The inside of an index, and of a search through it. */
#ifndef HK_ML_KNN_INDEX_H
#define HK_ML_KNN_INDEX_H

#include <hotkiln/knn.h>

#include "base/alloc.h"
#include "ml/knn/plan.h"

struct hk_index {
    hk_refcount references;
    hk_array *data; /* contiguous, and of a type that the kernels read */
    hk_metric metric;
    hk_dtype distance_dtype; /* HK_VOID to follow the input */
    int64_t workspace;       /* bytes for a batch of queries; 0 if no limit was asked for */

    /* For the tensor cores; the buffers are NULL if they are not used. */
    ml_problem problem;
    hk_buffer *centre;
    hk_buffer *frame;
    hk_buffer *packed;
    hk_buffer *biases;
};

/* One run of a filter over some queries, and all that it works on. */
typedef struct hk_knn_pass {
    const hk_index *index;
    hk_stream *stream;
    ml_problem problem;
    hk_array *queries;
    hk_buffer *picked;   /* which of the queries; NULL for all */
    hk_buffer *deferred; /* those that it leaves to a later pass; NULL in the last */
    hk_buffer *hidden;   /* a bool for each row that need not be listed; may be NULL */
    hk_buffer *biases;   /* the index's, or a copy that hides those rows */
    hk_buffer *report;
    hk_array *distances;
    hk_array *indices;
    double queued_products; /* since the host last waited */

    /* For each query of a batch. */
    hk_buffer *packed_queries;
    hk_buffer *records;
    hk_buffer *candidates;
    hk_buffer *best_keys;
    hk_buffer *best_rows;
} hk_knn_pass;

static inline int64_t hk_index_workspace(const hk_index *index) {
    return index->workspace ? index->workspace : HK_KNN_WORKSPACE_BYTES;
}

/* hk_knn, with such a workspace. */
hk_status hk_knn_within(hk_stream *stream, hk_array *data, hk_array *queries, int64_t k,
                        const hk_knn_options *options, int64_t workspace, hk_array **distances,
                        hk_array **indices);

hk_status hk_knn_options_read(const hk_knn_options *given, hk_knn_options *options);

/* These refuse a search for its queries' features, and for its k. */
hk_status hk_knn_check_features(int64_t of_queries, int64_t of_data);
hk_status hk_knn_check_k(int64_t k, int64_t rows, bool is_self_join);

/* Queues the making of the packed copy. Bad rows go to `report`. */
hk_status hk_index_pack(hk_index *index, hk_stream *stream, hk_buffer *report);

hk_status hk_knn_report_create(hk_stream *stream, hk_buffer **report);

/* Waits for the stream, and fails if the report names a bad row. */
hk_status hk_knn_report_read(hk_stream *stream, hk_buffer *buffer, knn_report *report);

/* Fills `distances` and `indices`. With NULL `queries` it is the self-join. */
hk_status hk_knn_search(const hk_index *index, hk_stream *stream, hk_array *queries,
                        hk_buffer *report, hk_array *distances, hk_array *indices);

#endif
