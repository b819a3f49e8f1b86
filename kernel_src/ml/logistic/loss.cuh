// A row's loss and its derivatives by the scores, the residuals. No score overflows them, and they
// keep their relative accuracy when the row's own class is almost certain.
#pragma once

#include "lib/rows.cuh"
#include "ml/logistic/layout.cuh"

namespace hk {

template <class Real> __device__ Real sigmoid(Real score) {
    const Real small = exp(-fabs(score));
    return (score >= 0 ? 1 : small) / (1 + small);
}

template <class Real> __device__ Real log_sigmoid(Real score) {
    return (score >= 0 ? 0 : score) - log1p(exp(-fabs(score)));
}

// Of two classes. Turns `score` into the residual, and returns the loss.
template <class Real> __device__ Real binary_loss(Real &score, int label, Real weight) {
    const Real margin = label ? score : -score;
    score = (label ? -weight : weight) * sigmoid(-margin);
    return -weight * log_sigmoid(margin);
}

// Of more classes. A class's term is exp(score - top).
template <class Real> struct Softmax {
    Real top;
    Real own_score; // of the row's class
    Real own_term;
    Real other_terms;

    __device__ Real loss() const { return log1p(other_terms + (own_term - 1)) + (top - own_score); }
    __device__ Real total() const { return other_terms + own_term; }

    // Times the total.
    __device__ Real residual(Real term, bool is_own) const { return is_own ? -other_terms : term; }
};

// A row's largest score, and the first class that has it.
template <class Real> struct Leader {
    Real score;
    u32 label;
};

// These two read a row of scores with a group of lanes. The whole warp calls them.
template <class Real>
__device__ Leader<Real> leader_of(const Real *scores, u32 classes, LaneGroup group) {
    Leader<Real> best = {scores[0], 0};
    for (u32 k = group.lane(); k < classes; k += group.size)
        if (scores[k] > best.score) best = {scores[k], k};
    for (u32 distance = group.size / 2; distance; distance /= 2) {
        const Leader<Real> other = {__shfl_xor_sync(all_lanes, best.score, distance),
                                    __shfl_xor_sync(all_lanes, best.label, distance)};
        if (other.score > best.score || (other.score == best.score && other.label < best.label))
            best = other;
    }
    return best;
}

template <class Real>
__device__ Softmax<Real> softmax_of(const Real *scores, u32 classes, Real top, u32 label,
                                    LaneGroup group) {
    const Real own = scores[label];
    Real others = 0;
    for (u32 k = group.lane(); k < classes; k += group.size)
        others += k == label ? 0 : exp(scores[k] - top);
    return {top, own, exp(own - top), group.sum(others)};
}

} // namespace hk
