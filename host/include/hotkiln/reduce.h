/* Reductions, norms and softmax. docs/arrays.md has the dtypes, the accuracy and the limits.
 *
 * `axes` is NULL for all axes. `out` may be NULL; `result` is a new reference, to `out` if that is
 * given. A `dtype` of HK_VOID means NumPy's default. No call blocks. */
#ifndef HOTKILN_REDUCE_H
#define HOTKILN_REDUCE_H

#include <hotkiln/array.h>

typedef enum hk_reduce_op {
    HK_REDUCE_SUM = 0,
    HK_REDUCE_PROD = 1,
    HK_REDUCE_MEAN = 2,
    HK_REDUCE_MIN = 3,
    HK_REDUCE_MAX = 4,
    HK_REDUCE_ARGMIN = 5, /* the first such element's place in C order among the reduced axes */
    HK_REDUCE_ARGMAX = 6,
    HK_REDUCE_ALL = 7,
    HK_REDUCE_ANY = 8,
    HK_REDUCE_COUNT_NONZERO = 9,
    HK_REDUCE_LOGSUMEXP = 10,
    HK_REDUCE_NANSUM = 11,
    HK_REDUCE_NANMEAN = 12,
    HK_REDUCE_NANMIN = 13,
    HK_REDUCE_NANMAX = 14
} hk_reduce_op;

/* The elements are converted to `dtype` first. Only sums, products and means take one. */
HK_API hk_status hk_reduce(hk_stream *stream, hk_reduce_op op, const hk_array *x,
                           const int32_t *axes, int32_t axis_count, bool keepdims, hk_dtype dtype,
                           hk_array *out, hk_array **result);

/* HK_REDUCE_MIN or HK_REDUCE_MAX, with the int64 indices from the same pass. */
HK_API hk_status hk_reduce_with_indices(hk_stream *stream, hk_reduce_op op, const hk_array *x,
                                        const int32_t *axes, int32_t axis_count, bool keepdims,
                                        hk_array **values, hk_array **indices);

/* The squared deviations are divided by their count less `correction`. */
HK_API hk_status hk_var(hk_stream *stream, const hk_array *x, const int32_t *axes,
                        int32_t axis_count, bool keepdims, double correction, hk_dtype dtype,
                        hk_array *out, hk_array **result);
HK_API hk_status hk_std(hk_stream *stream, const hk_array *x, const int32_t *axes,
                        int32_t axis_count, bool keepdims, double correction, hk_dtype dtype,
                        hk_array *out, hk_array **result);

/* `ord` is any number, or an infinity. */
HK_API hk_status hk_vector_norm(hk_stream *stream, const hk_array *x, const int32_t *axes,
                                int32_t axis_count, bool keepdims, double ord, hk_array **result);

/* The vector norm of x - y, which broadcast together. */
HK_API hk_status hk_dist(hk_stream *stream, const hk_array *x, const hk_array *y,
                         const int32_t *axes, int32_t axis_count, bool keepdims, double ord,
                         hk_array **result);

/* Scales down each slice at one index of `axis` whose norm is above `max_norm`, to that norm. */
HK_API hk_status hk_renorm(hk_stream *stream, const hk_array *x, double ord, int32_t axis,
                           double max_norm, hk_array *out, hk_array **result);

/* The sum of conj(x) * y along `axis` of each, or of x * y if `conjugate` is false. Their other
 * axes broadcast together. */
HK_API hk_status hk_vecdot(hk_stream *stream, const hk_array *x, const hk_array *y, int32_t axis,
                           bool conjugate, hk_array *out, hk_array **result);

HK_API hk_status hk_softmax(hk_stream *stream, const hk_array *x, int32_t axis, hk_array *out,
                            hk_array **result);
HK_API hk_status hk_log_softmax(hk_stream *stream, const hk_array *x, int32_t axis, hk_array *out,
                                hk_array **result);

#endif
