// Kernels that stop themselves.
#include <cassert>

#include "common.cuh"

__global__ void failed_assert(const int *labels, int classes, int *one_hot) {
    int i = thread_number();
    assert(labels[i] < classes); // fault: failed_assert
    one_hot[i * classes + labels[i]] = 1;
}

// The other threads wait at a barrier for the one that traps.
__global__ void trap(const float *variances, float *deviations) {
    __shared__ float roots[64];
    int t = threadIdx.x;
    if (variances[t] < 0) __trap(); // fault: trap
    roots[t] = sqrtf(variances[t]);
    __syncthreads();
    deviations[t] = roots[63 - t];
}
