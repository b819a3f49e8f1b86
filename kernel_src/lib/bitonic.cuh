// Sorting a short list with all the threads of a block.
#pragma once

#include "lib/types.cuh"

namespace hk {

// A bitonic network whose comparisons all point one way, so `count` need be no power of two.
// `put_in_order(low, high)` swaps those two entries if they are out of order.
template <class PutInOrder> __device__ void bitonic_sort(u32 count, PutInOrder put_in_order) {
    for (u32 half = 1; half < count; half *= 2) {
        for (u32 distance = half; distance; distance /= 2) {
            for (u32 pair = threadIdx.x;; pair += blockDim.x) {
                const u32 low = 2 * pair - (pair & (distance - 1));
                if (low >= count) break;
                const u32 high = distance == half ? low ^ (2 * half - 1) : low + distance;
                if (high < count) put_in_order(low, high);
            }
            __syncthreads();
        }
    }
}

} // namespace hk
