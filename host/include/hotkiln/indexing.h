/* Reading and writing chosen elements, as NumPy's functions of the same names do.
 *
 * Indices are arrays of any integer dtype, and a negative one counts from the end. A call that is
 * given such an array waits for the device: one out of range is HK_ERROR_INDEX, and nothing is
 * written. A call that is given a mask waits for its count.
 *
 * Values broadcast to the chosen elements, and may overlap the target. They are converted as by
 * hk_array_astype, except that additions need a cast of the same kind. Where an element is chosen
 * twice the last value stays, and additions come in a fixed order. */
#ifndef HOTKILN_INDEXING_H
#define HOTKILN_INDEXING_H

#include <hotkiln/array.h>

typedef enum hk_subscript_kind {
    HK_SUBSCRIPT_SLICE = 0,   /* start:stop:step, as hk_slice takes them */
    HK_SUBSCRIPT_INTEGER = 1, /* in `start` */
    HK_SUBSCRIPT_ELLIPSIS = 2,
    HK_SUBSCRIPT_NEW_AXIS = 3,
    HK_SUBSCRIPT_ARRAY = 4 /* of indices, or of bools */
} hk_subscript_kind;

/* One of the items between Python's square brackets. */
typedef struct hk_subscript {
    hk_subscript_kind kind;
    int64_t start;
    int64_t stop;
    int64_t step;
    const hk_array *array; /* borrowed */
} hk_subscript;

/* x[subscripts]. It is a view, unless there is an array among them, or they are one integer for
 * each axis and nothing else. */
HK_API hk_status hk_getitem(hk_stream *stream, const hk_array *x, const hk_subscript *subscripts,
                            int32_t count, hk_array **result);

/* x[subscripts] = values */
HK_API hk_status hk_setitem(hk_stream *stream, hk_array *x, const hk_subscript *subscripts,
                            int32_t count, const hk_array *values);

/* NumPy's add.at: x[subscripts] += values, once for each time that an element is chosen. */
HK_API hk_status hk_add_at(hk_stream *stream, hk_array *x, const hk_subscript *subscripts,
                           int32_t count, const hk_array *values);

/* `out` may be NULL. `result` is a new reference, to `out` if that is given. */
HK_API hk_status hk_take(hk_stream *stream, const hk_array *x, const hk_array *indices,
                         int32_t axis, hk_array *out, hk_array **result);

/* `indices` has as many dimensions as `x`, and the two broadcast along the other axes. */
HK_API hk_status hk_take_along_axis(hk_stream *stream, const hk_array *x, const hk_array *indices,
                                    int32_t axis, hk_array **result);
HK_API hk_status hk_put_along_axis(hk_stream *stream, hk_array *x, const hk_array *indices,
                                   const hk_array *values, int32_t axis);
HK_API hk_status hk_add_along_axis(hk_stream *stream, hk_array *x, const hk_array *indices,
                                   const hk_array *values, int32_t axis);

/* These two count through `x` in C order, and start the values over if they run out. */
HK_API hk_status hk_put(hk_stream *stream, hk_array *x, const hk_array *indices,
                        const hk_array *values);
HK_API hk_status hk_place(hk_stream *stream, hk_array *x, const hk_array *mask,
                          const hk_array *values);

/* The slices along `axis` at which the vector `condition` is not zero. */
HK_API hk_status hk_compress(hk_stream *stream, const hk_array *condition, const hk_array *x,
                             int32_t axis, hk_array *out, hk_array **result);

/* The int64 places of the n elements that are not zero, in C order: a vector of flat positions,
 * coordinates of the shape (ndim, n), or those of the shape (n, ndim). */
HK_API hk_status hk_flatnonzero(hk_stream *stream, const hk_array *x, hk_array **result);
HK_API hk_status hk_nonzero(hk_stream *stream, const hk_array *x, hk_array **result);
HK_API hk_status hk_argwhere(hk_stream *stream, const hk_array *x, hk_array **result);

#endif
