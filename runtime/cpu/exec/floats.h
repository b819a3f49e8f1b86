/* Floating-point values as a GPU treats them: its NaNs, and the 16-bit formats. */
#ifndef HK_CPU_EXEC_FLOATS_H
#define HK_CPU_EXEC_FLOATS_H

#include <fenv.h>
#include <math.h>

#include "cpu/exec/lanes.h"

#define HK_SIGN32 UINT32_C(0x80000000)
#define HK_INFINITY32 UINT32_C(0x7F800000)
#define HK_NAN32 UINT32_C(0x7FFFFFFF)
#define HK_SIGN64 UINT64_C(0x8000000000000000)
#define HK_QUIET64 UINT64_C(0x0008000000000000)
#define HK_NAN64 UINT64_C(0xFFF8000000000000)
enum { HK_NAN16 = 0x7FFF };

/* In the order of "rn rz rm rp". */
typedef enum hk_rounding { HK_NEAREST, HK_TO_ZERO, HK_DOWN, HK_UP } hk_rounding;

static inline int hk_host_rounding(hk_rounding rounding) {
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    return modes[rounding];
}

#define HK_BIT_CAST(name, To, From)                                                                \
    HK_INLINE To name(From from) {                                                                 \
        To to;                                                                                     \
        memcpy(&to, &from, sizeof to);                                                             \
        return to;                                                                                 \
    }
HK_BIT_CAST(hk_float_bits, uint32_t, float)
HK_BIT_CAST(hk_bits_float, float, uint32_t)
HK_BIT_CAST(hk_double_bits, uint64_t, double)
HK_BIT_CAST(hk_bits_double, double, uint64_t)

/* Single precision has one NaN. */
HK_INLINE uint32_t hk_result32(float value) {
    return isnan(value) ? HK_NAN32 : hk_float_bits(value);
}

/* Double precision hands on the first NaN among the operands. */
HK_INLINE uint64_t hk_result64(double value, double first, double second, double third) {
    uint64_t nan = isnan(third) ? hk_double_bits(third) : HK_NAN64;
    nan = isnan(second) ? hk_double_bits(second) : nan;
    nan = isnan(first) ? hk_double_bits(first) : nan;
    return isnan(value) ? nan | HK_QUIET64 : hk_double_bits(value);
}

HK_INLINE uint32_t hk_flush32(uint32_t bits) {
    return bits & HK_INFINITY32 ? bits : bits & HK_SIGN32;
}

HK_INLINE float hk_half_float(uint32_t half) {
    const int32_t magnitude = (int32_t)(half & 0x7FFF);
    const uint32_t subnormal = hk_float_bits((float)magnitude * 0x1p-24F);
    const uint32_t normal = ((uint32_t)magnitude << 13) + (112U << 23);
    const uint32_t special = hk_truth(magnitude >= 0x7C00) & HK_INFINITY32;
    return hk_bits_float((magnitude < 0x400 ? subnormal : normal) | special |
                         (half << 16 & HK_SIGN32));
}

/* What a directed rounding does to the magnitude of the float with these bits. */
HK_INLINE uint32_t hk_rounds_away(uint32_t bits, uint32_t rounding) {
    return hk_truth(rounding == HK_UP - (bits >> 31));
}

HK_INLINE uint32_t hk_shift_rounded(uint32_t magnitude, uint32_t shift, uint32_t rounding,
                                    uint32_t away) {
    uint32_t dropped = ~(UINT32_MAX << shift);
    uint32_t to_even = (dropped >> 1) + (magnitude >> shift & 1);
    return (magnitude + (to_even & hk_truth(rounding == HK_NEAREST)) + (dropped & away)) >> shift;
}

HK_INLINE uint32_t hk_float_half(uint32_t bits, uint32_t rounding) {
    uint32_t magnitude = bits & ~HK_SIGN32;
    uint32_t exponent = magnitude >> 23;
    uint32_t away = hk_rounds_away(bits, rounding);
    uint32_t tiny = (magnitude & 0x7FFFFF) | (exponent ? 0x800000 : 0);
    uint32_t half = hk_shift_rounded(exponent > 112 ? magnitude - (112U << 23) : tiny,
                                     HK_MIN(126 - HK_MIN(exponent, 113), 31), rounding, away);
    uint32_t overflows = away | hk_truth(rounding == HK_NEAREST) | hk_truth(exponent == 0xFF);
    half = HK_MIN(half, 0x7BFF + (overflows & 1));
    return magnitude > HK_INFINITY32 ? HK_NAN16 : half | (bits >> 16 & 0x8000);
}

HK_INLINE uint32_t hk_float_bfloat(uint32_t bits, uint32_t rounding) {
    uint32_t magnitude = bits & ~HK_SIGN32;
    uint32_t kept = hk_shift_rounded(magnitude, 16, rounding, hk_rounds_away(bits, rounding));
    return magnitude > HK_INFINITY32 ? HK_NAN16 : kept | (bits >> 16 & 0x8000);
}

/* Rounds to odd, after which rounding to a shorter format gives what one rounding would have. */
HK_INLINE uint32_t hk_double_odd_float(double value) {
    float nearest = (float)value;
    uint32_t toward_zero = hk_float_bits(nearest) - (fabs((double)nearest) > fabs(value));
    return isnan(value) ? HK_NAN32 : toward_zero | ((double)nearest != value);
}

#endif
