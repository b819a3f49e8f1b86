/* What factoring and solving share. */
#ifndef HK_OPS_LINALG_LU_H
#define HK_OPS_LINALG_LU_H

#include "ops/linalg/stacks.h"

/* The dtype that an array is factored or solved in. */
hk_dtype hk_factoring_dtype(const hk_array *array);

/* The array holds numbers, and its last two axes are square matrices. */
hk_status hk_require_square(const hk_stream *stream, const hk_array *array, const char *what);

/* Contiguous factors in `dtype`, and pivots, which the caller releases even after a failure.
 * `first_singular` is as hk_eliminate's. */
hk_status hk_factor(hk_stream *stream, const hk_array *a, hk_dtype dtype, hk_buffer *first_singular,
                    hk_array **lu, hk_array **pivots);

#endif
