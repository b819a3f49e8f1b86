/* Comparing struct layouts. Names and nesting do not count: only which scalar is at which offset.
 * A complex number is two reals, and HK_VOID fields are padding. */
#ifndef HK_CORE_LAYOUT_H
#define HK_CORE_LAYOUT_H

#include <hotkiln/dtype.h>

#include "base/text.h"

/* The kernel's side. */
typedef struct hk_wanted_layout {
    const hk_layout *layout;
    const bool *takes_either_sign; /* for each field, or NULL */
} hk_wanted_layout;

/* If they differ and `why` is not NULL, appends the first difference to it. */
bool hk_layouts_match(hk_wanted_layout wanted, const hk_layout *given, hk_text *why);

/* Whether the struct is nothing but `dtype` elements, with no padding. */
bool hk_layout_is_made_of(hk_wanted_layout wanted, hk_dtype dtype);

#endif
