// Checks that each row of probabilities adds up to 1, and that no chosen item had no chance.
#include "lib/types.cuh"
#include "ops/random/parameters.cuh"

using namespace hk;

// One weight is too small to carry a total from below `most` around 2^64, so none wraps unseen.
__global__ void check_totals(const u64 *totals, u64 count, u64 population, u64 least, u64 most,
                             const double *chosen_times, u64 chosen_count, int *fault) {
    const u64 i = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= count) return;
    if (totals[i] > most || (i % population == population - 1 && totals[i] < least))
        atomicMax(fault, RANDOM_BAD_TOTAL);
    if (i < chosen_count && chosen_times[i] == RANDOM_NEVER)
        atomicMax(fault, RANDOM_TOO_FEW_CHANCES);
}
