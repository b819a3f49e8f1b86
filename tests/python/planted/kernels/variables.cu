// Overruns of local arrays, of a module's variables and of a parameter. The indices come from the
// arguments, since the compiler may drop an overrun that it can see.
#include "common.cuh"

constexpr int DEPTH = 8;

__global__ void full_stack(const int *items, int n, int wanted, int *found) {
    int stack[DEPTH];
#pragma unroll 1
    for (int top = 0; top < (BUG ? n : min(n, DEPTH)); top++)
        stack[top] = items[top]; // fault: full_stack
    *found = stack[wanted];
}

__global__ void local_underrun(const int *months, int *days_before) {
    int ends[12];
    for (int m = 0; m < 12; m++) ends[m] = 30 * (m + 1);
    int month = months[threadIdx.x];
    days_before[threadIdx.x] = BUG || month > 0 ? ends[month - 1] : 0; // fault: local_underrun
}

// The stray write lands in the frame, in one of the other arrays.
__global__ void local_neighbor(int last, int *sums) {
    int before[DEPTH], marks[DEPTH], after[DEPTH];
    for (int i = 0; i < DEPTH; i++) before[i] = i, marks[i] = 0, after[i] = 100 * i;
    if (BUG || last < DEPTH) marks[last] = -1; // fault: local_neighbor
    int t = threadIdx.x;
    sums[t] = before[t] + marks[t] + after[t];
}

__constant__ float taps[5] = {1, 4, 6, 4, 1};
__constant__ float gains[4] = {2, 2, 2, 2};

__global__ void constant_taps(const float *x, int radius, float *smoothed) {
    int t = threadIdx.x;
    float sum = 0;
#pragma unroll 1
    for (int j = 0; j < 2 * radius + (BUG ? 2 : 1); j++)
        sum += taps[j] * x[t + j]; // fault: constant_taps
    smoothed[t] = gains[t % 4] * sum;
}

__device__ int visits[16];
__device__ int limits[16];

__global__ void device_array(int *seen) {
    int t = threadIdx.x;
    if (BUG || t < 16) visits[t] = t + 1; // fault: device_array
    __syncthreads();
    seen[t] = visits[t % 16] + limits[t % 16];
}

struct Shape {
    int rank;
    int sizes[4];
};

__global__ void struct_member(int *last_size, const __grid_constant__ Shape shape) {
    *last_size = shape.sizes[BUG ? shape.rank : shape.rank - 1]; // fault: struct_member
}

__constant__ int settings[4];
__device__ int tunable[4];

__global__ void constant_write(int *setting, bool is_default) {
    int *table = BUG && is_default ? settings : tunable;
    table[threadIdx.x] = 7; // fault: constant_write
    setting[threadIdx.x] = tunable[threadIdx.x];
}

__device__ __noinline__ void tally(int *counter) {
    atomicAdd(counter, 1); // fault: local_atomic
}

__global__ void local_atomic(int *total, bool is_private) {
    int own = 0;
    tally(BUG && is_private ? &own : total);
    if (own) atomicAdd(total, own);
}
