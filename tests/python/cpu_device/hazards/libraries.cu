// CUB, cooperative groups, libcu++ and wmma. These compile slowly, so none depends on WRONG.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/pipeline>
#include <mma.h>

#include "common.cuh"

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;

// Gives the sum of `in` over each tile of two warps.
KERNEL(tiles_of_two_warps) {
    __shared__ cg::block_tile_memory<THREADS> scratch;
    __shared__ int values[THREADS];
    const auto tile = cg::tiled_partition<64>(cg::this_thread_block(scratch));
    values[T] = in[T];
    tile.sync();
    OUT = cg::reduce(tile, values[T ^ 32], cg::plus<int>());
}

KERNEL(scan_of_a_partial_tile) {
    using Load = cub::BlockLoad<int, THREADS, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Scan = cub::BlockScan<int, THREADS, cub::BLOCK_SCAN_RAKING>;
    __shared__ Load::TempStorage for_load;
    __shared__ Scan::TempStorage for_scan;
    int items[2];
    Load(for_load).Load(in, items, in[200], 0);
    Scan(for_scan).InclusiveSum(items, items);
    OUT = items[1];
}

KERNEL(pipeline_of_two_stages) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    __shared__ int stages[2][32];
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, 32);
    for (int step = 0; step < 5; step++) {
        if (WARP == 0) {
            pipeline.producer_acquire();
            cuda::memcpy_async(&stages[step % 2][T], in + T + step, sizeof(int), pipeline);
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            OUT += stages[step % 2][31 - LANE];
            pipeline.consumer_release();
        }
    }
}

KERNEL(fragment_store) {
    __shared__ __align__(32) float tiles[4][256];
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, in[WARP]);
    wmma::store_matrix_sync(tiles[WARP], sums, 16, wmma::mem_row_major); // fragment_store: other
    OUT = tiles[0][255 - T];                                             // fragment_store
}

KERNEL(own_fragment_store) {
    __shared__ __align__(32) float tiles[4][256];
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, in[WARP]);
    wmma::store_matrix_sync(tiles[WARP], sums, 16, wmma::mem_row_major);
    OUT = tiles[WARP][255 - T];
}
