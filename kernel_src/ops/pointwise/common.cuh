// What the table's expressions use for every kind of number.
#pragma once

#include "array/convert.cuh"

namespace hk::pointwise {

// clang-format off
template <class T> __device__ T maximum(T a, T b) { return a >= b || a != a ? a : b; }
template <class T> __device__ T minimum(T a, T b) { return a <= b || a != a ? a : b; }
// clang-format on

// Exact up to 10^22, and infinite from 10^309.
__device__ inline double power_of_ten(double exponent) {
    double power = 1;
#pragma unroll 1
    for (int i = int(fmin(exponent, 309.0)); i > 0; i--) power *= 10;
    return power;
}

// As NumPy does it, each step rounds to the dtype.
template <class Stored, class T> __device__ __noinline__ T round_scaled(T a, double decimals) {
    const T scale = T(convert<Stored>(power_of_ten(fabs(decimals))));
    const T whole = rint(T(Stored(decimals > 0 ? a * scale : a / scale)));
    return decimals > 0 ? whole / scale : whole * scale;
}

template <class Stored, class T> __device__ T round_to(T a, double decimals) {
    if constexpr (is_complex<T>) {
        using Part = decltype(a.real);
        return {round_to<Part>(a.real, decimals), round_to<Part>(a.imag, decimals)};
    } else if constexpr (is_wide_float<T>) {
        return decimals == 0 ? rint(a) : round_scaled<Stored>(a, decimals);
    } else {
        return decimals >= 0 ? a : convert<T>(round_scaled<double>(double(a), decimals));
    }
}

} // namespace hk::pointwise
