/* Joining, repeating and rolling arrays, as NumPy's functions of the same names do.
 *
 * Results are new, contiguous arrays. `out` may be NULL; if it is given, `result` is a new
 * reference to it. */
#ifndef HOTKILN_MANIPULATION_H
#define HOTKILN_MANIPULATION_H

#include <hotkiln/array.h>

/* As hk_array_assign, with a source that broadcasts to the target. */
HK_API hk_status hk_copyto(hk_stream *stream, hk_array *target, const hk_array *source);

/* A `dtype` of HK_VOID means the one that the arrays promote to. */
HK_API hk_status hk_concat(hk_stream *stream, const hk_array *const *arrays, size_t count,
                           int32_t axis, hk_dtype dtype, hk_array *out, hk_array **result);
HK_API hk_status hk_stack(hk_stream *stream, const hk_array *const *arrays, size_t count,
                          int32_t axis, hk_dtype dtype, hk_array *out, hk_array **result);

/* Each axis has a shift. NULL `axes` roll the flattened array by the sum of the shifts. */
HK_API hk_status hk_roll(hk_stream *stream, const hk_array *x, const int64_t *shifts,
                         const int32_t *axes, int32_t axis_count, hk_array **result);

HK_API hk_status hk_repeat(hk_stream *stream, const hk_array *x, int64_t repeats, int32_t axis,
                           hk_array **result);

/* `repeats` holds one integer, or one for each position along the axis. This waits for their sum.
 */
HK_API hk_status hk_repeat_each(hk_stream *stream, const hk_array *x, const hk_array *repeats,
                                int32_t axis, hk_array **result);

HK_API hk_status hk_tile(hk_stream *stream, const hk_array *x, int32_t count,
                         const int64_t *repetitions, hk_array **result);

/* The elements in C order, cut short or started over to fill the shape. Zeros if there are none. */
HK_API hk_status hk_resize(hk_stream *stream, const hk_array *x, int32_t ndim, const int64_t *shape,
                           hk_array **result);

#endif
