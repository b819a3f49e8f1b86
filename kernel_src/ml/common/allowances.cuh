// How far sums can be from their true values. docs/knn.md derives these.
#pragma once

#include "lib/types.cuh"

namespace hk {

constexpr float least_half = 0x1p-14f; // the least normal float16

// The error of a float16 tensor-core sum, as a share of the sum of its terms' magnitudes. Tensor
// cores add at least 4 products and the running sum at a time. They truncate each term, and the
// result, to no fewer than 24 bits of the largest: 6 errors of 2^-23 for 4 features. The other
// quarter covers the float32 sums of the squared norms.
__device__ inline double accumulation_allowance(u32 features) { return (features + 8) * 0x1p-22; }

// The same share for a direct filter's sum and the float64 key's together, with room to spare.
template <class Real> __device__ double rounding_allowance(u32 features) {
    return (features + 8) * (is_same<Real, float> ? 0x1p-21 : 0x1p-50);
}

constexpr double key_underflow = 1e-300;

} // namespace hk
