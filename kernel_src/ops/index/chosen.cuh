// The elements that a mask chooses from a block's tile, listed in shared memory. Threads can then
// take the outputs in order, so every store is coalesced, and what is not chosen is not read.
#pragma once

#include "lib/block.cuh"
#include "lib/walk.cuh"
#include "ops/index/layout.cuh"

namespace hk {

class Chosen {
    u16 *list;

    // The gaps keep the threads of a dense tile on different banks.
    __device__ static constexpr u32 spaced(u32 rank) { return rank + rank / 32 * 2; }

  public:
    i64 before; // in earlier tiles
    int count;

    // `bits` is from count_mask, and `totals` the running sum of its counts.
    __device__ Chosen(const void *bits, const void *totals) {
        __shared__ u16 shared_list[spaced(MASK_TILE)];
        list = shared_list;
        u32 word = static_cast<const u32 *>(bits)[i64(blockIdx.x) * INDEX_THREADS + threadIdx.x];
        before = blockIdx.x ? static_cast<const i64 *>(totals)[blockIdx.x - 1] : 0;
        const Prefix<int> prefix = block_prefix(int(__popc(word)));
        for (int rank = prefix.through; word;) {
            const int bit = 31 - __clz(word);
            list[spaced(--rank)] = 32 * threadIdx.x + bit;
            word ^= 1u << bit;
        }
        count = prefix.total;
        __syncthreads();
    }

    // The flat position of the tile's chosen element of that rank.
    template <class Step> __device__ Step step(u32 rank) const {
        return Step(blockIdx.x) * MASK_TILE + list[spaced(rank)];
    }
};

} // namespace hk
