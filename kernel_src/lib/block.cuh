// Sums and maxima over a block of whole warps. All its threads must call these together. The order
// of the additions is fixed, so floating-point results repeat.
#pragma once

#include "lib/rows.cuh"

namespace hk {

template <class T, class Combine> __device__ T block_reduce(T value, Combine combine) {
    __shared__ T of_warp[32];
    for (u32 distance = 16; distance; distance /= 2)
        value = combine(value, __shfl_xor_sync(all_lanes, value, distance));
    __syncthreads();
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warp[0];
#pragma unroll 1
    for (u32 warp = 1; warp < blockDim.x / 32; warp++) value = combine(value, of_warp[warp]);
    return value;
}

template <class T> __device__ T block_sum(T value) {
    return block_reduce(value, [](T a, T b) { return a + b; });
}

template <class T> __device__ T block_max(T value) {
    return block_reduce(value, [](T a, T b) { return max(a, b); });
}

template <class T> struct Prefix {
    T through; // the sum over this thread and those before it
    T total;
};

template <class T> __device__ Prefix<T> warp_prefix(T value) {
    for (u32 distance = 1; distance < 32; distance *= 2) {
        const T earlier = __shfl_up_sync(all_lanes, value, distance);
        if (threadIdx.x % 32 >= distance) value += earlier;
    }
    return {value, __shfl_sync(all_lanes, value, 31)};
}

template <class T> __device__ Prefix<T> block_prefix(T value) {
    __shared__ T of_warp[32];
    const u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const Prefix<T> within = warp_prefix(value);
    __syncthreads();
    if (lane == 0) of_warp[warp] = within.total;
    __syncthreads();
    const Prefix<T> warps = warp_prefix(lane < blockDim.x / 32 ? of_warp[lane] : T(0));
    const T before = __shfl_sync(all_lanes, warps.through, max(warp, 1u) - 1);
    return {warp ? before + within.through : within.through, warps.total};
}

// Adds a whole warp's values with one atomic.
template <class T> __device__ void add_for_warp(T *total, T value) {
    value = LaneGroup{32}.sum(value);
    if (threadIdx.x % 32 == 0 && value) atomicAdd(total, value);
}

// Gives each lane that `wants` one the next place in a list, with one atomic for the whole warp.
__device__ inline u32 claim_place(u32 *length, bool wants) {
    const u32 lanes = __ballot_sync(all_lanes, wants), lane = threadIdx.x % 32;
    if (!lanes) return 0;
    const u32 first = lane == 0 ? atomicAdd(length, __popc(lanes)) : 0;
    return __shfl_sync(all_lanes, first, 0) + __popc(lanes & ((1u << lane) - 1));
}

} // namespace hk
