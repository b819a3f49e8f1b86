/* The k-NN heuristics: rounds, batches and tile shapes. They change the time, never the result. */
#ifndef HK_ML_KNN_PLAN_H
#define HK_ML_KNN_PLAN_H

#include "ml/common/plan.h"
#include "ml/knn/layout.cuh"

enum { HK_KNN_MAX_ROUNDS = 16, HK_KNN_WORKSPACE_BYTES = 256 << 20 };

/* Each round visits more rows than all before it, with the thresholds that those gave. */
typedef struct hk_knn_schedule {
    int64_t batch; /* queries at a time */
    int64_t capacity;
    int round_count;
    int64_t round_ends[HK_KNN_MAX_ROUNDS];
} hk_knn_schedule;

typedef struct hk_direct_shape {
    uint8_t queries;
    uint8_t lanes;
    uint8_t width;
    uint8_t few_features; /* their number, or 0 if there are more */
} hk_direct_shape;

/* Whether a packed copy for the tensor cores repays its cost. No product bounds l1 tightly. */
bool hk_knn_wants_tensor_cores(const hk_device_properties *device, int metric, int64_t features,
                               int64_t queries);

ml_problem hk_knn_tensor_problem(const hk_array_info *data, int metric);
ml_problem hk_knn_direct_problem(const hk_array_info *data, int metric, hk_dtype queries);

/* `is_retry` is for queries whose candidates overflowed once. */
hk_knn_schedule hk_knn_plan_schedule(const hk_device_properties *device, const ml_problem *problem,
                                     int64_t queries, int64_t k, bool is_retry, int64_t workspace);

/* A is the queries and B the rows. */
hk_tile_shape hk_knn_plan_tile(hk_tile_device device, int64_t pitch, int64_t queries);
hk_direct_shape hk_knn_plan_direct(const hk_array_info *data, const hk_array_info *queries,
                                   int64_t count);

/* How many row tiles a block takes, given how many blocks the device runs at a time. */
int64_t hk_knn_plan_tiles_per_block(int64_t query_tiles, int64_t row_tiles, int64_t concurrent);

int64_t hk_knn_plan_refine_threads(const hk_device_properties *device, const knn_round *round);

static inline bool hk_knn_uses_tensor_cores(const ml_problem *problem) {
    return problem->filter == ML_FILTER_HALF || problem->filter == ML_FILTER_BYTE;
}

/* The shared memory of the tensor filter: each warp's queue, then the main loop's slabs. */
uint64_t hk_knn_tile_shared(hk_tile_shape shape, int64_t pitch);

#endif
