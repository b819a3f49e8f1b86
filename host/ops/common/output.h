/* The `out` and `result` parameters of an operation whose kernels write a contiguous array. */
#ifndef HK_OPS_COMMON_OUTPUT_H
#define HK_OPS_COMMON_OUTPUT_H

#include "array/checks.h"

/* `out` is writable, has `shape`, and takes `dtype` by a cast of the same kind. */
hk_status hk_check_out(const hk_stream *stream, const hk_array *out, hk_dtype dtype,
                       const hk_shape *shape);

/* For kernels that write any strides and dtype: `out` after hk_check_out, or else a new array. */
hk_status hk_strided_output(hk_stream *stream, hk_array *out, hk_dtype dtype, const hk_shape *shape,
                            hk_array **written);

/* Widens `shape` to that of `out`, which may be NULL. */
hk_status hk_broadcast_with_out(hk_shape *shape, const hk_array *out);

/* Moves `written` to `results`, which may be NULL; or, after a failure, releases them. */
void hk_hand_over(hk_status status, hk_array *const *written, size_t count, hk_array **results);

/* What the kernels write: `out` if it is given, contiguous, of `dtype` and clear of the inputs, or
 * else a new array. Inputs may be NULL. */
hk_status hk_output_begin(hk_stream *stream, hk_array *out, hk_dtype dtype, const hk_shape *shape,
                          const hk_array *const *inputs, size_t input_count, hk_array **written);

/* Fills `out` if the kernels wrote elsewhere. The result is a new reference. */
hk_status hk_output_finish(hk_stream *stream, hk_array *out, hk_array *written, hk_array **result);

#endif
