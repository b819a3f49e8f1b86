#include "common.cuh"

KERNEL(read_after_write) {
    __shared__ int tile[THREADS];
    tile[T] = in[T]; // read_after_write: other
    CURE(__syncthreads());
    OUT = tile[THREADS - 1 - T]; // read_after_write
}

KERNEL(write_after_read) {
    __shared__ int tile[THREADS];
    int sum = 0;
#pragma unroll 1
    for (int step = 0; step < 3; step++) {
        tile[T] = in[step * THREADS + T]; // write_after_read
        __syncthreads();
        sum += tile[(T + 32) % THREADS]; // write_after_read: other
        CURE(__syncthreads());
    }
    OUT = sum;
}

KERNEL(write_after_write) {
    __shared__ int winner;
    if (T == 3) winner = in[0]; // write_after_write
    CURE(__syncthreads());
    if (T == 99) winner = in[1]; // write_after_write: other
    __syncthreads();
    OUT = winner;
}

KERNEL(one_of_many_readers) {
    __shared__ int value;
    if (T == 0) value = in[0];
    __syncthreads();
    OUT = value; // one_of_many_readers: other
    __syncwarp();
    CURE(__syncthreads());
    if (T == 64) value = in[1]; // one_of_many_readers
}

KERNEL(lanes_without_syncwarp) {
    __shared__ int tile[THREADS];
    tile[T] = in[T]; // lanes_without_syncwarp: other
    CURE(__syncwarp());
    OUT = tile[T ^ 1]; // lanes_without_syncwarp
}

KERNEL(syncwarp_between_warps) {
    __shared__ int tile[THREADS];
    tile[T] = in[T]; // syncwarp_between_warps: other
    __syncwarp();
    OUT = tile[T ^ (WRONG ? 32 : 16)]; // syncwarp_between_warps
}

KERNEL(volatile_between_warps) {
    __shared__ volatile int tile[THREADS];
    tile[T] = in[T];                   // volatile_between_warps: other
    OUT = tile[T ^ (WRONG ? 32 : 16)]; // volatile_between_warps
}

KERNEL(outside_the_mask) {
    __shared__ int tile[THREADS];
    tile[T] = in[T]; // outside_the_mask: other
    __syncwarp(0xFFFFu << (T & 16));
    OUT = tile[T ^ (WRONG ? 16 : 8)]; // outside_the_mask
}

KERNEL(chain_of_masks) {
    __shared__ int values[4];
    if (LANE == 0) values[WARP] = in[T]; // chain_of_masks: other
    CURE(if (LANE < 2) __syncwarp(0b011));
    if (LANE == 1 || LANE == 2) __syncwarp(0b110);
    if (LANE == 2) OUT = values[WARP]; // chain_of_masks
}

KERNEL(byte_in_a_word) {
    __shared__ int words[THREADS];
    words[T] = 0;
    __syncthreads();
    reinterpret_cast<char *>(words)[T] = in[T]; // byte_in_a_word: other
    CURE(__syncthreads());
    OUT = words[T % 32]; // byte_in_a_word
}

KERNEL(vector_in_dynamic) {
    extern __shared__ int4 quads[];
    quads[T] = make_int4(T, T, T, in[T]); // vector_in_dynamic: other
    CURE(__syncthreads());
    OUT = reinterpret_cast<int *>(quads)[4 * (T ^ 64) + 3]; // vector_in_dynamic
}

KERNEL(generic_pointer) {
    __shared__ int tile[THREADS];
    tile[T] = in[T]; // generic_pointer: other
    CURE(__syncthreads());
    OUT = *(T % 2 ? in + T : tile + (T ^ 32)); // generic_pointer
}

KERNEL(atomic_after_clearing) {
    __shared__ int total;
    if (T == 0) total = 0; // atomic_after_clearing: other
    CURE(__syncthreads());
    if (LANE == 0) atomicAdd(&total, in[T]); // atomic_after_clearing
}

KERNEL(read_among_atomics) {
    __shared__ int total;
    if (T == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, in[T]); // read_among_atomics: other
    __syncwarp();
    CURE(__syncthreads());
    if (T == 0) OUT = total; // read_among_atomics
}

KERNEL(same_value_then_read) {
    __shared__ int found;
    if (T == 0) found = 0;
    __syncthreads();
    if (T >= 32 && in[T] % 3 == 0) found = 1; // same_value_then_read: other
    CURE(__syncthreads());
    if (T == 0) OUT = found; // same_value_then_read
}

KERNEL(wrong_named_barrier) {
    __shared__ int tile[THREADS];
    tile[T] = in[T]; // wrong_named_barrier: other
    if (T < 64)
        BARRIER("sync 1, 64");
    else
        BARRIER("sync 2, 64");
    OUT = tile[T ^ (WRONG ? 64 : 32)]; // wrong_named_barrier
}

