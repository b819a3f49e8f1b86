// Cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "corpus.cuh"

namespace cg = cooperative_groups;

template <int SIZE> __device__ void put_tile_collectives(Table &t) {
    auto tile = cg::tiled_partition<SIZE>(cg::this_thread_block());
    t.put(tile.thread_rank() + 100 * tile.meta_group_rank());
    t.put(tile.shfl(t.wide(0), 3));
    t.put(tile.any(t.word(1) % 16 == 0));
    t.put(cg::reduce(tile, t.word(2), cg::plus<u32>()));
    t.put(cg::reduce(tile, t.wide(3), cg::greater<u64>()));
    t.put(cg::inclusive_scan(tile, t.word(4)));
}

CASE(tiles) {
    put_tile_collectives<4>(t);
    put_tile_collectives<32>(t);
}

CASE(partitions) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto same_label = cg::labeled_partition(warp, t.word(0) % 3);
    t.put(same_label.thread_rank() + 100 * same_label.size());
    t.put(cg::reduce(same_label, t.word(1), cg::bit_xor<u32>()));
    auto same_side = cg::binary_partition(warp, t.word(2) % 2);
    t.put(same_side.shfl(t.word(3), 0));
    t.put(cg::exclusive_scan(same_side, t.word(4)));
}

// Which lanes run together is up to the device, but the tickets must come out whole.
CASE(coalesced_tickets) {
    __shared__ u32 next;
    if (t.tid == 0) next = 0;
    shared_words[t.tid] = 0;
    __syncthreads();
    if (t.word(0) % 3) {
        auto active = cg::coalesced_threads();
        u32 first = active.thread_rank() == 0 ? atomicAdd(&next, active.size()) : 0;
        shared_words[active.shfl(first, 0) + active.thread_rank()] += 1;
    }
    __syncthreads();
    t.put(shared_words[t.tid]);
}

CASE(group_memcpy_async) {
    auto block = cg::this_thread_block();
    cg::memcpy_async(block, shared_words, t.in + 5 * blockIdx.x, sizeof shared_words);
    cg::wait(block);
    t.put(shared_words[t.word(0) % BLOCK]);
}

CASE(grid_barrier) {
    auto grid = cg::this_grid();
    u32 size = grid.size();
    t.put(t.wide(0));
    for (u32 round = 0; round < 3; round++) {
        grid.sync();
        t.put(3 * t.out[round * size + (grid.thread_rank() + 150) % size] + round);
    }
}
