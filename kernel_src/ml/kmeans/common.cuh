// Small pieces that several k-means kernels use.
#pragma once

#include "lib/block.cuh"
#include "ml/common/rows.cuh"
#include "ml/kmeans/layout.cuh"

namespace hk {

template <int Filter> using PackedElement = type_of<Filter == ML_FILTER_FLOAT ? 12 : 10>;

// The bias of a centre that must never win. It is finite, so that its low bits can change.
constexpr float lowest_score = -1e38f;

__device__ inline u32 row_of(const u32 *list, u32 position) {
    return list ? list[position] : position;
}

__device__ inline u32 exponent_field(double value) { return __double2hiint(value) >> 20 & 0x7FF; }

__device__ inline double power_of_two(int exponent) {
    return __hiloint2double((exponent + 1023) << 20, 0);
}

// Number `index` of the sequence `stream`, in [0, 1). This is SplitMix64.
__device__ inline double uniform(u64 stream, u64 index) {
    u64 bits = stream + (index + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return ((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

} // namespace hk
