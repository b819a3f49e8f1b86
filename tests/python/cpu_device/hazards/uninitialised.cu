#include "common.cuh"

KERNEL(shared_in_a_sum) {
    __shared__ int tile[THREADS + 1];
    tile[T] = in[T];
    CURE(tile[THREADS] = 0);
    __syncthreads();
    const int next = tile[T + 1]; // shared_in_a_sum
    OUT = in[T] + next;           // shared_in_a_sum: other
}

KERNEL(shared_copied_out) {
    __shared__ int tile[THREADS];
    if (!WRONG || T < 64) tile[T] = in[T];
    __syncthreads();
    OUT = tile[THREADS - 1 - T]; // shared_copied_out
}

KERNEL(through_a_reduction) {
    __shared__ float values[THREADS], partial[4];
    if (!WRONG || T != 77) values[T] = in[T];
    __syncthreads();
    float most = values[T]; // through_a_reduction
    for (int step = 16; step; step /= 2) most = fmaxf(most, __shfl_down_sync(ALL, most, step));
    if (LANE == 0) partial[WARP] = most;
    __syncthreads();
    if (T < 4) OUT = __float_as_int(partial[T]); // through_a_reduction: other
}

KERNEL(histogram_not_cleared) {
    __shared__ int bins[8];
    CURE(bins[T % 8] = 0);
    __syncthreads();
    atomicAdd(&bins[in[T] % 8], 1); // histogram_not_cleared
}

KERNEL(local_in_a_branch) {
    int values[16];
    for (int i = 0; i < in[WRONG ? 7 : 15]; i++) values[i] = in[i];
    if (values[T % 16] == 7) OUT = 1; // local_in_a_branch
}

KERNEL(global_in_an_address) {
    int *own = fresh + blockIdx.x * THREADS;
    if (!WRONG || T != 5) own[T] = T;
    __syncthreads();
    OUT = in[own[T ^ 1] & 127]; // global_in_an_address
}

KERNEL(global_accumulated) {
    int *own = fresh + blockIdx.x * THREADS + T;
    CURE(*own = -1; KEEP);
    *own += in[T]; // global_accumulated
}

KERNEL(heap_in_a_product) {
    int *cells = static_cast<int *>(malloc(2 * sizeof(int)));
    cells[0] = 1;
    CURE(cells[1] = 2);
    KEEP;
    OUT = 3 * cells[T % 2]; // heap_in_a_product
    free(cells);
}

__device__ __noinline__ int twice(int value) { return 2 * value; }

KERNEL(through_a_call) {
    const int value = (WRONG ? fresh : in)[T]; // through_a_call
    OUT = twice(value);                        // through_a_call: other
}

struct Flags {
    unsigned low : 3, high : 5;
};

KERNEL(bit_field) {
    __shared__ Flags flags[THREADS];
    flags[T].low = in[T];
    __syncthreads();
    OUT = 1 + (WRONG ? flags[T ^ 1].high : flags[T ^ 1].low); // bit_field
}

#if __CUDA_ARCH__ >= 800
KERNEL(through_an_async_copy) {
    __shared__ int tile[THREADS];
    COPY_ASYNC(tile + T, (WRONG ? fresh : in) + T); // through_an_async_copy
    WAIT_FOR_COPIES;
    OUT = tile[T] + 1; // through_an_async_copy: other
}
#endif

// Rows 4 to 7 of A are never written, and reach only those rows of the product.
KERNEL(matrix_rows) {
    __shared__ __align__(16) int rows[8][4];
    if (T < 16) rows[T / 4][T % 4] = 0x01010101;
    __syncthreads();
    int a, d[2] = {};
    LOAD_TILE(a, rows[LANE % 8]); // matrix_rows
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(d[0]), "+r"(d[1])
                 : "r"(a), "r"(in[T]));
    if (LANE < (WRONG ? 17 : 16)) OUT = d[0]; // matrix_rows: other
}

// The rest are correct either way.

struct Padded {
    char tag;
    double value;
    short count;
};

KERNEL(struct_with_padding) {
    __shared__ Padded items[32];
    if (T < 32) items[T].tag = 1, items[T].value = in[T], items[T].count = 2;
    __syncthreads();
    Padded *own = reinterpret_cast<Padded *>(fresh) + 32 * blockIdx.x;
    if (T < 32) own[T] = items[31 - T];
    __syncthreads();
    OUT = own[LANE].tag + own[LANE].value + own[LANE].count;
}

KERNEL(vector_partly_used) {
    __shared__ int4 quads[THREADS];
    quads[T].x = quads[T].y = quads[T].z = in[T];
    __syncthreads();
    int x, y, z, w;
    asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                 : "r"(shared_address(quads + (T ^ 1))));
    OUT = x + y + z;
}

KERNEL(discarded) {
    __shared__ int tile[THREADS];
    const bool valid = T < in[49];
    if (valid) tile[T] = in[T];
    __syncthreads();
    const int value = static_cast<volatile int *>(tile)[T] * 3 + 1;
    OUT = valid ? value : 0;
    if (valid & (value > 20)) OUT += 1;
}

KERNEL(scan_with_a_ragged_end) {
    __shared__ int sums[THREADS];
    if (T < in[49]) sums[T] = in[T];
    for (int step = 1; step < THREADS; step *= 2) {
        __syncthreads();
        const int sum = sums[T] + (T >= step ? sums[T - step] : 0);
        __syncthreads();
        sums[T] = sum;
    }
    if (T < in[49]) OUT = sums[T];
}

KERNEL(global_copied) { OUT = fresh[T]; }
