/* Views: arrays that share another's elements. Each function is NumPy's of the same name.
 *
 * A negative axis counts from the end. A view of a read-only array is read-only. */
#ifndef HOTKILN_VIEWS_H
#define HOTKILN_VIEWS_H

#include <hotkiln/array.h>

typedef enum hk_copy_mode {
    HK_COPY_IF_NEEDED = 0,
    HK_COPY_ALWAYS = 1,
    HK_COPY_NEVER = 2 /* fails if no view will do; the stream may be NULL */
} hk_copy_mode;

/* One extent may be -1: it takes what the others leave. */
HK_API hk_status hk_reshape(hk_stream *stream, const hk_array *x, int32_t ndim,
                            const int64_t *shape, hk_copy_mode copy, hk_array **result);

/* Python's start:stop:step along one axis. For an open end, pass INT64_MIN or INT64_MAX, whichever
 * lies beyond it. */
HK_API hk_status hk_slice(const hk_array *x, int32_t axis, int64_t start, int64_t stop,
                          int64_t step, hk_array **result);

/* One position along an axis, without that axis. A negative index counts from the end. */
HK_API hk_status hk_slice_at(const hk_array *x, int32_t axis, int64_t index, hk_array **result);

/* NULL reverses the axes. */
HK_API hk_status hk_permute_dims(const hk_array *x, const int32_t *axes, int32_t axis_count,
                                 hk_array **result);
HK_API hk_status hk_swapaxes(const hk_array *x, int32_t axis1, int32_t axis2, hk_array **result);
HK_API hk_status hk_moveaxis(const hk_array *x, const int32_t *sources, const int32_t *destinations,
                             int32_t axis_count, hk_array **result);

/* NULL drops every axis of extent 1. */
HK_API hk_status hk_squeeze(const hk_array *x, const int32_t *axes, int32_t axis_count,
                            hk_array **result);

/* The axes are positions in the result. */
HK_API hk_status hk_expand_dims(const hk_array *x, const int32_t *axes, int32_t axis_count,
                                hk_array **result);

/* NULL flips every axis. */
HK_API hk_status hk_flip(const hk_array *x, const int32_t *axes, int32_t axis_count,
                         hk_array **result);

/* The result is read-only. */
HK_API hk_status hk_broadcast_to(const hk_array *x, int32_t ndim, const int64_t *shape,
                                 hk_array **result);

/* Widens `shape`, which has room for HK_MAX_DIMS, so that `other` broadcasts to it too. */
HK_API hk_status hk_broadcast_shapes(int32_t other_ndim, const int64_t *other, int32_t *ndim,
                                     int64_t *shape);

/* The diagonal becomes the last axis. Unlike NumPy's, it can be written to. */
HK_API hk_status hk_diagonal(const hk_array *x, int64_t offset, int32_t axis1, int32_t axis2,
                             hk_array **result);

/* Adds a last axis for each window. NULL `axes` are 0, 1, ... The result is read-only. */
HK_API hk_status hk_sliding_window_view(const hk_array *x, const int64_t *windows,
                                        const int32_t *axes, int32_t axis_count, hk_array **result);

/* The same bytes as another dtype. One of another size changes the last extent. */
HK_API hk_status hk_view_as(const hk_array *x, hk_dtype dtype, hk_array **result);

/* The imaginary part of an array that is not complex is read-only zeros. */
HK_API hk_status hk_real(const hk_array *x, hk_array **result);
HK_API hk_status hk_imag(hk_stream *stream, const hk_array *x, hk_array **result);

#endif
