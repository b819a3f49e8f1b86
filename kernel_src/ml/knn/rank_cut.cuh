// Finds roughly where a query's most promising candidates end.
#pragma once

#include "ml/knn/common.cuh"

namespace hk {

// A rank that at least `wanted` of the candidates reach, and few more unless they tie. A radix
// selection, a byte at a time, by the whole block.
__device__ inline u32 rank_cut(const knn_candidate *candidates, u32 count, u32 wanted) {
    __shared__ u32 bins[256];
    __shared__ u32 chosen_bin, above_chosen, in_chosen;
    const u32 spare = wanted / 8 + 2;
    if (count <= wanted + spare) return 0;

    u32 cut = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
        for (u32 bin = threadIdx.x; bin < 256; bin += blockDim.x) bins[bin] = 0;
        __syncthreads();
        for (u32 i = threadIdx.x; i < count; i += blockDim.x) {
            const u32 bin = (candidates[i].rank ^ cut) >> shift;
            if (bin < 256) atomicAdd(&bins[bin], 1);
        }
        __syncthreads();

        if (threadIdx.x < 32) { // each lane sums 8 bins, the highest first
            const u32 top = 255 - 8 * threadIdx.x;
            u32 own = 0;
            for (int i = 0; i < 8; i++) own += bins[top - i];
            u32 through = own;
            for (u32 distance = 1; distance < 32; distance *= 2) {
                const u32 earlier = __shfl_up_sync(all_lanes, through, distance);
                if (threadIdx.x >= distance) through += earlier;
            }
            u32 above = through - own, bin = top;
            if (above < wanted && wanted <= through) {
                while (above + bins[bin] < wanted) above += bins[bin--];
                chosen_bin = bin;
                above_chosen = above;
                in_chosen = bins[bin];
            }
        }
        __syncthreads();

        cut |= chosen_bin << shift;
        wanted -= above_chosen;
        if (in_chosen <= wanted + spare) break;
    }
    return cut;
}

} // namespace hk
