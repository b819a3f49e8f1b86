// From random words to real variates: float from 32 bits, and double from 64.
#pragma once

#include "ops/random/philox.cuh"
#include "ops/random/portable_math.cuh"

namespace hk::portable {

// In [0, 1), evenly spaced.
__device__ inline Single unit(u32 word) { return Single::of(float(word >> 8)) * 0x1p-24; }
__device__ inline Double unit(u64 word) { return Double(double(word >> 11)) * 0x1p-53; }

// In (0, 1], with every bit of the word used near 0, where the tails come from.
__device__ inline Single positive_unit(u32 word) {
    return fma(Single::of(__uint2float_rn(word)), 0x1p-32, 0x1p-33);
}
__device__ inline Double positive_unit(u64 word) {
    return fma(Double(__ull2double_rn(word)), 0x1p-64, 0x1p-65);
}

// In [-pi / 4, pi / 4] and never 0, from all but the word's two lowest bits.
__device__ inline Single small_angle(u32 word) {
    return Single::of(__int2float_rn(i32(word & ~3u | 2))) * (pi * 0x1p-33);
}
__device__ inline Double small_angle(u64 word) {
    return Double(__ll2double_rn(i64(word & ~3ull | 2))) * (pi * 0x1p-65);
}

// Uniform on the circle: the two lowest bits choose the quarter.
template <class Word> __device__ auto any_direction(Word word) {
    auto turned = direction(small_angle(word));
    if (word & 1) turned = {-turned.sine, turned.cosine};
    if (word & 2) turned = {-turned.cosine, -turned.sine};
    return turned;
}

template <class Word> __device__ auto standard_exponential(Word word) {
    return 0 - log(positive_unit(word));
}

template <class Word> __device__ auto standard_cauchy(Word word) {
    const auto turned = any_direction(word);
    return turned.sine / turned.cosine;
}

// Box and Muller's transform: each pair of words gives two variates.
template <class Word> __device__ auto standard_normal(const Words<Word> &words, int which) {
    const auto radius = sqrt(2 * standard_exponential(words.at[which & ~1]));
    const auto turned = any_direction(words.at[which | 1]);
    return radius * (which % 2 ? turned.sine : turned.cosine);
}

} // namespace hk::portable
