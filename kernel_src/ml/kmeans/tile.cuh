// The tile of the k-means kernels that run on tensor cores.
//
// Macros: the tile's shape.
#pragma once

#include "lib/tile_loop.cuh"
#include "ml/kmeans/common.cuh"

namespace hk {

using Shape = TileShape<f16, WARPS_A, WARPS_B, FRAGMENTS_A, FRAGMENTS_B, SLAB, STAGES, MODE>;

// Calls `visit(i)` for this thread's rows of the tile of A. Warps stay whole.
template <class Visit> __device__ void for_own_rows(Visit visit) {
#pragma unroll 1
    for (u32 first = 0; first < Shape::rows_a; first += Shape::threads)
        if (Shape::rows_a >= Shape::threads || threadIdx.x < Shape::rows_a)
            visit(first + threadIdx.x);
}

// Fills the shared `rows` with those of the tile of A that starts at `first`. The last position
// stands in for any past it.
__device__ inline void list_tile(u32 *rows, const u32 *list, u32 first, u32 count) {
    for_own_rows([&](u32 i) { rows[i] = row_of(list, min(first + i, count - 1)); });
    __syncthreads();
}

} // namespace hk
