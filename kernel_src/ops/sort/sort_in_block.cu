// A block sorts one row by radix, back and forth between two copies in shared memory.
#include "ops/sort/order.cuh"
#include "ops/sort/ranking.cuh"

using namespace hk;

using Counters = u32[SORT_RADIX];

// Turns each warp's count of each digit into the place of its first such key.
__device__ void counts_to_places(Counters *counters) {
    const u32 warps = blockDim.x / 32;
    u32 passed = 0;
    for (u32 first = 0; first < SORT_RADIX; first += blockDim.x) {
        const u32 digit = first + threadIdx.x, holders = digit < SORT_RADIX ? warps : 0;
        u32 count = 0;
        for (u32 warp = 0; warp < holders; warp++) count += counters[warp][digit];
        const Prefix<u32> prefix = block_prefix(count);
        u32 next = passed + prefix.through - count;
        for (u32 warp = 0; warp < holders; warp++) {
            const u32 of_warp = counters[warp][digit];
            counters[warp][digit] = next;
            next += of_warp;
        }
        passed += prefix.total;
    }
}

// The same for a block of one warp, whose row is too short to pay for eight scans.
__device__ void counts_to_places_in_warp(Counters *counters) {
    auto *own = reinterpret_cast<Vector<u32, SORT_RADIX / 32> *>(counters) + threadIdx.x;
    auto counts = *own;
    u32 sum = 0;
    for (const u32 count : counts.at) sum += count;
    u32 next = warp_prefix(sum).through - sum;
    for (u32 &count : counts.at) {
        next += count;
        count = next - count;
    }
    *own = counts;
}

// `indices` may be null. Shared memory has the counters, then two rows of keys, then two rows
// of positions if they are wanted.
__global__ void __launch_bounds__(1024) sort_in_block(const Key *rows, u32 length, u32 digits,
                                                      bool descending, Key *values, i64 *indices) {
    extern __shared__ uint4 memory[];
    Counters *counters = reinterpret_cast<Counters *>(memory);
    Key *keys = reinterpret_cast<Key *>(counters + blockDim.x / 32);
    u16 *positions = reinterpret_cast<u16 *>(keys + 2 * length);
    const u64 row_start = u64(blockIdx.x) * length;
#pragma unroll 4
    for (u32 i = threadIdx.x; i < length; i += blockDim.x) keys[i] = rows[row_start + i];

    const Order order(descending);
    const u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const u32 stretch = (length + blockDim.x - 1) / blockDim.x * 32;
    const u32 begin = warp * stretch, end = min(begin + stretch, length);
    u32 from = 0, to = length;
    for (u32 pass = 0; pass < digits; pass++) {
        for (u32 digit = lane; digit < SORT_RADIX; digit += 32) counters[warp][digit] = 0;
        __syncthreads();
        for (u32 i = begin + lane; i < end; i += 32)
            atomicAdd(&counters[warp][digit_of(order(keys[from + i]), pass)], 1);
        __syncthreads();
        if (blockDim.x == 32)
            counts_to_places_in_warp(counters);
        else
            counts_to_places(counters);
        __syncthreads();

        // Lanes past the row's end repeat its last key, and come after it.
        for (u32 done = 0; done < stretch; done += 32) {
            const u32 i = min(begin + done + lane, length - 1);
            const Key key = keys[from + i];
            const u32 digit = digit_of(order(key), pass);
            const u32 place = take_place(&counters[warp][digit], lanes_alike(digit, 0));
            if (begin + done + lane >= length) continue;
            keys[to + place] = key;
            if (indices) positions[to + place] = pass ? positions[from + i] : i;
        }
        from = to;
        to = length - to;
    }
    __syncthreads();

    for (u32 i = threadIdx.x; i < length; i += blockDim.x) {
        values[row_start + i] = keys[from + i];
        if (indices) indices[row_start + i] = positions[from + i];
    }
}
