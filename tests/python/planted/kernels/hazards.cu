// Bugs with no stray address, which only the CPU device finds.
#include "common.cuh"

constexpr int BLOCK = 64;

__global__ void read_after_write(const int *x, int *reversed) {
    __shared__ int tile[BLOCK];
    int t = threadIdx.x;
    tile[t] = 0;
    __syncthreads();
    tile[t] = x[t]; // other: read_after_write
    if (!BUG) __syncthreads();
    reversed[t] = tile[BLOCK - 1 - t]; // fault: read_after_write
}

// The next tile is written while other warps still read this one.
__global__ void write_after_read(const int *x, int tiles, int *sums) {
    __shared__ int tile[BLOCK];
    int t = threadIdx.x, sum = 0;
#pragma unroll 1
    for (int i = 0; i < tiles; i++) {
        tile[t] = x[i * BLOCK + t]; // fault: write_after_read
        __syncthreads();
        sum += tile[BLOCK - 1 - t]; // other: write_after_read
        if (!BUG) __syncthreads();
    }
    sums[t] = sum;
}

// The first lane of each warp adds to one total.
__global__ void plain_increment(const int *x, int *sum) {
    __shared__ int total;
    int t = threadIdx.x;
    if (t == 0) total = 0;
    __syncthreads();
#if BUG
    if (t % 32 == 0) total += x[t / 32]; // fault: plain_increment
#else
    if (t % 32 == 0) atomicAdd(&total, x[t / 32]);
#endif
    __syncthreads();
    if (t == 0) *sum = total;
}

__global__ void unset_shared(const int *x, int n, int *reversed) {
    __shared__ int values[BLOCK];
    int t = threadIdx.x;
    if (!BUG || t < n) values[t] = t < n ? x[t] : 0;
    __syncthreads();
    reversed[t] = values[BLOCK - 1 - t]; // fault: unset_shared
}

__global__ void unset_output(const float *x, float *totals) {
    int t = threadIdx.x;
    float earlier = BUG ? totals[t] : 0; // fault: unset_output
    totals[t] = earlier + x[t];
}

// Some lanes of each warp skip the first barrier.
__global__ void barrier_in_branch(const int *x, int *rotated) {
    __shared__ int tile[BLOCK];
    int t = threadIdx.x;
    tile[t] = x[t];
    if (!BUG || t % 32 < 16) __syncthreads(); // fault: barrier_in_branch
    __syncthreads();                          // other: barrier_in_branch
    rotated[t] = tile[(t + 1) % BLOCK];
}
