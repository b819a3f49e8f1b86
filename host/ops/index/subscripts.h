/* What the items between square brackets mean, by NumPy's rules. */
#ifndef HK_OPS_INDEX_SUBSCRIPTS_H
#define HK_OPS_INDEX_SUBSCRIPTS_H

#include <hotkiln/indexing.h>

#include "ops/index/selection.h"

/* Reading them needs no work on the device. */
typedef struct hk_subscripts {
    const hk_array *x;
    hk_axes view; /* what integers, slices and new axes leave, without the arrays' axes */
    int32_t array_count;
    struct hk_placed_array {
        const hk_array *array;
        int32_t axis; /* the first that it indexes */
    } arrays[HK_MAX_DIMS];
    int32_t place; /* among the view's axes, of those that the arrays broadcast to */
    bool is_one_element;
} hk_subscripts;

hk_status hk_subscripts_read(const hk_stream *stream, const hk_array *x, const hk_subscript *items,
                             int32_t count, hk_subscripts *subscripts);

/* The mask, if it is the only array and chooses single elements; else NULL. */
const hk_array *hk_subscripts_element_mask(const hk_subscripts *subscripts);

/* The elements that such a mask chooses from. */
hk_status hk_subscripts_masked_view(const hk_subscripts *subscripts, hk_array **view);

/* Fills in a selection that starts as {0}, and that the caller frees even after a failure. */
hk_status hk_subscripts_select(hk_stream *stream, const hk_subscripts *subscripts,
                               hk_selection *selection);

#endif
