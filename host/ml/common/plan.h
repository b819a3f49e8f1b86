/* What the plans of k-NN and k-means share: the description of the rows. */
#ifndef HK_ML_COMMON_PLAN_H
#define HK_ML_COMMON_PLAN_H

#include <hotkiln/array.h>

#include "builtin/tiles.h"
#include "ml/common/layout.cuh"

/* With no pitch yet. */
ml_problem hk_ml_problem(const hk_array_info *data, int metric, int filter, unsigned run_shift);

unsigned hk_ml_tensor_pitch(int64_t row_bytes);

#endif
