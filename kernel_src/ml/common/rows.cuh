// Checking, ordering and scaling the rows of a matrix.
#pragma once

#include "lib/rows.cuh"
#include "ml/common/layout.cuh"

namespace hk {

// Under the cosine metric, a row with a smaller squared norm counts as zero: float64 would lose
// digits of it to underflow.
constexpr double least_square = 1e-290;

// Whether the metric sums over differences of features, and not over their products.
__device__ constexpr bool sums_differences(int metric) {
    return metric == ML_L2 || metric == ML_L1;
}

// False for NaN, infinity, and values whose squared differences could overflow.
__device__ inline bool is_usable(double value) { return fabs(value) <= 1e150; }
__device__ inline bool is_usable(float value) { return fabsf(value) <= 0x1.fffffep127f; }

// Keeps the lowest bad row.
__device__ inline void report_bad(u32 *complement, u32 row) { atomicMax(complement, ~row); }

// The last run can be partial, so the result may be past the last row.
__device__ inline u32 row_at(const ml_order &order, u32 position) {
    const u64 product = u64(position >> order.run_shift) * order.stride;
    u32 run = product - __umul64hi(product, order.reciprocal) * order.runs;
    if (run >= order.runs) run -= order.runs;
    return run << order.run_shift | (position & ((1u << order.run_shift) - 1));
}

// The row some whole runs later in the order than `row`. `hop` is the row at that many positions.
__device__ inline u32 row_after(const ml_order &order, u32 row, u32 hop) {
    const u32 sum = row + hop; // both are below 2^31
    return min(sum, sum - (order.runs << order.run_shift));
}

// The power of two that brings `magnitude` to between 2^exponent and twice that.
__device__ inline double scale_to(int exponent, double magnitude) {
    const int present = (__double2hiint(magnitude) >> 20) - 1023;
    const int shift = magnitude > 0 ? max(-500, min(500, exponent - present)) : 0;
    return __hiloint2double((shift + 1023) << 20, 0);
}

// Leaves float16 room for rows 2,000 times as far out as the sample's, and 19 binades below.
// Outliers get only so much of that room, so that the bulk keeps its digits.
__device__ inline double frame_scale(const ml_frame &frame) {
    return scale_to(4, frame.bulk_spread > 0 ? fmin(frame.spread, 16 * frame.bulk_spread)
                                             : frame.spread);
}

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

// Calls `visit(index, is_real)` for each index below `count`, with a group of lanes each. To keep
// warps whole, some calls are for an index past the end.
template <class Visit> __device__ void for_each_row(u32 count, u32 lanes, Visit visit) {
    const u32 step = gridDim.x * blockDim.x / lanes;
    const u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
    for (u32 first = thread / 32 * 32 / lanes; first < count; first += step) {
        const u32 index = first + thread % 32 / lanes;
        visit(index, index < count);
    }
}

// The whole warp calls this. Positive floats are ordered as their bits are.
__device__ inline void raise_to(float *maximum, float value) {
    for (int distance = 16; distance; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(all_lanes, value, distance));
    if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<u32 *>(maximum), __float_as_uint(value));
}

} // namespace hk
