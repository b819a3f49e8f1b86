// The float64 keys that decide every result: the squared distance, the Manhattan distance, 1 - cos,
// or minus the product. The order of their sums depends on the number of features alone, so a pair
// has the same key whichever filter found it, and whatever else is in the batch.
#pragma once

#include "ml/common/rows.cuh"

namespace hk {

template <int Metric, class Data, class Query>
__device__ double exact_key(const Row<Data> &row, const Row<Query> &query, double query_norm,
                            LaneGroup group) {
    double sum = 0, square = 0;
    const auto add = [&](const Vector<double, 4> &x, const Vector<double, 4> &q) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const double difference = x.at[i] - q.at[i];
            sum = Metric == ML_L2   ? fma(difference, difference, sum)
                  : Metric == ML_L1 ? sum + fabs(difference)
                                    : fma(x.at[i], q.at[i], sum);
            if (Metric == ML_COSINE) square = fma(x.at[i], x.at[i], square);
        }
    };
    const u32 step = 4 * group.size;
    u32 first = 4 * group.lane();
    // With no branch between them, four loads wait for memory together.
    if (row.is_aligned() && query.is_aligned()) {
#pragma unroll 1
        for (; first + step + 4 <= row.length; first += 2 * step) {
            const auto x = row.whole_quad(first), next_x = row.whole_quad(first + step);
            const auto q = query.whole_quad(first), next_q = query.whole_quad(first + step);
            add(x, q);
            add(next_x, next_q);
        }
    }
#pragma unroll 1
    for (; first < row.length; first += step) add(row.quad(first), query.quad(first));
    sum = group.sum(sum);
    if (sums_differences(Metric)) return sum;
    if (Metric == ML_DOT) return 0 - sum;
    square = group.sum(square);
    if (square < least_square) return 1;
    return fmax(0.0, fmin(2.0, 1 - sum / (sqrt(square) * query_norm)));
}

template <int Metric> __device__ double distance_of(double key) {
    return Metric == ML_L2 ? sqrt(key) : Metric == ML_DOT ? 0 - key : key;
}

} // namespace hk
