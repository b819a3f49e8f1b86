/* The values of an assignment. */
#ifndef HK_OPS_INDEX_VALUES_H
#define HK_OPS_INDEX_VALUES_H

#include "array/checks.h"

/* A view of `shape`. As in NumPy, the values may have extra leading axes of extent 1. */
hk_status hk_spread_values(const hk_array *values, const hk_shape *shape, hk_array **spread);

/* Likewise, with the target's dtype and clear of its memory. */
hk_status hk_fit_values(hk_stream *stream, const hk_array *values, const hk_array *target,
                        const hk_shape *shape, hk_array **fitted);

hk_status hk_require_addable(const hk_stream *stream, const hk_array *values,
                             const hk_array *target);

/* The elements as a vector: a view, or else a copy. */
hk_status hk_flatten(hk_stream *stream, const hk_array *x, hk_array **flat);

#endif
