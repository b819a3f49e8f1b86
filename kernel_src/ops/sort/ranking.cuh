// A stable counting sort by one digit, in which each warp has a stretch of the keys and a counter
// for each digit.
#pragma once

#include "lib/block.cuh"
#include "ops/sort/layout.cuh"

namespace hk {

// The lanes whose byte `byte` of `digits` equals this lane's. A vote for each bit takes the same
// time on any data, whereas match.any slows with each distinct value.
__device__ inline u32 lanes_alike(u32 digits, int byte) {
    u32 alike = all_lanes;
#pragma unroll
    for (int bit = 8 * byte; bit < 8 * byte + 8; bit++) {
        const bool is_set = digits & 1u << bit;
        const u32 set = __ballot_sync(all_lanes, is_set);
        alike &= is_set ? set : ~set;
    }
    return alike;
}

// Gives the lanes that are `alike` consecutive places from their counter, and advances it.
__device__ inline u32 take_place(u32 *counter, u32 alike) {
    const u32 lane = threadIdx.x % 32;
    const u32 end = *counter + __popc(alike & ((2u << lane) - 1));
    __syncwarp();
    if (!(alike & ~1u << lane)) *counter = end;
    __syncwarp();
    return end - 1;
}

} // namespace hk
