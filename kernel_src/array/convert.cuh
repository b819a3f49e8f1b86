// Conversion between element types, as NumPy's astype.
#pragma once

#include "lib/types.cuh"

namespace hk {

template <class T> constexpr bool is_complex = false;
template <class Part> constexpr bool is_complex<complex<Part>> = true;
template <class T> constexpr bool is_16_bit_float = is_same<T, f16> || is_same<T, bf16>;
template <class T> constexpr bool is_wide_float = is_same<T, float> || is_same<T, double>;

// Truncates, and marks an inexact result in its last bit, so that rounding it again is the same as
// rounding once.
__device__ inline float round_to_odd(double value) {
    const float truncated = __double2float_rz(value);
    return __uint_as_float(__float_as_uint(truncated) | (truncated != value));
}

template <class To, class From> __device__ To convert(From value) {
    if constexpr (is_same<To, From>) {
        return value;
    } else if constexpr (is_16_bit_float<From>) {
        return convert<To>(float(value));
    } else if constexpr (is_complex<From> && is_complex<To>) {
        using Part = decltype(To::real);
        return To{Part(value.real), Part(value.imag)};
    } else if constexpr (is_complex<From> && is_same<To, bool>) {
        return value.real != 0 || value.imag != 0;
    } else if constexpr (is_complex<From>) {
        return convert<To>(value.real);
    } else if constexpr (is_complex<To>) {
        return To{decltype(To::real)(value), 0};
    } else if constexpr (is_16_bit_float<To> && (is_same<From, float> || sizeof(From) <= 2)) {
        return To(float(value));
    } else if constexpr (is_16_bit_float<To>) {
        return To(round_to_odd(double(value)));
    } else if constexpr (is_wide_float<From> && !is_wide_float<To> && !is_same<To, bool>) {
        // A GPU saturates, while NumPy wraps around: -1.0 becomes the uint8 255.
        return value < 0 ? To(i64(value)) : To(u64(value));
    } else {
        return To(value);
    }
}

} // namespace hk
