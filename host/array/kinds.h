/* The kinds of dtype, and the dtypes that stand in for one another. */
#ifndef HK_ARRAY_KINDS_H
#define HK_ARRAY_KINDS_H

#include <hotkiln/dtype.h>

static inline bool hk_is_number(hk_dtype dtype) {
    return dtype >= HK_BOOL && dtype <= HK_COMPLEX128;
}
static inline bool hk_is_signed(hk_dtype dtype) { return dtype >= HK_INT8 && dtype <= HK_INT64; }
static inline bool hk_is_unsigned(hk_dtype dtype) {
    return dtype >= HK_UINT8 && dtype <= HK_UINT64;
}
static inline bool hk_is_integer(hk_dtype dtype) {
    return hk_is_signed(dtype) || hk_is_unsigned(dtype);
}
static inline bool hk_is_float(hk_dtype dtype) {
    return dtype >= HK_FLOAT16 && dtype <= HK_FLOAT64;
}
static inline bool hk_is_complex(hk_dtype dtype) {
    return dtype == HK_COMPLEX64 || dtype == HK_COMPLEX128;
}
static inline bool hk_is_inexact(hk_dtype dtype) {
    return hk_is_float(dtype) || hk_is_complex(dtype);
}

/* A complex dtype's part, or else the dtype itself. */
static inline hk_dtype hk_real_dtype(hk_dtype dtype) {
    return dtype == HK_COMPLEX64 ? HK_FLOAT32 : dtype == HK_COMPLEX128 ? HK_FLOAT64 : dtype;
}

/* A kernel that only moves bits serves all dtypes of one size. */
static inline hk_dtype hk_carrier_dtype(hk_dtype dtype) {
    switch (hk_dtype_size(dtype)) {
    case 1: return HK_UINT8;
    case 2: return HK_UINT16;
    case 4: return HK_UINT32;
    case 8: return HK_UINT64;
    default: return dtype;
    }
}

#endif
