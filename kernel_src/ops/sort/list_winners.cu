// Lists the positions of a row's first k keys, in any order, given the k-th. A piece has at most
// 32 keys for each thread.
#include "lib/block.cuh"
#include "ops/sort/order.cuh"
#include "ops/sort/pieces.cuh"

using namespace hk;

__global__ void __launch_bounds__(SORT_THREADS)
    list_winners(const Key *keys, sort_pieces pieces, bool descending, const i64 *kth_positions,
                 u64 k, u64 *listed, i64 *positions) {
    const Piece piece(pieces);
    const Order order(descending);
    const u64 kth_position = kth_positions[piece.row];
    const Ordinal bar = order(keys[piece.row * pieces.row_length + kth_position]);
    u32 winners = 0;
    piece.for_each(keys, [&](Key key, u32 at) {
        const Ordinal ordinal = order(key);
        const bool wins = ordinal == bar ? piece.first + at <= kth_position : ordinal < bar;
        winners |= u32(wins) << at / SORT_THREADS;
    });

    __shared__ u64 of_block;
    const Prefix<u32> prefix = block_prefix<u32>(__popc(winners));
    if (!prefix.total) return;
    if (threadIdx.x == 0) of_block = atomicAdd(&listed[piece.row], u64(prefix.total));
    __syncthreads();
    i64 *next = positions + piece.row * k + of_block + prefix.through;
    for (; winners; winners &= winners - 1)
        *--next = piece.first + (__ffs(winners) - 1) * SORT_THREADS + threadIdx.x;
}
