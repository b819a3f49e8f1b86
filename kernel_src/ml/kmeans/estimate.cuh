// Brackets a row's key in float32, at half the bytes of float64. docs/kmeans.md derives the slack.
#pragma once

#include "ml/kmeans/common.cuh"

namespace hk {

// Of something that rises with the key, for one row. A NaN says nothing.
struct Bracket {
    float low, high;
};

// That is the distance, or under cosine minus the product with the unit centre.
template <int Metric, class Data>
__device__ Bracket estimate_key(const Row<Data> &row, const Row<float> &centre, LaneGroup group) {
    constexpr int at_once = sizeof(Data) < 8 ? 4 : 2; // quads whose loads wait together
    float sum = 0, square = 0;
    const auto add = [&](const Vector<float, 4> &x, const Vector<float, 4> &c) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float difference = x.at[i] - c.at[i], sized = Metric == ML_L2 ? c.at[i] : x.at[i];
            sum =
                Metric == ML_L2 ? fmaf(difference, difference, sum) : fmaf(-x.at[i], c.at[i], sum);
            square = fmaf(sized, sized, square);
        }
    };
    const u32 step = 4 * group.size;
    u32 first = 4 * group.lane();
    if (row.length % 4 == 0 && row.is_aligned()) {
#pragma unroll 1
        for (; first < row.length; first += at_once * step) {
            Vector<float, 4> x[at_once] = {}, c[at_once] = {};
#pragma unroll
            for (int i = 0; i < at_once; i++) {
                if (first + i * step >= row.length) continue;
                x[i] = row.template whole_quad<float>(first + i * step);
                c[i] = centre.whole_quad<float>(first + i * step);
            }
#pragma unroll
            for (int i = 0; i < at_once; i++) add(x[i], c[i]);
        }
    }
#pragma unroll 1
    for (; first < row.length; first += step)
        add(row.template quad<float>(first), centre.quad<float>(first));

    sum = group.sum(sum);
    const float norm = sqrtf(group.sum(square)), value = Metric == ML_L2 ? sqrtf(sum) : sum;
    const float rounding = ((row.length >> (__ffs(group.size) - 1)) + 20) * 0x1p-23f;
    const float slack =
        (Metric == ML_L2 ? rounding * value + 0x1p-22f * norm : rounding * norm) + 0x1p-60f;
    return {value - slack, value + slack};
}

} // namespace hk