KERNEL(write_after_arriving) {
    __shared__ int tile[32];
    if (WARP == 0) {
        if (WRONG) BARRIER("arrive 1, 64");
        tile[T] = in[T]; // write_after_arriving: other
        CURE(BARRIER("arrive 1, 64"));
    } else if (WARP == 1) {
        BARRIER("sync 1, 64");
        OUT = tile[31 - LANE]; // write_after_arriving
    }
    __syncthreads();
}

KERNEL(flag_without_fence) {
    __shared__ int data, flag;
    if (T == 0) flag = 0;
    __syncthreads();
    if (T == 40) {
        data = in[0]; // flag_without_fence: other
        CURE(__threadfence_block());
        atomicExch(&flag, 1);
    }
    if (T == 0) {
        while (!atomicAdd(&flag, 0)) continue;
        __threadfence_block();
        OUT = data; // flag_without_fence
    }
}

KERNEL(outside_the_lock) {
    __shared__ int lock, total;
    if (T == 0) lock = total = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1)) continue;
    __threadfence_block();
    const int seen = total; // outside_the_lock
    CURE(total = seen + in[T]);
    __threadfence_block();
    atomicExch(&lock, 0);
    if (WRONG) total = seen + in[T]; // outside_the_lock: other
    __syncthreads();
    OUT = total;
}

#if __CUDA_ARCH__ >= 800
KERNEL(copy_without_wait) {
    __shared__ int tile[THREADS];
    COPY_ASYNC(tile + T, in + T); // copy_without_wait: other
    CURE(WAIT_FOR_COPIES);
    __syncthreads();
    OUT = tile[T]; // copy_without_wait
}

KERNEL(wait_after_barrier) {
    __shared__ int tile[THREADS];
    COPY_ASYNC(tile + T, in + T); // wait_after_barrier: other
    __syncthreads();
    WAIT_FOR_COPIES;
    CURE(__syncthreads());
    OUT = tile[T ^ 32]; // wait_after_barrier
}

KERNEL(mbarrier_phase) {
    __shared__ int tile[THREADS];
    __shared__ long long barrier;
    const unsigned at = shared_address(&barrier);
    if (T == 0) asm volatile("mbarrier.init.shared.b64 [%0], 128;" ::"r"(at) : "memory");
    __syncthreads();
    long long state;
    CURE(tile[T] = in[T]);
    asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(state) : "r"(at) : "memory");
    if (WRONG) tile[T] = in[T]; // mbarrier_phase: other
    for (int done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2;"
                     "selp.b32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(at), "l"(state)
                     : "memory");
    OUT = tile[T ^ 64]; // mbarrier_phase
}
#endif

KERNEL(matrix_load) {
    __shared__ __align__(16) int tile[THREADS];
    tile[T] = in[T]; // matrix_load: other
    CURE(__syncthreads());
    LOAD_TILE(OUT, tile + (WARP ^ 1) * 32 + LANE % 8 * 4); // matrix_load
}

// The rest are correct either way.

KERNEL(volatile_last_warp) {
    __shared__ int sums[THREADS];
    sums[T] = in[T];
    __syncthreads();
    if (T < 64) sums[T] += sums[T + 64];
    __syncthreads();
    if (T >= 32) return;
    volatile int *last = sums;
    for (int step = 32; step; step /= 2) last[T] += last[T + step];
    OUT = sums[0];
}

KERNEL(ordered_by_exchanges) {
    __shared__ int tile[THREADS];
    tile[T] = in[T];
    const int first = __shfl_sync(ALL, in[T], 0);
    KEEP;
    const int next = tile[T ^ 1];
    const int votes = __ballot_sync(ALL, next > first);
    KEEP;
    tile[T] = votes;
}

KERNEL(all_write_one_value) {
    __shared__ int scale;
    scale = in[7];
    KEEP;
    OUT = scale;
}

KERNEL(swap_loop) {
    __shared__ int product;
    if (T == 0) product = 1;
    __syncthreads();
    int seen = product;
    for (int guess = ~seen; guess != seen;) {
        guess = seen;
        seen = atomicCAS(&product, guess, guess * 3 + in[T]);
    }
    __syncthreads();
    OUT = product;
}

KERNEL(warp_hands_over_by_flag) {
    __shared__ int tile[32];
    __shared__ volatile int ready;
    if (T == 0) ready = 0;
    __syncthreads();
    if (WARP == 2) {
        tile[LANE] = in[T];
        __threadfence_block();
        __syncwarp();
        if (LANE == 0) ready = 1;
    } else {
        while (LANE == 0 && !ready) continue;
        __syncwarp();
        OUT = tile[LANE];
    }
}

KERNEL(volatile_data_behind_a_flag) {
    __shared__ volatile int data, ready;
    if (T == 0) ready = 0;
    __syncthreads();
    if (T == 70) data = in[0], ready = 1;
    if (WARP) return;
    while (!ready) continue;
    OUT = data;
}

KERNEL(written_by_threads_that_left) {
    __shared__ int tile[THREADS];
    tile[T] = in[T];
    if (T % 2) return;
    __syncwarp();
    OUT = tile[T + 1];
    __syncthreads();
    OUT += tile[THREADS - 1 - T];
}
