// How a tile of a scan learns the total of the tiles before it, in an order that timing cannot
// change.
//
// The totals form a tree. Level 0 has one for each tile, and each level above has one for each
// full run of `radix` entries below. Digit d of a tile's number, in that radix, says that d entries
// of that level come before it. The last tile of a run publishes the run's total, which needs the
// lower levels only: so no chain of waits is longer than the tree is high. A tile waits for
// earlier tickets alone, and their blocks are already running.
#pragma once

#include "ops/reduce/team.cuh"

namespace hk {

// Each word of an entry lies beside its own flag in one atomic 64-bit cell, so no fence is needed.
template <class Rule> struct LookBack {
    using State = typename Rule::State;
    static constexpr int words = Words<State>::count;

    const Rule &rule;
    const Team &team;
    const scan_job &job;
    volatile u64 *cells; // zeroed before the launch
    u64 line;
    u32 tile;

    __device__ u32 number_at(u32 level) const { return u64(tile) >> level * job.radix_bits; }
    __device__ u32 last_digit() const { return (1u << job.radix_bits) - 1; }

    // Where this line's first entry of a level begins.
    __device__ volatile u64 *entries_of(u32 level) const {
        u64 below = 0;
#pragma unroll 1
        for (u32 i = 0; i < level; i++) below += job.grid.parts >> i * job.radix_bits;
        return cells + (below * job.grid.lines + line) * words;
    }

    __device__ void publish(u32 level, State total) const {
        if (team.lane > 0 || line >= job.grid.lines) return;
        volatile u64 *entry = entries_of(level) + number_at(level) * job.grid.lines * words;
        const Words<State> split(total);
#pragma unroll
        for (int i = 0; i < words; i++) entry[i] = 1ull << 32 | split.at[i];
    }

    __device__ static State await(const volatile u64 *entry) {
        Words<State> split;
        for (bool is_whole = false; !is_whole;) {
            is_whole = true;
#pragma unroll
            for (int i = 0; i < words; i++) {
                const u64 cell = entry[i];
                is_whole &= cell >> 32 != 0;
                split.at[i] = u32(cell);
            }
        }
        return split.value();
    }

    // The total of the entries before the tile's own, in its run at that level, for the first lane.
    __device__ State before(u32 level) const {
        const u32 number = number_at(level), first = number & ~last_digit();
        const u32 each = (last_digit() + 1) >> job.grid.team.lane_bits;
        const u32 own = first + team.lane * each;
        const u32 end = line < job.grid.lines ? min(own + each, number) : 0;
        const volatile u64 *entries = entries_of(level);
        State total = rule.identity();
#pragma unroll 1
        for (u32 i = own; i < end; i++)
            total = rule.combine(total, await(entries + i * job.grid.lines * words));
        return team.combine_lanes(rule, total);
    }

    // The team is the whole block. Its first warp climbs for as long as it has totals to publish,
    // while the others take a level each.
    __device__ State prefix(State tile_total) const {
        __shared__ Slots<State, SCAN_MAX_SLOTS> of_level;
        bool publishes = team.warp == 0;
#pragma unroll 1
        for (u32 level = team.warp; level < job.levels;) {
            if (publishes) publish(level, tile_total);
            const State total = before(level);
            if (team.lane == 0 && (team.warp > 0 || level == 0))
                of_level[level * team.seats + team.seat] = total;
            if (publishes && (number_at(level) & last_digit()) != last_digit()) break;
            tile_total = rule.combine(total, tile_total);
            level += publishes ? 1 : team.warps - 1;
        }
        __syncthreads();
        State total = rule.identity();
#pragma unroll 1
        for (u32 level = 0; level < job.levels; level++)
            total = rule.combine(of_level[level * team.seats + team.seat], total);
        return total;
    }
};

} // namespace hk
