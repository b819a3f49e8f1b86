// The arithmetic that products and factorizations need, for real and complex numbers alike.
#pragma once

#include "array/convert.cuh"
#include "lib/complex.cuh"

namespace hk {

// The type that products of T are summed in. Integers wrap around, and a sum of bools never does.
template <class T> __device__ auto zero_sum() {
    if constexpr (is_complex<T> || is_wide_float<T>)
        return T{};
    else if constexpr (is_16_bit_float<T> || is_same<T, bool>)
        return 0.0f;
    else if constexpr (sizeof(T) == 8)
        return u64(0);
    else
        return u32(0);
}
template <class T> using SumOf = decltype(zero_sum<T>());

// a * b + c
template <class T> __device__ T multiply_add(T a, T b, T c) {
    if constexpr (is_complex<T>)
        return {fma(-a.imag, b.imag, fma(a.real, b.real, c.real)),
                fma(a.imag, b.real, fma(a.real, b.imag, c.imag))};
    else if constexpr (is_wide_float<T>)
        return fma(a, b, c);
    else
        return a * b + c;
}

// a / a is exactly 1, by which elimination finds that two equal rows make a matrix singular.
template <class T> __device__ T quotient(T a, T b) {
    const T rounded = a / b;
    if constexpr (is_complex<T>) return a == b && !has_nan(rounded) ? T{1, 0} : rounded;
    return rounded;
}

// The cheap measure by which LAPACK chooses pivots.
template <class T> __device__ auto pivot_size(T a) {
    if constexpr (is_complex<T>)
        return fabs(a.real) + fabs(a.imag);
    else
        return fabs(a);
}

} // namespace hk
