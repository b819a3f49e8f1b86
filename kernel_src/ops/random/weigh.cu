// Turns probabilities into integers, whose running totals are exact.
//
// For a choice without replacement it also gives each item an exponential waiting time, with its
// probability as the rate. The order of arrival is that of drawing the items one by one.
#include "ops/random/continuous.cuh"
#include "ops/random/parameters.cuh"

using namespace hk;
using namespace hk::portable;

// `times` may be null.
__global__ void weigh(u64 *weights, double *times, const double *probabilities, u64 count,
                      Call call, int *fault) {
    const u64 i = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const Double p = probabilities[i];
    const bool is_valid = 0 <= p && p < 2;
    if (!is_valid) atomicMax(fault, RANDOM_BAD_PROBABILITY);
    weights[i] = is_valid ? __double2ull_rn((p * RANDOM_CERTAINTY).value) : 0;
    if (!times) return;
    const Double time = standard_exponential(call.words<u64>(i).at[0]) / p;
    times[i] = 0 < p ? fmin(time.value, RANDOM_NEVER / 2) : RANDOM_NEVER;
}
