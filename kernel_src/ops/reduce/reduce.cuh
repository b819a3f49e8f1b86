// One pass of a reduction. A team takes one part of a line, or of `width` neighbouring lines.
//
// Where a line has several parts, their states go to `partials`, and the next pass merges them.
// A part gives each thread a short run, and all else is added as a tree, so the error is that of a
// pairwise sum.
#pragma once

#include "ops/reduce/source.cuh"
#include "ops/reduce/team.cuh"

namespace hk {

template <int Count, class Rule, class State>
__device__ State combine_tree(const Rule &rule, const State *states) {
    if constexpr (Count == 1)
        return states[0];
    else
        return rule.combine(combine_tree<Count / 2>(rule, states),
                            combine_tree<Count / 2>(rule, states + Count / 2));
}

// A thread's running states, one for each of its lines.
template <class Form, class Rule, class Source> struct Totals {
    static constexpr int lines = Form::is_across ? Form::width : 1;
    static constexpr int chunk_length = Form::width / lines;
    using State = typename Rule::State;

    const Rule &rule;
    const Source &source;
    const Place<Form> start;
    const double parameter;
    State states[lines];
    typename Source::template Loaded<lines> anchors;

    // Takes `Loads` chunks of `Width` elements, which begin `gap` elements apart.
    template <int Loads, int Width> __device__ void take(u64 first, u32 gap) {
        constexpr int each = Width / lines;
        typename Source::template Loaded<Width> loaded[Loads];
#pragma unroll
        for (int load = 0; load < Loads; load++)
            loaded[load] = source.template load<Width>(source.step(start, first + load * gap));
#pragma unroll
        for (int line = 0; line < lines; line++) {
            State begun[Loads * each];
#pragma unroll
            for (int i = 0; i < Loads * each; i++) {
                const auto &chunk = loaded[i / each];
                auto term = source.term_of(chunk, line + i % each);
                if constexpr (Rule::is_anchored) term = term - source.term_of(anchors, line);
                begun[i] = rule.begin(term, source.position_of(chunk, line + i % each), parameter);
            }
            states[line] = rule.combine(states[line], combine_tree<Loads * each>(rule, begun));
        }
    }

    __device__ void take_part(const reduce_job &job, const Team &team, u32 part) {
        if constexpr (Rule::is_anchored) anchors = source.template load<lines>(start);
        const u64 chunks = u64(job.grid.length) / chunk_length, first = part * job.part_length;
        const u32 count = min(u64(job.part_length), chunks - first), size = team.size();
        u32 chunk = team.member();
#pragma unroll 1
        for (; chunk + (REDUCE_LOADS - 1) * size < count; chunk += REDUCE_LOADS * size)
            take<REDUCE_LOADS, Form::width>((first + chunk) * chunk_length, size * chunk_length);
#pragma unroll 1
        for (; chunk < count; chunk += size)
            take<1, Form::width>((first + chunk) * chunk_length, 0);
        if constexpr (chunk_length > 1) {
            if (part > 0) return;
#pragma unroll 1
            for (u64 i = chunks * chunk_length + team.member(); i < job.grid.length; i += size)
                take<1, 1>(i, 0);
        }
    }

    // `partials` points at this thread's first line in part 0 of the pass before.
    __device__ void merge_part(const reduce_job &job, const Team &team, u32 part,
                               const State *partials) {
        const u64 first = part * job.part_length;
        const u64 end = min(first + job.part_length, u64(job.grid.length));
#pragma unroll(lines == 1 ? 4 : 2)
        for (u64 i = first + team.member(); i < end; i += team.size()) {
#pragma unroll
            for (int line = 0; line < lines; line++)
                states[line] = rule.combine(states[line], partials[i * job.grid.lines + line]);
        }
    }
};

// Reads `merged` instead of the source, if that is given. `second` may be null.
template <class Form, class Rule, class Source>
__device__ void reduce_lines(const Rule &rule, const Source &source, const reduce_job &job,
                             const void *merged, void *partials, void *output, void *second) {
    using Own = Totals<Form, Rule, Source>;
    using State = typename Rule::State;
    static_assert(sizeof(State) <= Form::state_size);
    const Team team(job.grid.team);
    const u32 part = blockIdx.x / job.grid.groups, group = blockIdx.x - part * job.grid.groups;
    const u64 first_line = (u64(group) * team.count + team.number) * Own::lines;
    const bool is_busy = first_line < job.grid.lines;

    Own totals = {rule, source, source.line_start(first_line), job.parameter};
#pragma unroll
    for (int line = 0; line < Own::lines; line++) totals.states[line] = rule.identity();
    if (is_busy && merged)
        totals.merge_part(job, team, part, static_cast<const State *>(merged) + first_line);
    else if (is_busy && job.grid.length)
        totals.take_part(job, team, part);

#pragma unroll
    for (int line = 0; line < Own::lines; line++) {
        const State state = team.combine<REDUCE_THREADS>(rule, totals.states[line]);
        if (!is_busy || team.member() > 0) continue;
        if (partials) {
            static_cast<State *>(partials)[part * job.grid.lines + first_line + line] = state;
            continue;
        }
        using Output = typename Form::Output;
        const i64 index = totals.start[Source::output] + line * source.stride_of(Source::output);
        static_cast<Output *>(output)[index] =
            convert<Output>(rule.finish(state, job.count, job.parameter));
        if constexpr (Rule::has_second) {
            using Value = typename Form::Value;
            if (second) static_cast<Value *>(second)[index] = convert<Value>(rule.second(state));
        }
    }
}

} // namespace hk
