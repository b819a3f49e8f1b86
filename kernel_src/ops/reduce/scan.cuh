// A scan in one read and one write. A team takes one tile of a line: each warp a run of `rounds`
// rows of chunks, one chunk of a row to a lane. Earlier terms are always on the left.
#pragma once

#include "ops/reduce/look_back.cuh"
#include "ops/reduce/source.cuh"

namespace hk {

// The blocks that a multiprocessor should hold: some must load while others look back.
template <class Form>
constexpr int scan_residents = Form::state_size <= 4   ? 4
                               : Form::state_size <= 8 ? 3
                                                       : 2;

// Leaves in `states` the scan of the warp's run, and returns its total.
template <bool Exclusive, class Rule, class State, int Rounds, int Width>
__device__ State scan_in_warp(const Rule &rule, const Team &team, State (&states)[Rounds][Width]) {
    State through[Rounds];
#pragma unroll
    for (int round = 0; round < Rounds; round++) {
#pragma unroll
        for (int i = 1; i < Width; i++)
            states[round][i] = rule.combine(states[round][i - 1], states[round][i]);
        through[round] = states[round][Width - 1];
    }
#pragma unroll 1
    for (u32 distance = 1; distance < team.lanes; distance *= 2) {
#pragma unroll
        for (int round = 0; round < Rounds; round++) {
            const State earlier = team.from_earlier_lane(through[round], distance);
            if (team.lane >= distance) through[round] = rule.combine(earlier, through[round]);
        }
    }
    State total = rule.identity();
#pragma unroll
    for (int round = 0; round < Rounds; round++) {
        const State earlier = team.from_earlier_lane(through[round], 1);
        const State before = team.lane ? rule.combine(total, earlier) : total;
#pragma unroll
        for (int i = Width - 1; i >= Exclusive; i--)
            states[round][i] = rule.combine(before, states[round][i - Exclusive]);
        if constexpr (Exclusive) states[round][0] = before;
        total = rule.combine(total, team.from_last_lane(through[round]));
    }
    return total;
}

// The elements after the last whole chunk, and the total that may end an exclusive scan.
template <class Form, class Rule, class Source, class State>
__device__ void scan_end(const Rule &rule, const Source &source, const scan_job &job,
                         const Place<Form> &start, State before, void *output) {
    using Output = typename Form::Output;
#pragma unroll 1
    for (u64 i = u64(job.grid.length) / Form::width * Form::width; i < job.output_length; i++) {
        const Place<Form> place = source.step(start, i);
        State through = before;
        if (i < job.grid.length) {
            const auto term = source.term_of(source.template load<1>(place), 0);
            through = rule.combine(before, rule.begin(term, 0, 0));
        }
        static_cast<Output *>(output)[place[Source::output]] =
            convert<Output>(rule.finish(Form::is_exclusive ? before : through, job.grid.length, 0));
        before = through;
    }
}

// `cells` is the ticket counter and then the look-back's entries, or null if lines have one tile.
template <class Form, class Rule, class Source>
__device__ void scan_lines(const Rule &rule, const Source &source, const scan_job &job, u64 *cells,
                           void *output) {
    using State = typename Rule::State;
    using Output = typename Form::Output;
    constexpr int rounds = Form::rounds, width = Form::width;
    static_assert(sizeof(State) <= Form::state_size);
    __shared__ u32 ticket;
    __shared__ Slots<State, SCAN_THREADS> of_warp;

    if (threadIdx.x == 0) ticket = cells ? u32(atomicAdd(cells, 1ull)) : blockIdx.x;
    __syncthreads();
    const Team team(job.grid.team);
    const u32 tile = ticket / job.grid.groups;
    const u64 line = u64(ticket - tile * job.grid.groups) * team.count + team.number;
    const Place<Form> start = source.line_start(line);
    const i64 first = (i64(tile) * team.warps + team.warp) * rounds * team.lanes + team.lane;
    const i64 left = line < job.grid.lines ? i64(u64(job.grid.length) / width) - first : 0;
    const int reach = max(0ll, min(left, 32ll * rounds)); // in chunks, from this thread's first
    const Place<Form> own = source.step(start, first * width);
    const auto is_inside = [&](int round) { return int(round * team.lanes) < reach; };
    const auto place_of = [&](int round) { return source.step(own, round * team.lanes * width); };

    typename Source::template Loaded<width> loaded[rounds] = {};
#pragma unroll
    for (int round = 0; round < rounds; round++)
        if (is_inside(round)) loaded[round] = source.template load<width>(place_of(round));
    State states[rounds][width];
#pragma unroll
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < width; i++)
            states[round][i] = is_inside(round) ? rule.begin(source.term_of(loaded[round], i), 0, 0)
                                                : rule.identity();
    }

    const State warp_total = scan_in_warp<Form::is_exclusive>(rule, team, states);
    if (team.lane == 0) of_warp[team.slot_of(team.warp)] = warp_total;
    __syncthreads();
    State before = rule.identity(), total = before;
#pragma unroll 1
    for (u32 warp = 0; warp < team.warps; warp++) {
        if (warp == team.warp) before = total;
        total = rule.combine(total, of_warp[team.slot_of(warp)]);
    }
    if (cells) {
        const State prefix = LookBack<Rule>{rule, team, job, cells + 1, line, tile}.prefix(total);
        before = rule.combine(prefix, before);
        total = rule.combine(prefix, total);
    }

#pragma unroll
    for (int round = 0; round < rounds; round++) {
        if (!is_inside(round)) break;
        Output results[width];
#pragma unroll
        for (int i = 0; i < width; i++)
            results[i] = convert<Output>(
                rule.finish(rule.combine(before, states[round][i]), job.grid.length, 0));
        store_chunk(output, place_of(round)[Source::output], results);
    }
    if (tile == job.grid.parts - 1 && team.member() == 0 && line < job.grid.lines)
        scan_end<Form>(rule, source, job, start, total, output);
}

} // namespace hk
