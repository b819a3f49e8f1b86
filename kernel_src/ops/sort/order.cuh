// The order of elements of dtype DTYPE. Each maps to an unsigned ordinal, which is equal for equal
// elements: for both zeros, and for all NaNs. Kernels compare ordinals but move elements, so every
// bit survives.
#pragma once

#include "lib/types.cuh"
#include "ops/sort/layout.cuh"

namespace hk {

struct u128 {
    u64 high, low;

    __device__ bool operator==(u128 other) const { return high == other.high && low == other.low; }
    __device__ bool operator<(u128 other) const {
        return high < other.high || (high == other.high && low < other.low);
    }
    __device__ u128 operator~() const { return {~high, ~low}; }
    __device__ u128 operator&(u128 other) const { return {high & other.high, low & other.low}; }
    __device__ u128 operator^(u128 other) const { return {high ^ other.high, low ^ other.low}; }
};

template <class Integer> __device__ auto ordinal_of(Integer value) {
    constexpr bool is_signed = Integer(-1) < Integer(1);
    if constexpr (sizeof value == 8)
        return u64(value) ^ u64(is_signed) << 63;
    else
        return u32(value) + (u32(is_signed) << (8 * sizeof value - 1));
}

// Adding zero turns -0 into +0, and any NaN into the bits 0x7FFFFFFF.
__device__ inline u32 ordinal_of(float value) {
    u32 bits;
    asm("add.rn.f32 %0, %1, 0f00000000;" : "=r"(bits) : "f"(value));
    return bits ^ (u32(i32(bits) >> 31) | 0x80000000);
}

// For a float of any width, without floating-point instructions.
template <class Bits> __device__ Bits ordinal_of_bits(Bits bits, Bits sign, Bits infinity) {
    const Bits magnitude = bits & (sign - 1);
    if (magnitude > infinity) return sign | (sign - 1);
    return bits & sign ? sign - magnitude : sign + magnitude;
}

__device__ inline u32 ordinal_of(f16 x) { return ordinal_of_bits<u32>(x.bits, 0x8000, 0x7C00); }
__device__ inline u32 ordinal_of(bf16 x) { return ordinal_of_bits<u32>(x.bits, 0x8000, 0x7F80); }
__device__ inline u64 ordinal_of(double x) {
    return ordinal_of_bits<u64>(__double_as_longlong(x), 1ull << 63, 0x7FFull << 52);
}

// After all numbers come x + NaN i by x, then NaN + y i by y, then NaN + NaN i.
template <class Part> __device__ auto ordinal_of(complex<Part> value) {
    const auto real = ordinal_of(value.real), imag = ordinal_of(value.imag);
    const auto nan = ~decltype(real)(0);
    const bool is_imag_nan_alone = imag == nan && real != nan;
    const auto high = is_imag_nan_alone ? nan - 1 : real, low = is_imag_nan_alone ? real : imag;
    if constexpr (sizeof(Part) == 4)
        return u64(high) << 32 | low;
    else
        return u128{high, low};
}

template <class T> __device__ bool is_nan(T value) { return value != value; }
template <class Part> __device__ bool is_nan(complex<Part> value) {
    return is_nan(value.real) || is_nan(value.imag);
}

// Digit 0 is the least significant.
__device__ inline u32 digit_of(u32 ordinal, u32 digit) {
    return __byte_perm(ordinal, 0, 0x4440 | digit);
}
__device__ inline u32 digit_of(u64 ordinal, u32 digit) { return u32(ordinal >> 8 * digit) & 0xFF; }
__device__ inline u32 digit_of(u128 ordinal, u32 digit) {
    return digit_of(digit < 8 ? ordinal.low : ordinal.high, digit % 8);
}

// Fills in a digit that was 0.
template <class Word> __device__ Word with_digit(Word ordinal, u32 digit, u32 value) {
    return ordinal | Word(value) << 8 * digit;
}
__device__ inline u128 with_digit(u128 ordinal, u32 digit, u32 value) {
    const u64 bits = u64(value) << 8 * (digit % 8);
    return ordinal ^ (digit < 8 ? u128{0, bits} : u128{bits, 0});
}

using Key = type_of<DTYPE>;
using Ordinal = decltype(ordinal_of(Key()));

// Gives ordinals that ascend in the direction of the sort.
struct Order {
    Ordinal flip;

    __device__ explicit Order(bool descending) : flip(descending ? ~Ordinal() : Ordinal()) {}
    __device__ Ordinal operator()(Key key) const { return ordinal_of(key) ^ flip; }
};

// The first of [low, high) that is not `before`, which holds for a prefix of them.
template <class Index, class Before>
__device__ Index first_not(Index low, Index high, Before before) {
    while (low < high) {
        const Index middle = low + (high - low) / 2;
        if (before(middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

} // namespace hk
