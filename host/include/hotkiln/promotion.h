/* Which dtype an operation on two dtypes gives, by NumPy 2's rules.
 *
 * bfloat16 takes float16's place in them, and the two together give float32. */
#ifndef HOTKILN_PROMOTION_H
#define HOTKILN_PROMOTION_H

#include <hotkiln/dtype.h>

typedef enum hk_casting {
    HK_CASTING_SAFE = 0,     /* as NumPy's "safe" */
    HK_CASTING_SAME_KIND = 1 /* also float64 to float32, but no float to an integer */
} hk_casting;

/* HK_VOID if either is HK_VOID or no hk_dtype. */
HK_API hk_dtype hk_promote_types(hk_dtype a, hk_dtype b);

HK_API bool hk_can_cast(hk_dtype source, hk_dtype target, hk_casting casting);

#endif
