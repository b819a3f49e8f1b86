/* Comparing struct layouts. Names and nesting do not count: only which scalar is at which offset.
 * A complex number is two reals, and HK_VOID fields are padding. */
#ifndef HK_CORE_LAYOUT_H
#define HK_CORE_LAYOUT_H

#include <hotkiln/dtype.h>

#include "base/text.h"

/* If they differ and `why` is not NULL, appends the first difference to it. */
bool hk_layouts_match(const hk_layout *wanted, const hk_layout *given, hk_text *why);

/* Whether the struct is nothing but `dtype` elements, with no padding. */
bool hk_layout_is_made_of(const hk_layout *layout, hk_dtype dtype);

#endif
