#include "stencil.cuh"

__global__ void diffuse(const float *before, float *after, float rate, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) after[i] = before[i] + rate * curvature(before, i, count);
}
