// Small pieces that several k-NN kernels use.
#pragma once

#include "lib/rows.cuh"
#include "ml/knn/layout.cuh"

namespace hk {

// Under the cosine metric, a row with a smaller squared norm counts as zero: float64 would lose
// digits of it to underflow.
constexpr double least_square = 1e-290;

// False for NaN, infinity, and values whose squared differences could overflow.
__device__ inline bool is_usable(double value) { return fabs(value) <= 1e150; }
__device__ inline bool is_usable(float value) { return fabsf(value) <= 0x1.fffffep127f; }

// Keeps the lowest bad row.
__device__ inline void report_bad(u32 *complement, u32 row) { atomicMax(complement, ~row); }

__device__ inline bool is_tensor_filter(int filter) { return filter <= KNN_FILTER_BYTE; }

// The last run can be partial, so the result may be past the last row.
__device__ inline u32 row_at(const knn_order &order, u32 position) {
    const u64 product = u64(position >> order.run_shift) * order.stride;
    u32 run = product - __umul64hi(product, order.reciprocal) * order.runs;
    if (run >= order.runs) run -= order.runs;
    return run << order.run_shift | (position & ((1u << order.run_shift) - 1));
}

// The row of the query array that is number `slot` in this round.
__device__ inline u32 query_row(const knn_round &round, const u32 *picked, u32 slot) {
    return picked ? picked[round.first_query + slot] : round.first_query + slot;
}

// A higher score never has a lower rank.
__device__ inline u32 rank_of(double score) {
    const u32 leading = score == 0 ? 0 : __double2hiint(score);
    return leading >> 31 ? ~leading : leading | 0x80000000;
}

// The power of two that brings `magnitude` to between 2^exponent and twice that.
__device__ inline double scale_to(int exponent, double magnitude) {
    const int present = (__double2hiint(magnitude) >> 20) - 1023;
    const int shift = magnitude > 0 ? max(-500, min(500, exponent - present)) : 0;
    return __hiloint2double((shift + 1023) << 20, 0);
}

// Leaves float16 room for rows 2,000 times as far out as the sample's, and 19 binades below.
__device__ inline double frame_scale(const knn_frame &frame) { return scale_to(4, frame.spread); }

template <class T> __device__ double squared_norm(const Row<T> &row, LaneGroup group) {
    double square = 0;
    for (u32 first = 4 * group.lane(); first < row.length; first += 4 * group.size)
        for (double value : row.quad(first).at) square = fma(value, value, square);
    return group.sum(square);
}

// What makes a row a unit vector; 0 for a zero row.
__device__ inline double unit_factor(double square) {
    return square >= least_square ? 1 / sqrt(square) : 0;
}

} // namespace hk
