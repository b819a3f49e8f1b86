/* The kernels of logistic regression. */
#ifndef HK_ML_LOGISTIC_KERNELS_H
#define HK_ML_LOGISTIC_KERNELS_H

#include "ml/common/launching.h"
#include "ml/logistic/plan.h"

extern const hk_family hk_logistic_census_family, hk_logistic_class_totals_family,
    hk_logistic_weigh_family, hk_logistic_fused_family, hk_logistic_residuals_family,
    hk_logistic_add_parts_family, hk_logistic_measure_family, hk_logistic_move_family,
    hk_logistic_predict_family;

/* For the kernels that stride over so many items, a thread each. */
hk_geometry hk_logistic_over(hk_stream *stream, int64_t items);

/* Rows x features `data` times the transpose of `coef`. */
hk_status hk_logistic_products(hk_stream *stream, const hk_array *data, const hk_array *coef,
                               hk_array **products);

/* Contiguous copies, in `dtype`, of a point's two parts. */
hk_status hk_logistic_split(hk_stream *stream, const hk_array *point, hk_dtype dtype,
                            hk_array **coef, hk_array **intercept);

#endif
