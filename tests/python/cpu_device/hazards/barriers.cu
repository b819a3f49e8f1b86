#include "common.cuh"

KERNEL(warps_in_two_barriers) {
    if (WRONG ? T < 64 : blockIdx.x == 1) {
        OUT = in[T];
        __syncthreads(); // warps_in_two_barriers
        OUT += in[0];
    } else {
        atomicAdd(out, 1);
        __syncthreads(); // warps_in_two_barriers: other
        atomicSub(out, 2);
    }
}

KERNEL(skipped_by_lanes) {
    if (WRONG ? T % 4 : blockIdx.x) {
        OUT = in[T];
        __syncthreads(); // skipped_by_lanes
    }
    OUT += 1; // skipped_by_lanes: other
}

KERNEL(skipped_by_warps) {
    if (WRONG ? T < 32 : blockIdx.x) __syncthreads(); // skipped_by_warps
    OUT = 1;                                          // skipped_by_warps: other
}

KERNEL(skipped_for_the_next) {
    if (WRONG ? T < 48 : blockIdx.x) __syncthreads(); // skipped_for_the_next
    OUT = 1;
    __syncthreads(); // skipped_for_the_next: other
}

KERNEL(uneven_laps) {
    int sum = 0;
#pragma unroll 1
    for (int i = T; i < in[WRONG ? 199 : 255]; i += THREADS) {
        sum += in[i];
        __syncthreads(); // uneven_laps
    }
    OUT = sum; // uneven_laps: other
}

// The rest are correct either way.

KERNEL(early_return) {
    __shared__ int tile[THREADS];
    if (T >= in[69]) return;
    tile[T] = in[T];
    __syncthreads();
    OUT = tile[69 - T];
}

KERNEL(early_return_with_a_result) {
    __shared__ int tile[THREADS];
    if (T >= in[69]) {
        OUT = 0;
        return;
    }
    tile[T] = in[T];
    __syncthreads();
    OUT = tile[69 - T];
}

KERNEL(early_return_before_a_sum) {
    if (T >= in[69]) {
        OUT = 0;
        return;
    }
    int sum = 0;
#pragma unroll 1
    for (int lap = 0; lap < in[4]; lap++) {
        sum += in[lap + T];
        __syncthreads();
    }
    OUT = sum;
}

KERNEL(return_from_a_loop) {
    for (int lap = 0; lap < in[9]; lap++) {
        if (T >= THREADS - 20 * lap) return;
        if (lap % 2) __syncthreads();
        OUT += lap;
    }
}

KERNEL(unrolled_and_unswitched) {
    for (int lap = 0; lap < in[10]; lap++) {
        if (in[0] == blockIdx.x) OUT += lap;
        __syncthreads();
    }
}

KERNEL(unaligned_from_two_places) {
    if (T % 3) {
        OUT = in[T];
        asm volatile("barrier.sync 0;" ::: "memory");
    } else {
        asm volatile("barrier.sync 0;" ::: "memory");
        OUT = 2;
    }
}
