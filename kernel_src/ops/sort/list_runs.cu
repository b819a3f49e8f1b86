// Describes each run of equal elements in a sorted row. A first launch counts the runs that start
// in each tile; a second, given the running totals of those, writes the outputs that are not null.
//
// With SLICES the elements are slices of `width` keys, which stay where they are: `order` sorts
// them.
#include "lib/block.cuh"
#include "ops/sort/runs.cuh"

using namespace hk;

constexpr u32 steps = SORT_RUN_TILE / SORT_THREADS;

__global__ void __launch_bounds__(SORT_THREADS)
    list_runs(const Key *keys, const i64 *order, u64 length, u64 width, bool equal_nan,
              i64 *tile_counts, const i64 *tile_starts, Key *values, i64 *first_indices,
              i64 *inverse, i64 *counts) {
    const auto are_equal = [&](u64 a, u64 b) {
        if (SLICES)
            return first_difference(keys + order[a] * width, keys + order[b] * width, width,
                                    true) == width;
        if (is_nan(keys[a])) return equal_nan && is_nan(keys[b]);
        return ordinal_of(keys[a]) == ordinal_of(keys[b]);
    };
    const u32 lane = threadIdx.x % 32;
    const u64 first = u64(blockIdx.x) * SORT_RUN_TILE + (threadIdx.x - lane) * steps + lane;
    u32 starts_run = 0; // a bit for each step
#pragma unroll
    for (u32 step = 0; step < steps; step++) {
        const u64 at = first + 32 * step;
        starts_run |= u32(at < length && (at == 0 || !are_equal(at, at - 1))) << step;
    }
    const Prefix<u32> prefix = block_prefix<u32>(__popc(starts_run));
    if (tile_counts) {
        if (threadIdx.x == 0) tile_counts[blockIdx.x] = prefix.total;
        return;
    }

    u64 earlier =
        tile_starts[blockIdx.x] + __shfl_sync(all_lanes, prefix.through - __popc(starts_run), 0);
#pragma unroll 1
    for (u32 step = 0; step < steps; step++) {
        const u64 at = first + 32 * step;
        const u32 starters = __ballot_sync(all_lanes, starts_run >> step & 1);
        const u64 run = earlier + __popc(starters << (31 - lane)) - 1;
        earlier += __popc(starters);
        if (inverse && at < length) inverse[order[at]] = run;
        if (!(starters >> lane & 1)) continue;
        if (values) values[run] = keys[at];
        if (first_indices) first_indices[run] = order[at];
        if (counts)
            counts[run] = run_length(length - at, [&](u64 i) { return are_equal(at, at + i); });
    }
}
