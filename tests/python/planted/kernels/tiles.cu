// Asynchronous copies and matrix loads, in inline PTX.
#include "common.cuh"

__device__ inline unsigned shared_address(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

// Copies `bytes` of 16, and fills the rest with zeros.
#define COPY_ASYNC(target, source, bytes)                                                          \
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(target)),    \
                 "l"(__cvta_generic_to_global(source)), "r"(bytes)                                 \
                 : "memory")

#define LOAD_MATRIX(pair, row)                                                                     \
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"                            \
                 : "=r"(pair)                                                                      \
                 : "r"(shared_address(row))                                                        \
                 : "memory")

#if __CUDA_ARCH__ >= 800
__device__ inline void wait_for_copies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
}

__global__ void async_source(const float4 *x, int n, float4 *padded) {
    __shared__ float4 tile[32];
    int t = threadIdx.x;
    int bytes = BUG || t < n ? 16 : 0;
    COPY_ASYNC(&tile[t], &x[t], bytes); // fault: async_source
    wait_for_copies();
    padded[t] = tile[t];
}

__global__ void async_target(const float4 *x, int step, float4 *copied) {
    __shared__ float4 stages[2][32];
    int t = threadIdx.x;
    COPY_ASYNC(&stages[BUG ? step : step % 2][t], &x[t], 16); // fault: async_target
    wait_for_copies();
    copied[t] = stages[step % 2][t];
}
#endif

#if __CUDA_ARCH__ >= 750
// Lanes 0 to 7 each give a row of 16 bytes. The others' addresses are not used.
__global__ void matrix_rows(const unsigned *x, int last_row, unsigned *pairs) {
    __shared__ __align__(16) unsigned rows[8][4];
    int t = threadIdx.x;
    rows[t / 4][t % 4] = x[t];
    __syncthreads();
    int first_row = last_row - (BUG ? 6 : 7);
    unsigned pair;
    LOAD_MATRIX(pair, rows[first_row + t % 8]); // fault: matrix_rows
    pairs[t] = pair;
}
#endif
