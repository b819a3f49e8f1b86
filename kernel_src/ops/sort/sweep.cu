// One pass of a radix sort of long rows, with one read and one write of each key. A block counts
// the digits of its tile and publishes the counts at once. It then orders the tile in shared
// memory, by when earlier tiles have published theirs, and writes each digit's keys as one run.
//
// A thread has ITEMS keys, and BLOCKS blocks share a multiprocessor. With INDICES, each key takes
// its first position along. WIDE is for rows of about 2^30 keys or more.
#include "ops/sort/look_back.cuh"
#include "ops/sort/order.cuh"
#include "ops/sort/ranking.cuh"

using namespace hk;

#if WIDE
using Offset = u64;
#else
using Offset = u32;
#endif

constexpr u32 warps = SORT_THREADS / 32, tile_length = ITEMS * SORT_THREADS;

struct Tile {
    Key keys[tile_length];
    Offset indices[INDICES ? tile_length : 1];
};

// A thread's keys, which lie 32 apart.
struct Items {
    Key keys[ITEMS];
    Offset indices[ITEMS];
    u32 digits[ITEMS / 4] = {}; // a byte each

    // One dot product picks the digit's byte, scales it and adds the warp's offset.
    __device__ u32 *counter(u32 i, u32 *counters) const {
        const u32 of_warp = threadIdx.x / 32 * SORT_RADIX * sizeof(u32);
        const u32 offset = __dp4a(digits[i / 4], u32(sizeof(u32)) << i % 4 * 8, of_warp);
        return reinterpret_cast<u32 *>(reinterpret_cast<char *>(counters) + offset);
    }

    // Items past the `available` keys repeat the tile's last, with a digit that puts them behind
    // all.
    __device__ void load(const Key *from, const Offset *from_indices, Offset position,
                         i32 available, u32 sweep, u32 *counts) {
#pragma unroll
        for (i32 i = 0; i < ITEMS; i++) keys[i] = from[min(32 * i, available - 1)];
#pragma unroll
        for (i32 i = 0; i < (INDICES ? ITEMS : 0); i++)
            indices[i] = sweep ? from_indices[min(32 * i, available - 1)] : position + 32 * i;
#pragma unroll
        for (i32 i = 0; i < ITEMS; i++) {
            const u32 digit =
                32 * i < available ? digit_of(Order(DESCENDING)(keys[i]), sweep) : SORT_RADIX - 1;
            atomicAdd(&counts[digit], 1);
            digits[i / 4] += digit << i % 4 * 8;
        }
    }
};

// Hides the sum from the compiler, which would work it out again for each store.
template <class T> __device__ T *row_of(void *rows, u64 row_start) {
    T *row = static_cast<T *>(rows) + row_start;
    asm("" : "+l"(row));
    __builtin_assume(__isGlobal(row));
    return row;
}

// The last sweep widens the indices to int64.
template <class Index>
__device__ void write_tile(const Tile &tile, u32 length, const Offset *shifts, u32 sweep, Key *to,
                           Index *to_indices) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        const u32 place = i * SORT_THREADS + threadIdx.x;
        if (length < tile_length && place >= length) break;
        const Key key = tile.keys[place];
        const Offset target = shifts[digit_of(Order(DESCENDING)(key), sweep)] + place;
        to[target] = key;
        if (INDICES) to_indices[target] = tile.indices[place];
    }
}

// `words` has SORT_RADIX for each tile, and `tickets` one for each sweep. Both start as zeros.
__global__ void __launch_bounds__(SORT_THREADS, BLOCKS)
    sweep_digit(const Key *from, const Offset *from_indices, Key *to, void *to_indices,
                sort_pieces tiles, u32 sweep, u32 sweeps, const Offset *histograms, Offset *words,
                u32 *tickets) {
    extern __shared__ Tile staged[];
    __shared__ u32 counters[warps][SORT_RADIX];
    __shared__ Offset shifts[SORT_RADIX]; // from a place in the tile to one in the row
    __shared__ u32 drawn;
    const u32 warp = threadIdx.x / 32, own_digit = threadIdx.x;

    // Tickets make sure that the tiles which this one waits for are running.
    if (threadIdx.x == 0) drawn = atomicAdd(&tickets[sweep], 1);
#pragma unroll
    for (u32 w = 0; w < warps; w++) counters[w][own_digit] = 0;
    __syncthreads();
    const u32 ticket = drawn, row = ticket / u32(tiles.per_row);
    const u32 earlier = ticket % u32(tiles.per_row);
    const u64 row_start = row * tiles.row_length;
    const Offset tile_start = Offset(earlier) * tile_length;
    const u32 length = min(Offset(tile_length), Offset(tiles.row_length) - tile_start);

    Items items;
    const u32 first = warp * 32 * ITEMS + threadIdx.x % 32;
    const Offset position = tile_start + first;
    from += row_start + position;
    from_indices += row_start + position;
    if (length == tile_length)
        items.load(from, from_indices, position, tile_length, sweep, counters[warp]);
    else
        items.load(from, from_indices, position, i32(length - first), sweep, counters[warp]);
    __syncthreads();

    const Progress<Offset> progress(words + u64(ticket) * SORT_RADIX + own_digit, sweep);
    u32 count = 0;
#pragma unroll
    for (u32 w = 0; w < warps; w++) count += counters[w][own_digit];
    Offset start_in_row = 0;
    if (earlier) {
        progress.publish_count(count);
    } else {
        const Offset in_row = histograms[(u64(row) * sweeps + sweep) * SORT_RADIX + own_digit];
        start_in_row = block_prefix(in_row).through - in_row;
        progress.publish_end(start_in_row + count);
    }
    const u32 start = block_prefix(count).through - count;
#pragma unroll
    for (u32 w = 0, next = start; w < warps; w++) {
        const u32 of_warp = counters[w][own_digit];
        counters[w][own_digit] = next;
        next += of_warp;
    }
    __syncthreads();

#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        const u32 alike = lanes_alike(items.digits[i / 4], i % 4);
        const u32 place = take_place(items.counter(i, counters[0]), alike);
        staged->keys[place] = items.keys[i];
        if (INDICES) staged->indices[place] = items.indices[i];
    }

    if (earlier) {
        start_in_row = progress.look_back(earlier);
        progress.publish_end(start_in_row + count);
    }
    shifts[own_digit] = start_in_row - start;
    __syncthreads();

    to = row_of<Key>(to, row_start);
    if (INDICES && !WIDE && sweep == sweeps - 1)
        write_tile(*staged, length, shifts, sweep, to, row_of<u64>(to_indices, row_start));
    else if (length == tile_length)
        write_tile(*staged, tile_length, shifts, sweep, to, row_of<Offset>(to_indices, row_start));
    else
        write_tile(*staged, length, shifts, sweep, to, row_of<Offset>(to_indices, row_start));
}
