#include <hotkiln/promotion.h>

#include "array/kinds.h"

/* A cast of the same kind never goes down this order. */
static int kind_rank(hk_dtype dtype) {
    return dtype == HK_BOOL        ? 0
           : hk_is_unsigned(dtype) ? 1
           : hk_is_signed(dtype)   ? 2
           : hk_is_float(dtype)    ? 3
                                   : 4;
}

static bool casts_safely(hk_dtype source, hk_dtype target) {
    if (source == target || source == HK_BOOL) return true;
    if (kind_rank(source) > kind_rank(target)) return false;
    hk_dtype from = hk_real_dtype(source);
    hk_dtype to = hk_real_dtype(target);
    /* NumPy counts float64 as holding any integer. */
    return from == to || to == HK_FLOAT64 || hk_dtype_size(from) < hk_dtype_size(to);
}

bool hk_can_cast(hk_dtype source, hk_dtype target, hk_casting casting) {
    if (!hk_is_number(source) || !hk_is_number(target)) return false;
    return casting == HK_CASTING_SAFE ? casts_safely(source, target)
                                      : kind_rank(source) <= kind_rank(target);
}

hk_dtype hk_promote_types(hk_dtype a, hk_dtype b) {
    static const hk_dtype smallest_first[] = {HK_INT16,   HK_INT32,     HK_INT64,     HK_FLOAT32,
                                              HK_FLOAT64, HK_COMPLEX64, HK_COMPLEX128};
    if (!hk_is_number(a) || !hk_is_number(b)) return HK_VOID;
    if (casts_safely(a, b)) return b;
    if (casts_safely(b, a)) return a;
    const hk_dtype *common = smallest_first;
    while (!casts_safely(a, *common) || !casts_safely(b, *common)) common++;
    return *common;
}
