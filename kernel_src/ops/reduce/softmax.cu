// Softmax or its logarithm. A team holds one part of a line in registers. A line of one part is
// read once; for a longer one, a reduction has left the peak and the sum in `summaries`.
#include "ops/reduce/rules.cuh"
#include "ops/reduce/team.cuh"

#include "generated.cuh"

using namespace hk;

using Real = wide<Form::Value>;
constexpr int rounds = Form::rounds, width = Form::width;

// A NaN need not win here, since it spoils the sum.
struct Peak {
    __device__ Real identity() const { return bound<Real>(false); }
    __device__ Real combine(Real a, Real b) const { return fmax(a, b); }
};

__global__ void __launch_bounds__(SOFTMAX_MAX_THREADS)
    softmax(reduce_grid grid, const void *summaries, void *output, HK_SOURCE_PARAMETERS) {
    HK_DECLARE_SOURCE;
    const auto &source = hk_source;
    const Team team(grid.team);
    const u32 part = blockIdx.x / grid.groups;
    const u64 line = u64(blockIdx.x - part * grid.groups) * team.count + team.number;
    const i64 first = i64(part) * rounds * team.size() + team.member();
    const i64 left = line < grid.lines ? i64(u64(grid.length) / width) - first : 0;
    const int reach = max(0ll, min(left, i64(SOFTMAX_MAX_THREADS) * rounds));
    const Place<Form> own = source.step(source.line_start(line), first * width);
    const auto is_inside = [&](int round) { return int(round * team.size()) < reach; };
    const auto place_of = [&](int round) { return source.step(own, round * team.size() * width); };

    decltype(source.load<width>(own)) loaded[rounds] = {};
#pragma unroll
    for (int round = 0; round < rounds; round++)
        if (is_inside(round)) loaded[round] = source.load<width>(place_of(round));

    Real values[rounds][width], peak = Peak().identity(), sum = 0;
#pragma unroll
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < width; i++) {
            values[round][i] =
                is_inside(round) ? source.term_of(loaded[round], i) : Peak().identity();
            peak = fmax(peak, values[round][i]);
        }
    }
    complex<Real> summary = {};
    if (summaries && reach)
        summary = static_cast<const complex<Real> *>(summaries)[own[source.position]];
    peak = summaries ? summary.real : team.combine<SOFTMAX_MAX_THREADS>(Peak(), peak);

#pragma unroll
    for (int round = 0; round < rounds; round++) {
        Real of_chunk = 0;
#pragma unroll
        for (int i = 0; i < width; i++) {
            const Real shifted = values[round][i] - peak, weight = exp(shifted);
            values[round][i] = Form::is_logarithm ? shifted : weight;
            of_chunk += weight;
        }
        sum += of_chunk;
    }
    sum = summaries ? summary.imag : team.combine<SOFTMAX_MAX_THREADS>(Sum<Real>(), sum);

    const Real scale = Form::is_logarithm ? log(sum) : 1 / sum;
#pragma unroll
    for (int round = 0; round < rounds; round++) {
        if (!is_inside(round)) break;
        Form::Output results[width];
#pragma unroll
        for (int i = 0; i < width; i++)
            results[i] = convert<Form::Output>(Form::is_logarithm ? values[round][i] - scale
                                                                  : values[round][i] * scale);
        store_chunk(output, place_of(round)[source.output], results);
    }
}
