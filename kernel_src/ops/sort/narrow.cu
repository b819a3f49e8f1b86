// A block adds one digit to one search. After the last, it finds the key itself.
#include "lib/block.cuh"
#include "ops/sort/pieces.cuh"
#include "ops/sort/selection.cuh"

using namespace hk;

struct Place {
    u32 item;
    u64 rank; // within the item
};

// The item in which `rank` falls, if `count` items have `size_of(item)` ranks each. The whole block
// calls it together, and a thread takes `Each` neighbours at a time.
template <u32 Each, class SizeOf> __device__ Place place_of(u64 rank, u32 count, SizeOf size_of) {
    __shared__ Place found;
    for (u32 first = threadIdx.x * Each;; first += SORT_THREADS * Each) {
        decltype(size_of(0)) sizes[Each], sum = 0;
#pragma unroll
        for (u32 i = 0; i < Each; i++) sum += sizes[i] = first + i < count ? size_of(first + i) : 0;
        const auto prefix = block_prefix(sum);
        if (rank < prefix.total) {
            rank -= prefix.through - sum; // wraps around in later threads
#pragma unroll
            for (u32 i = 0; i < Each; rank -= sizes[i++])
                if (rank < sizes[i]) found = {first + i, rank};
            __syncthreads();
            return found;
        }
        rank -= prefix.total;
    }
}

__global__ void __launch_bounds__(SORT_THREADS)
    narrow(const Key *keys, sort_pieces pieces, bool descending, u32 digit, sort_ranks ranks,
           const u32 *histograms, Search *searches, Key *values, i64 *indices) {
    const u32 row = blockIdx.x / u32(ranks.count), which = blockIdx.x % u32(ranks.count);
    const auto count_in = [&](u32 piece, u32 value) -> u64 {
        return histograms[((row * pieces.per_row + piece) * ranks.count + which) * SORT_RADIX +
                          value];
    };
    Search search = {};
    for (u32 i = 0; i < SORT_MOST_RANKS; i++)
        if (i == which) search.rank = ranks.at[i];
    if (digit != top_digit) search = searches[blockIdx.x];

    const Place value = place_of<1>(search.rank, SORT_RADIX, [&](u32 candidate) {
        u64 count = 0;
#pragma unroll 16
        for (u32 piece = 0; piece < pieces.per_row; piece++) count += count_in(piece, candidate);
        return count;
    });
    search = {with_digit(search.known_bits, digit, value.item),
              with_digit(search.mask, digit, SORT_RADIX - 1), value.rank};
    if (digit) {
        if (threadIdx.x == 0) searches[blockIdx.x] = search;
        return;
    }

    // The keys that are left are equal, so they rank by position.
    const Place among_pieces = place_of<1>(search.rank, pieces.per_row,
                                           [&](u32 piece) { return count_in(piece, value.item); });
    const Piece piece(pieces, row, among_pieces.item);
    const Order order(descending);
    const Place key = place_of<16>(among_pieces.rank, piece.length, [&](u32 i) -> u32 {
        return search.admits(order(keys[piece.start + i]));
    });
    if (threadIdx.x) return;
    values[blockIdx.x] = keys[piece.start + key.item];
    indices[blockIdx.x] = piece.first + key.item;
}
