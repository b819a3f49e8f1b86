// The proof that the filters lose no neighbour. Given the key of a query's k-th best row so far,
// these give a score that every row as good as it must reach, whatever the filter's rounding did.
// docs/knn.md derives them.
#pragma once

#include "ml/common/allowances.cuh"
#include "ml/knn/common.cuh"

namespace hk {

// Covers the rounding of the bounds' own arithmetic.
constexpr double margin = 1 + 0x1p-30;

// Scores are x . q - |x|^2 / 2 on the packed rows, which is (|q|^2 - |x - q|^2) / 2.
__device__ inline double distance_threshold(const ml_problem &problem, const ml_frame &frame,
                                            const knn_query &query, double key) {
    const bool is_exact = problem.filter == ML_FILTER_BYTE;
    const double key_error = rounding_allowance<double>(problem.features);
    const double allowance = accumulation_allowance(problem.features);
    // Between unit vectors, |x - q|^2 is 2 (1 - cos).
    const double squared = problem.metric == ML_COSINE ? 2 * (key + 4 * key_error)
                                                       : key * (1 + key_error) + key_underflow;
    const double radius = sqrt(squared) * frame_scale(frame) * margin;
    const double query_norm = sqrt(query.packed_square) * (1 + allowance);

    // A row within the radius is near the query, which limits its norm and so its rounding error.
    // Far outliers therefore loosen no other query's bound.
    const double row_norm = query_norm + query.packed_error + radius;
    const double row_error = fmin(
        double(frame.max_error), 0x1.01p-11 * row_norm + least_half * sqrt(1.0 * problem.features));
    const double reach = (radius + query.packed_error + row_error) * margin;

    const double norms = fmin(double(frame.max_norm), query_norm + reach) + query_norm;
    const double sum_error = is_exact ? 1 : allowance * norms * norms / 2;
    return (query.packed_square - reach * reach) / 2 - sum_error;
}

// Scores are (x - centre) . q on the packed rows. The errors follow from Cauchy-Schwarz.
__device__ inline double product_threshold(const ml_problem &problem, const ml_frame &frame,
                                           const knn_query &query, double key) {
    const double scale = frame_scale(frame);
    const double allowance = accumulation_allowance(problem.features);
    const double magnitude = 2 * query.offset_magnitude + fabs(key) +
                             query.norm * (frame.max_norm + frame.max_error) / scale;
    const double key_error = rounding_allowance<double>(problem.features) * magnitude;
    const double product = (-key - query.offset - key_error - key_underflow) * query.scale * scale;

    const double query_norm = sqrt(query.packed_square) * (1 + allowance);
    const double error = frame.max_error * (query_norm + query.packed_error) +
                         frame.max_norm * (query.packed_error + allowance * query_norm);
    return product - error * margin;
}

// The direct cosine filter passes every row whose squared norm is outside this range.
template <class Real> constexpr Real least_direct_square = is_same<Real, float> ? 1e-30 : 1e-280;
template <class Real> constexpr Real most_direct_square = is_same<Real, float> ? 1e30 : 1e307;

// Scores are minus the key under l2 and l1, x . q / |x|, or x . q plus its own allowance.
template <class Real>
__device__ double direct_threshold(const ml_problem &problem, const knn_query &query, double key) {
    const double allowance = rounding_allowance<Real>(problem.features);
    const double underflow = problem.features * (is_same<Real, float> ? 0x1p-147 : 0x1p-1071);
    if (sums_differences(problem.metric)) return -(key * (1 + allowance) + underflow);
    if (problem.metric == ML_DOT) return -key - underflow * (1 + query.norm);
    return (1 - key - allowance) * query.norm - underflow / sqrt(double(least_direct_square<Real>));
}

// `frame` is null for the direct filters.
__device__ inline double threshold_for(const ml_problem &problem, const ml_frame *frame,
                                       const knn_query &query, double key) {
    if (problem.filter == ML_FILTER_FLOAT) return direct_threshold<float>(problem, query, key);
    if (problem.filter == ML_FILTER_DOUBLE) return direct_threshold<double>(problem, query, key);
    if (problem.metric == ML_DOT) return product_threshold(problem, *frame, query, key);
    return distance_threshold(problem, *frame, query, key);
}

} // namespace hk
