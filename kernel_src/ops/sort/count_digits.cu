// Adds a piece of a row to the row's histograms, one for each digit, in one read of the keys.
#include "ops/sort/order.cuh"
#include "ops/sort/pieces.cuh"

using namespace hk;

#if WIDE
using Offset = u64;
#else
using Offset = u32;
#endif

// Only the lowest DIGITS digits can differ.
__global__ void __launch_bounds__(SORT_THREADS)
    count_digits(const Key *keys, sort_pieces pieces, bool descending, Offset *histograms) {
    __shared__ u32 counts[DIGITS * SORT_RADIX];
    for (u32 i = threadIdx.x; i < DIGITS * SORT_RADIX; i += SORT_THREADS) counts[i] = 0;
    __syncthreads();

    const Piece piece(pieces);
    const Order order(descending);
    piece.for_each(keys, [&](Key key, u32) {
        const Ordinal ordinal = order(key);
#pragma unroll
        for (u32 digit = 0; digit < DIGITS; digit++)
            atomicAdd(&counts[digit * SORT_RADIX + digit_of(ordinal, digit)], 1);
    });
    __syncthreads();

    histograms += u64(piece.row) * DIGITS * SORT_RADIX;
    for (u32 i = threadIdx.x; i < DIGITS * SORT_RADIX; i += SORT_THREADS)
        if (counts[i]) atomicAdd(&histograms[i], Offset(counts[i]));
}
