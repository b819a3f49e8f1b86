// Adds a piece of integers to their counts. None is negative, and each has a count.
#include "ops/sort/pieces.cuh"

using namespace hk;

using Bin = type_of<DTYPE>;

// The first `near_bins` are counted in shared memory.
__global__ void __launch_bounds__(SORT_THREADS)
    count_bins(const Bin *elements, sort_pieces pieces, u32 near_bins, u64 *counts) {
    extern __shared__ u32 near_counts[];
    for (u32 bin = threadIdx.x; bin < near_bins; bin += SORT_THREADS) near_counts[bin] = 0;
    __syncthreads();

    // Atomics on one address of global memory queue up, so a thread saves up its repeats.
    u64 far_bin = 0, repeats = 0;
    Piece(pieces).for_each(elements, [&](u64 bin, u32) {
        if (bin < near_bins) {
            atomicAdd(&near_counts[bin], 1);
            return;
        }
        if (bin != far_bin && repeats) atomicAdd(&counts[far_bin], repeats);
        repeats = bin == far_bin ? repeats + 1 : 1;
        far_bin = bin;
    });
    if (repeats) atomicAdd(&counts[far_bin], repeats);
    __syncthreads();

    for (u32 bin = threadIdx.x; bin < near_bins; bin += SORT_THREADS)
        if (near_counts[bin]) atomicAdd(&counts[bin], u64(near_counts[bin]));
}
