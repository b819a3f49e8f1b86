// A trial's gain is how much of the judges' cost it would save as a seed. Judges are drawn by
// their cost, so each adds the share of its own that it would lose. Gains only rank trials, so the
// packed rows are exact enough.
#pragma once

#include "ml/kmeans/common.cuh"

namespace hk {

// One over a judge's squared distance to its nearest seed, in packed units.
__device__ inline float inverse_cost(const ml_problem &problem, double scale, double key) {
    return __frcp_rn(
        fmaxf(float(key * scale * scale) * (problem.metric == ML_COSINE ? 2 : 1), 1e-30f));
}

// What a trial saves on its own row is known exactly, so it is no judge of itself.
__device__ inline float share_saved(float square, float inverse_cost, bool is_same_row) {
    return is_same_row ? 0 : __saturatef(fmaf(-square, inverse_cost, 1));
}

__device__ inline void add_gain(u32 *total, float gain) {
    atomicAdd(total, __float2uint_rn(gain * KMEANS_GAIN_UNIT));
}

} // namespace hk
