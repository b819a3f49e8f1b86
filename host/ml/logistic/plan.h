/* How logistic regression divides its work. */
#ifndef HK_ML_LOGISTIC_PLAN_H
#define HK_ML_LOGISTIC_PLAN_H

#include "ml/common/plan.h"
#include "ml/logistic/layout.cuh"

typedef struct hk_logistic_plan {
    bool is_fused; /* else the rest is not set, and two matrix products do the work */
    hk_variant variant;
    logistic_tiling tiling;
    hk_geometry geometry; /* with a block for each tile */
    int64_t least_blocks;
} hk_logistic_plan;

/* `data` is contiguous float32 or float64. */
hk_logistic_plan hk_logistic_plan_pass(const hk_device_properties *device,
                                       const hk_array_info *data, int64_t outputs);

/* How many rows go through the matrix products at a time, if each needs `values` temporary ones. */
int64_t hk_logistic_plan_batch(int64_t values);

/* How many lanes share a row of scores. */
int64_t hk_logistic_plan_lanes(int64_t outputs);

#endif
