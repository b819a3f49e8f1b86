// Stray accesses in shared memory, and in kernels that go on to a barrier.
#include "common.cuh"

constexpr int BLOCK = 64;

__global__ void reversed_tile(const int *x, int *reversed) {
    __shared__ int tile[BLOCK];
    int t = threadIdx.x;
    tile[t] = x[t];
    __syncthreads();
    reversed[t] = tile[BUG ? BLOCK - t : BLOCK - 1 - t]; // fault: reversed_tile
}

__global__ void missing_halo(const float *x, float *sums) {
    __shared__ float window[BLOCK];
    int t = threadIdx.x;
    window[t] = x[t];
    __syncthreads();
    float left = BUG || t > 0 ? window[t - 1] : 0; // fault: missing_halo
    sums[t] = left + window[t];
}

// Whichever way the compiler orders the arrays, the stray writes land in one of the others.
__global__ void shared_neighbor(int *sums) {
    __shared__ int before[BLOCK], flags[BLOCK / 2], after[BLOCK];
    int t = threadIdx.x;
    before[t] = t;
    after[t] = 100 * t;
    __syncthreads();
    if (BUG || t < BLOCK / 2) flags[t] = t % 2; // fault: shared_neighbor
    __syncthreads();
    sums[t] = before[t] + flags[t / 2] + after[t];
}

__global__ void dynamic_size(const float *x, float *rotated) {
    extern __shared__ float staged[];
    int t = threadIdx.x;
    staged[t] = x[t]; // fault: dynamic_size
    __syncthreads();
    rotated[t] = staged[(t + 1) % blockDim.x];
}

__global__ void signed_byte_bins(const signed char *text, unsigned *counts) {
    __shared__ unsigned bins[256];
    int t = threadIdx.x;
    bins[t] = 0;
    __syncthreads();
    int bin = BUG ? text[t] : (unsigned char)text[t];
    atomicAdd(&bins[bin], 1); // fault: signed_byte_bins
    __syncthreads();
    counts[t] = bins[t];
}

// The threads that fault must still come to the barriers.
__global__ void before_barrier(const float *x, int n, float *sums) {
    __shared__ float partial[BLOCK];
    int t = threadIdx.x, i = thread_number();
    partial[t] = BUG || i < n ? x[i] : 0; // fault: before_barrier
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}
