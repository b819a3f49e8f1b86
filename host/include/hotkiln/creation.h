/* Ranges, diagonals and triangles, as NumPy's functions of the same names make them.
 *
 * A `dtype` of HK_VOID means float64, or int64 for hk_arange_int. No call blocks. */
#ifndef HOTKILN_CREATION_H
#define HOTKILN_CREATION_H

#include <hotkiln/array.h>

/* `stop` is left out. */
HK_API hk_status hk_arange(hk_stream *stream, double start, double stop, double step,
                           hk_dtype dtype, hk_array **result);
HK_API hk_status hk_arange_int(hk_stream *stream, int64_t start, int64_t stop, int64_t step,
                               hk_dtype dtype, hk_array **result);

HK_API hk_status hk_linspace(hk_stream *stream, double start, double stop, int64_t count,
                             bool endpoint, hk_dtype dtype, hk_array **result);

/* `base` to the powers that hk_linspace gives. */
HK_API hk_status hk_logspace(hk_stream *stream, double start, double stop, int64_t count,
                             bool endpoint, double base, hk_dtype dtype, hk_array **result);

/* In these, `offset` counts diagonals upwards from the main one. */

HK_API hk_status hk_eye(hk_stream *stream, int64_t rows, int64_t columns, int64_t offset,
                        hk_dtype dtype, hk_array **result);

/* A matrix with a vector on its diagonal, or a view of a matrix's diagonal. */
HK_API hk_status hk_diag(hk_stream *stream, const hk_array *x, int64_t offset, hk_array **result);

/* Copies with zeros above, or below, a diagonal of the last two axes. */
HK_API hk_status hk_tril(hk_stream *stream, const hk_array *x, int64_t offset, hk_array **result);
HK_API hk_status hk_triu(hk_stream *stream, const hk_array *x, int64_t offset, hk_array **result);

/* The sum of a diagonal. `dtype` and `out` are as in hk_reduce. */
HK_API hk_status hk_trace(hk_stream *stream, const hk_array *x, int64_t offset, int32_t axis1,
                          int32_t axis2, hk_dtype dtype, hk_array *out, hk_array **result);

#endif
