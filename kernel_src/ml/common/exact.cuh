// The float64 keys that decide every result: the squared distance, 1 - cos, or minus the product.
// The order of their sums depends on the number of features alone, so a pair has the same key
// whichever filter found it, and whatever else is in the batch.
#pragma once

#include "ml/common/rows.cuh"

namespace hk {

template <int Metric, class Data, class Query>
__device__ double exact_key(const Row<Data> &row, const Row<Query> &query, double query_norm,
                            LaneGroup group) {
    double sum = 0, square = 0;
#pragma unroll 2
    for (u32 first = 4 * group.lane(); first < row.length; first += 4 * group.size) {
        const Vector<double, 4> x = row.quad(first), q = query.quad(first);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const double difference = x.at[i] - q.at[i];
            sum = Metric == ML_L2 ? fma(difference, difference, sum) : fma(x.at[i], q.at[i], sum);
            if (Metric == ML_COSINE) square = fma(x.at[i], x.at[i], square);
        }
    }
    sum = group.sum(sum);
    if (Metric == ML_L2) return sum;
    if (Metric == ML_DOT) return 0 - sum;
    square = group.sum(square);
    if (square < least_square) return 1;
    return fmax(0.0, fmin(2.0, 1 - sum / (sqrt(square) * query_norm)));
}

template <int Metric> __device__ double distance_of(double key) {
    return Metric == ML_L2 ? sqrt(key) : Metric == ML_DOT ? 0 - key : key;
}

} // namespace hk
