// Adds a piece of a row to the row's histograms, one for each digit, in one read of the keys.
#include "ops/sort/order.cuh"

using namespace hk;

#if WIDE
using Offset = u64;
#else
using Offset = u32;
#endif

constexpr u32 loads_in_flight = sizeof(Key) <= 4 ? 16 : 64 / sizeof(Key);

// Only the lowest DIGITS digits can differ.
__global__ void __launch_bounds__(SORT_THREADS)
    count_digits(const Key *keys, sort_pieces pieces, bool descending, Offset *histograms) {
    __shared__ u32 counts[DIGITS * SORT_RADIX];
    for (u32 i = threadIdx.x; i < DIGITS * SORT_RADIX; i += SORT_THREADS) counts[i] = 0;
    __syncthreads();

    const u32 row = blockIdx.x / u32(pieces.per_row);
    const u64 first = blockIdx.x % u32(pieces.per_row) * pieces.length;
    const u32 length = min(pieces.length, pieces.row_length - first);
    keys += row * pieces.row_length + first;

    const Order order(descending);
    const auto count = [&](Key key) {
        const Ordinal ordinal = order(key);
#pragma unroll
        for (u32 digit = 0; digit < DIGITS; digit++)
            atomicAdd(&counts[digit * SORT_RADIX + digit_of(ordinal, digit)], 1);
    };
    constexpr u32 step = loads_in_flight * SORT_THREADS;
    const u32 whole = length / step * step;
    for (u32 at = threadIdx.x; at < whole; at += step) {
        Key loaded[loads_in_flight];
#pragma unroll
        for (u32 i = 0; i < loads_in_flight; i++) loaded[i] = (keys + at)[i * SORT_THREADS];
#pragma unroll
        for (const Key key : loaded) count(key);
    }
    for (u32 at = whole + threadIdx.x; at < length; at += SORT_THREADS) count(keys[at]);
    __syncthreads();

    histograms += u64(row) * DIGITS * SORT_RADIX;
    for (u32 i = threadIdx.x; i < DIGITS * SORT_RADIX; i += SORT_THREADS)
        if (counts[i]) atomicAdd(&histograms[i], Offset(counts[i]));
}
