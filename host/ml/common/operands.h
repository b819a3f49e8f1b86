/* What the learning algorithms accept as input. `role` names the array in a message. */
#ifndef HK_ML_COMMON_OPERANDS_H
#define HK_ML_COMMON_OPERANDS_H

#include <hotkiln/knn.h>

hk_status hk_ml_check_metric(hk_metric metric);

/* Real numbers, on the stream's device, and not too many rows. */
hk_status hk_ml_check_operand(hk_stream *stream, const hk_array_info *info, const char *role);

/* Such an operand of rows x features. */
hk_status hk_ml_check_matrix(hk_stream *stream, const hk_array_info *info, const char *role);

/* Contiguous, and of a type that the kernels read. It is `array` itself where that will do. */
hk_status hk_ml_convert(hk_stream *stream, hk_array *array, hk_array **converted);

/* float64 for float64 and for 32- or 64-bit integers, else float32. */
hk_dtype hk_ml_real_dtype(hk_dtype dtype);

static inline int64_t hk_ml_row_count(const hk_array_info *info) {
    return info->ndim == 2 ? info->shape[0] : 1;
}

#endif
