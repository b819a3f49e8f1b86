// Mostly wrong on purpose. The tests find lines by their comments.
#include <assert.h>
#include <stdio.h>

__device__ int global_rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void fill(int *out, int value) { out[global_rank()] = value; }
__global__ void copy(int *out, const int *in) { out[global_rank()] = in[global_rank()]; }
__global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void take_tickets(int *tickets, int *next) {
    tickets[global_rank()] = atomicAdd(next, 1);
}

__global__ void spin(const volatile int *flag) {
    while (*flag == 0) {
    }
}

__global__ void read_fresh_shared(float *out, int index) {
    __shared__ float values[64];
    values[threadIdx.x] = 1;
    __syncthreads();
    *out = values[index];
}

__global__ void read_fresh_local(float *out, int written, int index) {
    float values[64];
    values[written] = 1;
    *out = values[index];
}

__global__ void reverse(int *out, bool with_barrier) {
    __shared__ volatile int values[256];
    values[threadIdx.x] = threadIdx.x;
    if (with_barrier) __syncthreads();
    out[threadIdx.x] = values[255 - threadIdx.x];
}

#if __CUDA_ARCH__ >= 800
__global__ void stage(int *out, const int *in, bool with_wait) {
    __shared__ int staged;
    unsigned target = __cvta_generic_to_shared(&staged);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(target), "l"(in) : "memory");
    if (with_wait) asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    *out = staged;
}
#endif

// In the kernels below, only thread (5, 1, 0) of block (2, 0, 1) uses `index`.
__device__ long long for_culprit(long long index) {
    bool thread = threadIdx.x == 5 && threadIdx.y == 1;
    return thread && blockIdx.x == 2 && blockIdx.z == 1 ? index : 0;
}

__constant__ int constants[8] = {1, 2};
__device__ int variables[8];

__global__ void global_store(int *data, long long index) {
    data[for_culprit(index)] = 1; // global_store
}

__global__ void global_load(int *data, long long index) {
    *data = data[for_culprit(index)] + 1; // global_load
}

__global__ void global_atomic(int *data, long long index) {
    atomicAdd(data + for_culprit(index), 1); // global_atomic
}

__global__ void variable_store(int *data, long long index) {
    variables[for_culprit(index)] = *data; // variable_store
}

__global__ void constant_load(int *data, long long index) {
    *data = constants[for_culprit(index)]; // constant_load
}

__global__ void shared_store(int *data, long long index) {
    __shared__ volatile int values[8];
    values[for_culprit(index)] = *data; // shared_store
}

__global__ void local_store(int *data, long long index) {
    int values[8] = {};
    values[for_culprit(index)] = 1; // local_store
    *data = values[*data & 7];
}

__device__ __noinline__ void poke(int *place) {
    *place = 1; // generic_store
}

__global__ void generic_store(int *data, long long index) {
    __shared__ int values[8];
    poke((threadIdx.x % 2 ? values : data) + for_culprit(index));
}

__global__ void misaligned(int *data, long long index) {
    *(int *)((char *)data + for_culprit(index)) = 1; // misaligned
}

__global__ void asserting(int *data, long long index) {
    assert(for_culprit(index) < 8); // asserting
}

__global__ void trapping(int *data, long long index) {
    if (for_culprit(index) >= 8) __trap(); // trapping
}

__device__ int identity(int x) { return x; }
__device__ int (*function)(int) = identity;

__global__ void wild_call(int *data, long long index) {
    auto target = (int (*)(int))((char *)function + 12345 * for_culprit(index));
    *data = target(1); // wild_call
}

__device__ __noinline__ int descend(volatile int *data, long long depth) {
    return depth ? descend(data, depth - 1) * *data + 1 : 0;
}

__global__ void recurse(int *data, long long depth) { *data = descend(data, depth); }

__global__ void split_barriers() {
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;"); // first barrier
    else
        asm volatile("bar.sync 2, 64;"); // second barrier
}

__global__ void shuffle_against_barrier(int *out) {
    if (threadIdx.x < 16) *out = __shfl_xor_sync(0xffffffff, threadIdx.x, 16); // lonely shuffle
    __syncthreads();                                                           // lonely barrier
}

__global__ void print_formats(const char *name) {
    printf("%d %5u %#x %lld %c|%-4s|%s|%.3f %e %g %%\n", -7, 8u, 255, -(1ll << 40), 'z', "ab", name,
           0.5f, 1e100, 1e-5);
}

__global__ void print_ranks() { printf("rank %d\n", global_rank()); }

__global__ void print_then_fault(int *nowhere) {
    printf("last words\n");
    *nowhere = 1;
}
