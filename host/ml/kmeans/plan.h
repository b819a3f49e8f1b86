/* The k-means heuristics: filters, tile shapes and pruning. They change the time, never the result.
 */
#ifndef HK_ML_KMEANS_PLAN_H
#define HK_ML_KMEANS_PLAN_H

#include "ml/common/plan.h"
#include "ml/kmeans/layout.cuh"

enum { HK_KMEANS_FEW_FEATURES = 4 }; /* a tensor-core step would be nearly all padding */

typedef struct hk_kmeans_tile {
    hk_tile_shape shape; /* A is the rows and B the centres */
    uint8_t blocks;      /* on one multiprocessor */
} hk_kmeans_tile;

bool hk_kmeans_wants_tensor_cores(const hk_device_properties *device, int64_t features);

/* `filter` is ML_FILTER_HALF or ML_FILTER_FLOAT. */
ml_problem hk_kmeans_problem(const hk_array_info *data, int metric, int filter);

hk_kmeans_tile hk_kmeans_plan_filter_tile(hk_tile_device device, int64_t pitch, int64_t k);
hk_kmeans_tile hk_kmeans_plan_gains_tile(const hk_device_properties *device, int64_t pitch);

/* The filter's dynamic shared memory: the main loop's, which then carries the leaders. */
uint64_t hk_kmeans_filter_shared(hk_tile_shape shape, int64_t pitch);

/* With no limit on crowding, and not pruned. */
kmeans_search hk_kmeans_plan_search(int64_t count, int64_t k);

/* The number of candidates whose float64 keys cost as much as a more careful filter. */
uint64_t hk_kmeans_plan_most_crowding(int64_t count, int64_t k);

/* Whether rows whose centre stayed should be screened against the others, if `moved` of k did. */
bool hk_kmeans_wants_screening(const hk_device_properties *device, const ml_problem *problem,
                               int64_t k, int64_t moved);

bool hk_kmeans_pruning_paid(const ml_problem *problem, int64_t k, int64_t skipped);

int64_t hk_kmeans_plan_move_bits(const hk_device_properties *device, int64_t rows, int64_t k);
int64_t hk_kmeans_plan_copies(int64_t k, int64_t features);

/* How many positions a block takes, if there are to be at most `most_blocks`. It depends on no
 * device, since it sets the order of floating-point sums. */
int64_t hk_kmeans_plan_chunk(int64_t count, int64_t threads, int64_t most_blocks);

#endif
