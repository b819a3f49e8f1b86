/* Matrix products, LU factors and linear systems. docs/arrays.md has the accuracy and the limits.
 *
 * The last two axes are a matrix, and those before them broadcast. `out` may be NULL; `result` is a
 * new reference, to `out` if that is given. Only the calls that say so block. */
#ifndef HOTKILN_LINALG_H
#define HOTKILN_LINALG_H

#include <hotkiln/operand.h>

/* These are NumPy's functions of the same names. */
HK_API hk_status hk_matmul(hk_stream *stream, const hk_array *a, const hk_array *b, hk_array *out,
                           hk_array **result);
HK_API hk_status hk_dot(hk_stream *stream, const hk_array *a, const hk_array *b, hk_array *out,
                        hk_array **result);
HK_API hk_status hk_inner(hk_stream *stream, const hk_array *a, const hk_array *b,
                          hk_array **result);
HK_API hk_status hk_outer(hk_stream *stream, const hk_array *a, const hk_array *b, hk_array *out,
                          hk_array **result);

/* NULL axes are a's last `axis_count` and b's first. */
HK_API hk_status hk_tensordot(hk_stream *stream, const hk_array *a, const hk_array *b,
                              const int32_t *axes_of_a, const int32_t *axes_of_b,
                              int32_t axis_count, hk_array **result);

/* Of vectors of 3 elements, along `axis` of a, of b and of the result. */
HK_API hk_status hk_cross(hk_stream *stream, const hk_array *a, const hk_array *b, int32_t axis,
                          hk_array **result);

/* beta * addend + alpha * (a @ b). The addend broadcasts to the product's shape, and is not read if
 * beta is 0. beta and alpha are scalars, or NULL for 1. */
HK_API hk_status hk_addmm(hk_stream *stream, const hk_array *addend, const hk_array *a,
                          const hk_array *b, const hk_operand *beta, const hk_operand *alpha,
                          hk_array *out, hk_array **result);

/* Likewise, with the outer product of two vectors. */
HK_API hk_status hk_addr(hk_stream *stream, const hk_array *addend, const hk_array *a,
                         const hk_array *b, const hk_operand *beta, const hk_operand *alpha,
                         hk_array *out, hk_array **result);

/* Likewise, with the sum of a[i] @ b[i] over the first of their three axes. */
HK_API hk_status hk_addbmm(hk_stream *stream, const hk_array *addend, const hk_array *a,
                           const hk_array *b, const hk_operand *beta, const hk_operand *alpha,
                           hk_array *out, hk_array **result);

/* The rest compute in float32, float64 or complex: 16-bit floats as float32, and integers and bools
 * as float64. A `b` of one dimension is a vector, and any other is matrices. Too few
 * dimensions, or a matrix that should be square and is not, give HK_ERROR_LINALG. */

/* As SciPy's: `lu` has U, and below its diagonal L without its ones. Row i was swapped with row
 * pivots[i], an int32. A singular matrix leaves a 0 on the diagonal, and is no error. */
HK_API hk_status hk_lu_factor(hk_stream *stream, const hk_array *a, hk_array **lu,
                              hk_array **pivots);

typedef enum hk_transposition {
    HK_NO_TRANSPOSE = 0,
    HK_TRANSPOSE = 1,
    HK_CONJUGATE_TRANSPOSE = 2
} hk_transposition;

/* Solves a x = b from a's factors. Blocks, to refuse a pivot that is out of range. */
HK_API hk_status hk_lu_solve(hk_stream *stream, const hk_array *lu, const hk_array *pivots,
                             const hk_array *b, hk_transposition transposition, hk_array **result);

/* These two block, and give HK_ERROR_LINALG if a pivot is exactly 0. */
HK_API hk_status hk_solve(hk_stream *stream, const hk_array *a, const hk_array *b,
                          hk_array **result);
HK_API hk_status hk_inv(hk_stream *stream, const hk_array *a, hk_array **result);

/* A negative power is that of the inverse, and blocks. Any other keeps the dtype, as matmul does.
 */
HK_API hk_status hk_matrix_power(hk_stream *stream, const hk_array *a, int64_t n,
                                 hk_array **result);

HK_API hk_status hk_det(hk_stream *stream, const hk_array *a, hk_array **result);
HK_API hk_status hk_slogdet(hk_stream *stream, const hk_array *a, hk_array **sign,
                            hk_array **logabsdet);

#endif
