// Counts the next digit of the keys in a piece that each of its row's RANKS searches admits.
#include "ops/sort/pieces.cuh"
#include "ops/sort/selection.cuh"

using namespace hk;

// `histograms` gets one for each rank of each piece.
__global__ void __launch_bounds__(SORT_THREADS)
    count_admitted(const Key *keys, sort_pieces pieces, bool descending, u32 digit,
                   const Search *searches, u32 *histograms) {
    __shared__ u32 counts[RANKS][SORT_RADIX];
    const Piece piece(pieces);
    Search own[RANKS];
#pragma unroll
    for (u32 i = 0; i < RANKS; i++) {
        own[i] = digit == top_digit ? Search() : searches[u64(piece.row) * RANKS + i];
        counts[i][threadIdx.x] = 0;
    }
    __syncthreads();

    const Order order(descending);
    piece.for_each(keys, [&](Key key, u32) {
        const Ordinal ordinal = order(key);
#pragma unroll
        for (u32 i = 0; i < RANKS; i++)
            if (own[i].admits(ordinal)) atomicAdd(&counts[i][digit_of(ordinal, digit)], 1);
    });
    __syncthreads();

    for (u32 i = 0; i < RANKS; i++)
        histograms[(u64(blockIdx.x) * RANKS + i) * SORT_RADIX + threadIdx.x] =
            counts[i][threadIdx.x];
}
