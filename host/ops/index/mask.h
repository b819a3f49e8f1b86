#ifndef HK_OPS_INDEX_MASK_H
#define HK_OPS_INDEX_MASK_H

#include <hotkiln/array.h>

/* The elements of `x` at which `mask`, of the same shape, is not zero. */
hk_status hk_mask_select(hk_stream *stream, const hk_array *x, const hk_array *mask,
                         hk_array **result);

#endif
