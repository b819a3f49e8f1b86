// Squared distances by direct differences on the float32 copy, for one thread.
//
// Macros: FEW_FEATURES, their number if it is at most 4, else 0.
#pragma once

#include "ml/kmeans/common.cuh"

namespace hk {

__device__ inline const float *packed_row(const void *packed, u32 row, u32 pitch) {
    return static_cast<const float *>(packed) + u64(row) * (FEW_FEATURES ? 4 : pitch / 4);
}

// Adds to each sum the squared distance from `own` to `other(i)`, which the warp shares.
template <int Count, class Other>
__device__ void add_squares(float (&sums)[Count], const float *own, u32 pitch, Other other) {
    constexpr int width = FEW_FEATURES ? FEW_FEATURES : 4;
#pragma unroll 1
    for (u32 first = 0; first < (FEW_FEATURES ? 4 : pitch / 4); first += 4) {
        const Vector<float, 4> x = load_as<float, 4>(own + first);
#pragma unroll
        for (int i = 0; i < Count; i++) {
            const Vector<float, 4> y = load_as<float, 4>(other(i) + first);
#pragma unroll
            for (int j = 0; j < width; j++)
                sums[i] = fmaf(x.at[j] - y.at[j], x.at[j] - y.at[j], sums[i]);
        }
    }
}

} // namespace hk
