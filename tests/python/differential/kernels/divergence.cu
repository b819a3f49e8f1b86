// Barriers, shuffles, votes and matches among threads that have gone different ways.
#include "corpus.cuh"

CASE(barrier_reductions) {
    t.put(__syncthreads_count(t.word(0) % 3 == 0));
    t.put(__syncthreads_and(t.tid != 77));
    t.put(__syncthreads_and(t.tid < BLOCK));
    t.put(__syncthreads_or(t.tid == 77 && blockIdx.x == 1));
}

CASE(barriers_between_uneven_loops) {
    u64 x = t.wide(0);
    for (u32 round = 0; round < 5; round++) {
        for (u32 i = 0; i < (x >> 20) % 7; i++) x = x * 6364136223846793005 + 1;
        shared_words[t.tid] = x;
        __syncthreads();
        x += shared_words[(t.tid * 29 + round) % BLOCK];
        __syncthreads();
    }
    t.put(x);
}

CASE(barrier_after_some_threads_left) {
    if (t.tid >= 70) return;
    shared_words[t.tid] = t.wide(0);
    __syncthreads();
    t.put(shared_words[69 - t.tid]);
}

// Unlike bar.sync, this barrier may be reached in different places by lanes of one warp.
CASE(one_barrier_from_two_branches) {
    if (t.word(0) % 2) {
        shared_words[t.tid] = t.wide(1);
        asm volatile("barrier.sync 0;" ::: "memory");
        t.put(shared_words[(t.tid + 33) % BLOCK]);
    } else {
        shared_words[t.tid] = t.word(2) % 1000;
        asm volatile("barrier.sync 0; // the other branch" ::: "memory");
        t.put(~shared_words[(t.tid + 65) % BLOCK]);
    }
}

// Warps 0 and 1 produce, and warps 2 and 3 consume, each pair with barriers of its own.
CASE(named_barriers) {
    u32 full = 1 + t.warp % 2, empty = 3 + t.warp % 2;
    for (u32 round = 0; round < 4; round++) {
        if (t.warp < 2) {
            shared_words[t.tid] = t.wide(round);
            asm volatile("bar.arrive %0, 64; bar.sync %1, 64;" ::"r"(full), "r"(empty) : "memory");
        } else {
            asm volatile("bar.sync %0, 64;" ::"r"(full) : "memory");
            t.put(shared_words[(t.tid - 64) ^ 5]);
            asm volatile("bar.arrive %0, 64;" ::"r"(empty) : "memory");
        }
    }
}

CASE(collectives_inside_branches) {
    bool chosen = t.word(0) % 3 == 0;
    u32 group = __ballot_sync(ALL_LANES, chosen);
    if (chosen) {
        t.put(__shfl_sync(group, t.wide(1), __ffs(group) - 1));
        t.put(__ballot_sync(group, t.word(2) % 2) & group);
        t.put(__match_any_sync(group, t.word(3) % 3));
    } else {
        t.put(__shfl_sync(~group, t.word(4), 31 - __clz(~group)));
        t.put(__all_sync(~group, !chosen) + 2 * __any_sync(~group, chosen));
        int same;
        t.put(__match_all_sync(~group, chosen, &same) + same);
    }
    t.put(__shfl_xor_sync(ALL_LANES, t.word(5), 1));
}

CASE(one_shuffle_from_two_branches) {
    if (t.word(0) % 2) {
        t.put(__shfl_xor_sync(ALL_LANES, t.word(1), 1));
    } else {
        t.put(7);
        t.put(__shfl_xor_sync(ALL_LANES, t.word(2) / 3, 2));
    }
}

CASE(many_masks_in_one_instruction) {
    u32 peers = __match_any_sync(ALL_LANES, t.word(0) % 5);
    t.put(peers);
    t.put(__shfl_sync(peers, t.word(1), __ffs(peers) - 1));
    t.put(__ballot_sync(peers, t.word(2) % 2) & peers);
    t.put(__any_sync(peers, t.word(3) % 8 == 0));
}

CASE(a_shrinking_group) {
    u32 x = t.word(0), rounds = t.word(1) % 9;
    for (u32 group = ALL_LANES;; rounds--) {
        group = __ballot_sync(group, rounds > 0) & group;
        if (rounds == 0) break;
        x += __shfl_sync(group, x, __ffs(group) - 1);
    }
    t.put(x);
}

CASE(vote_after_some_lanes_left) {
    if (t.lane >= 20) return;
    t.put(__ballot_sync(ALL_LANES, t.word(0) % 2));
    t.put(__all_sync(ALL_LANES, t.lane < 20));
    t.put(__shfl_sync(ALL_LANES, t.word(1), t.word(2) % 20));
}

__device__ __noinline__ u32 warp_sum(u32 x) {
    for (int step = 16; step; step /= 2) x += __shfl_xor_sync(ALL_LANES, x, step);
    return x;
}

CASE(shuffles_in_a_function_called_from_two_branches) {
    if (t.word(0) % 2)
        t.put(warp_sum(t.word(1)) + 1);
    else
        t.put(warp_sum(t.word(2) % 77) * 3);
}

CASE(exchange_through_syncwarp) {
    if (t.lane % 2) {
        for (u32 i = 0; i <= t.word(0) % 5; i++) shared_words[t.tid] = t.wide(i);
        __syncwarp();
    } else {
        __syncwarp();
        t.put(shared_words[t.tid + 1]);
    }
}

// Each lane waits for the one above it, against the order of the code.
CASE(relay_within_a_warp) {
    volatile u64 *baton = shared_words;
    baton[t.tid] = 0;
    __syncthreads();
    u64 received = 1;
    if (t.lane < 31)
        while ((received = baton[t.tid + 1]) == 0) __nanosleep(20);
    baton[t.tid] = (received * 3 + t.word(0)) | 1;
    t.put(received);
}
