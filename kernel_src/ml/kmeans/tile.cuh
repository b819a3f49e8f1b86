// The tile of the k-means kernels that run on tensor cores.
//
// Macros: the tile's shape.
#pragma once

#include "lib/tile_loop.cuh"
#include "ml/kmeans/common.cuh"

namespace hk {

using Shape = TileShape<f16, WARPS_A, WARPS_B, FRAGMENTS_A, FRAGMENTS_B, SLAB, STAGES, RESIDENT>;

// Fills the shared `rows` with those of the tile of A that starts at `first`. The last position
// stands in for any past it.
__device__ inline void list_tile(u32 *rows, const u32 *list, u32 first, u32 count) {
    for (u32 i = threadIdx.x; i < Shape::rows_a; i += Shape::threads)
        rows[i] = row_of(list, min(first + i, count - 1));
    __syncthreads();
}

} // namespace hk
