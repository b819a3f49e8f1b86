/* What the learning algorithms accept as input. `role` names the array in a message. */
#ifndef HK_ML_COMMON_OPERANDS_H
#define HK_ML_COMMON_OPERANDS_H

#include <hotkiln/knn.h>

hk_status hk_ml_check_metric(hk_metric metric);

hk_status hk_ml_check_real(hk_dtype dtype, const char *role);
hk_status hk_ml_check_matrix_shape(int32_t ndim, const int64_t *shape, const char *role);

/* Real numbers, on the stream's device, and not too many rows. */
hk_status hk_ml_check_operand(hk_stream *stream, const hk_array_info *info, const char *role);

/* Such an operand of rows x features. */
hk_status hk_ml_check_matrix(hk_stream *stream, const hk_array_info *info, const char *role);

/* Contiguous, and of a type that the kernels read. It is `array` itself where that will do. */
hk_status hk_ml_convert(hk_stream *stream, hk_array *array, hk_array **converted);

/* The bytes of a row of that copy; 0 if contiguous rows of `dtype` need none. */
int64_t hk_ml_converted_size(hk_dtype dtype, int64_t features);

/* float64 for float64 and for 32- or 64-bit integers, else float32. */
hk_dtype hk_ml_real_dtype(hk_dtype dtype);

static inline int64_t hk_ml_row_count(const hk_array_info *info) {
    return info->ndim == 2 ? info->shape[0] : 1;
}

#endif
