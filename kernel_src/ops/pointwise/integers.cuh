// Integer operators with NumPy's results where C++ has none: overflow, division by 0, long shifts.
#pragma once

#include "ops/pointwise/common.cuh"

namespace hk::pointwise {

// clang-format off
template <class T> __device__ auto wrapping(T a) { return type_of<sizeof(T) == 8 ? 9 : 8>(a); }
template <class T> __device__ auto absolute(T a) { return a < 0 ? 0 - wrapping(a) : wrapping(a); }
template <class T> __device__ bool is_minus_one(T a) { return a < 0 && a == T(-1); }
// clang-format on

template <class T> __device__ T truncated_remainder(T a, T b) {
    return b == 0 || is_minus_one(b) ? 0 : a % b;
}

template <class T> __device__ T floor_remainder(T a, T b) {
    const T rest = truncated_remainder(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T> __device__ T floor_divide(T a, T b) {
    if (b == 0) return 0;
    if (is_minus_one(b)) return T(0 - wrapping(a));
    const T quotient = a / b;
    return quotient - (quotient * b != a && (a < 0) != (b < 0));
}

// The host refuses negative exponents.
template <class T> __device__ T power(T a, T b) {
    auto result = wrapping(T(1));
#pragma unroll 1
    for (auto base = wrapping(a); b > 0; b >>= 1, base *= base)
        if (b & 1) result *= base;
    return T(result);
}

template <class T> __device__ auto gcd(T a, T b) {
    auto divisor = absolute(a);
    for (auto rest = absolute(b); rest;) {
        const auto next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return divisor;
}

template <class T> __device__ T lcm(T a, T b) {
    return a == 0 ? 0 : T(absolute(a) / gcd(a, b) * absolute(b));
}

template <class T> __device__ T shift_left(T a, T b) {
    return wrapping(b) < 8 * sizeof(T) ? T(wrapping(a) << b) : 0;
}

template <class T> __device__ T shift_right(T a, T b) {
    return wrapping(b) < 8 * sizeof(T) ? a >> b : a < 0 ? T(-1) : 0;
}

// Holds any signed or unsigned integer, to compare the two.
struct AnyInteger {
    bool is_negative;
    u64 bits;

    template <class T> __device__ AnyInteger(T value) : is_negative(value < 0), bits(value) {}

    __device__ bool operator<(AnyInteger b) const {
        return is_negative == b.is_negative ? bits < b.bits : is_negative;
    }
    __device__ bool operator>(AnyInteger b) const { return b < *this; }
    __device__ bool operator<=(AnyInteger b) const { return !(b < *this); }
    __device__ bool operator>=(AnyInteger b) const { return !(*this < b); }
    __device__ bool operator!=(AnyInteger b) const { return *this < b || b < *this; }
    __device__ bool operator==(AnyInteger b) const { return !(*this != b); }
};

} // namespace hk::pointwise
