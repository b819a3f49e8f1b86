// The tensor-core main loop. In a job, a block multiplies one tile of rows of A by a run of tiles
// of rows of B (A times B transposed), and hands each tile of sums to an epilogue while it is in
// registers. The shape's mode chooses between warp_loop.cuh, for any GPU, and group_loop.cuh.
//
// A Loader has     tiles, row_bytes                   how much there is to multiply
//                  a(row, byte), b(tile, row, byte)   addresses of 16 readable, aligned bytes
//                  has_biases, biases(tile)           what the sums of each row of B start from
// and, for groups, copy_b(delivery, tile, byte)       in place of b: a slab by the copy engine
//                  has_map_of_a, copy_a(delivery, byte)
// An Epilogue has  finish(tile, sums)
//                  is_long                            whether finish outlasts a load
//
// The shared memory has the shape's alignment. It holds `stages` slabs of B, then as many of A, or
// all of A's if it is resident.
#pragma once

#include "lib/group_loop.cuh"
#include "lib/warp_loop.cuh"

namespace hk {

// Blocks stride over the jobs. The threads that multiply call `run(job, multiply)`, which calls
// `multiply(epilogue)` once. Under the group loop, they must not wait for the whole block.
template <class Shape, class LoaderOf, class Run>
__device__ void for_each_job(u32 jobs, void *shared, LoaderOf loader_of, Run run) {
    if constexpr (Shape::by_groups) {
        GroupLoop<Shape, decltype(loader_of(0))>(shared).run(jobs, loader_of, run);
    } else {
#pragma unroll 1
        for (u32 job = blockIdx.x; job < jobs; job += gridDim.x)
            run(job, [&](auto &epilogue) {
                multiply_by_warps<Shape>(loader_of(job), epilogue, shared);
            });
    }
}

} // namespace hk
