// Floating operators that C lacks, or has with other results than NumPy's.
#pragma once

#include "lib/complex.cuh"
#include "ops/pointwise/common.cuh"

namespace hk::pointwise {

// Plain functions, which win over the integers' templates if one kernel has both.
#define HK_FOR_FLOATS(name)                                                                        \
    __device__ inline float name(float a, float b) { return name##_of_floats(a, b); }              \
    __device__ inline double name(double a, double b) { return name##_of_floats(a, b); }

template <class T> __device__ T floor_remainder_of_floats(T a, T b) {
    const T rest = fmod(a, b);
    if (rest == 0) return copysign(T(0), b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T> __device__ T floor_divide_of_floats(T a, T b) {
    if (b == 0) return a / b;
    const T rest = fmod(a, b);
    const T quotient = (a - rest) / b - T(rest != 0 && (rest < 0) != (b < 0));
    if (quotient == 0) return copysign(T(0), a / b);
    const T below = floor(quotient);
    return below + T(quotient - below > T(0.5));
}

// clang-format off
HK_FOR_FLOATS(floor_remainder)
HK_FOR_FLOATS(floor_divide)

template <class T> __device__ bool is_finite(T a) { return isfinite(a); }
template <class P> __device__ bool is_finite(complex<P> a) { return isfinite(a.real) && isfinite(a.imag); }
// clang-format on

// Before conversion, which may lose a NaN's sign.
template <class T> __device__ bool has_sign_bit(T a) {
    if constexpr (is_16_bit_float<T>)
        return a.bits >> 15;
    else if constexpr (is_wide_float<T>)
        return signbit(a);
    else
        return a < T(0);
}

template <class Stored, class T> __device__ T next_after(T a, T b) {
    if constexpr (is_16_bit_float<Stored>) {
        if (a != a || b != b) return a + b;
        if (a == b) return b;
        Stored next(a == 0 ? copysign(T(0), b) : a);
        next.bits += a == 0 || (a < b) == (a > 0) ? 1 : -1;
        return next;
    } else {
        return nextafter(a, b);
    }
}

template <class T> __device__ bool is_close(T a, T b, double relative, double absolute) {
    if constexpr (is_complex<T>) {
        using Part = decltype(a.real);
        const Part allowed = Part(absolute) + Part(relative) * magnitude(b);
        return a == b || (is_finite(b) && magnitude(a - b) <= allowed);
    } else {
        return a == b || (is_finite(b) && fabs(a - b) <= T(absolute) + T(relative) * fabs(b));
    }
}

// An infinite replacement for an infinity stands for the largest finite number.
template <class Stored, class T>
__device__ T make_finite(T a, double for_nan, double for_above, double for_below) {
    if constexpr (is_complex<T>) {
        using Part = decltype(a.real);
        return {make_finite<Part>(a.real, for_nan, for_above, for_below),
                make_finite<Part>(a.imag, for_nan, for_above, for_below)};
    } else {
        if (isfinite(a)) return a;
        const double chosen = a != a ? for_nan : a > 0 ? for_above : for_below;
        const T replacement = T(convert<Stored>(chosen));
        return chosen == a ? next_after<Stored>(a, T(0)) : replacement;
    }
}

} // namespace hk::pointwise
