// What the solver's two kernels share. Its vectors are float64.
#pragma once

#include "lib/types.cuh"
#include "ml/logistic/layout.cuh"

namespace hk {

__device__ inline bool is_intercept(const logistic_search &search, u32 index) {
    return index % search.width == search.width - 1;
}

// The least subgradient of the objective, from the gradient of its smooth part.
__device__ inline double pseudo_gradient(double value, double gradient, double l1) {
    if (value != 0) return gradient + copysign(l1, value);
    return fabs(gradient) <= l1 ? 0 : gradient - copysign(l1, gradient);
}

// The slot of the pair that is `age` steps older than the trial's; and from a slot, its age.
__device__ inline u32 slot_of(const logistic_search &search, u32 age) {
    return (search.trial_slot + LOGISTIC_SLOTS - age) % LOGISTIC_SLOTS;
}

// The history is slots x 2 x parameters: s, then y.
__device__ inline u64 s_of(const logistic_search &search, u32 slot) {
    return u64(2 * slot) * search.parameters;
}

} // namespace hk
