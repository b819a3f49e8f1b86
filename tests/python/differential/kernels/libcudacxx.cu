// The atomics, barriers and pipelines of CUDA's C++ library. On sm_80 the barriers are mbarrier.
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "corpus.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

using Barrier = cuda::barrier<cuda::thread_scope_block>;

__device__ Barrier &block_barrier(Table &t) {
    __shared__ Barrier barrier;
    if (t.tid == 0) init(&barrier, BLOCK);
    __syncthreads();
    return barrier;
}

CASE(atomic_references) {
    shared_words[t.tid] = 0;
    __syncthreads();
    cuda::atomic_ref<u64, cuda::thread_scope_block> total(shared_words[t.word(0) % 4]);
    total.fetch_add(t.wide(1), cuda::memory_order_acq_rel);
    cuda::atomic_ref<u64, cuda::thread_scope_device>(shared_words[4]).fetch_max(t.wide(2));
    __syncthreads();
    t.put(total.load(cuda::memory_order_acquire));
    t.put(shared_words[4]);
}

CASE(split_barrier) {
    Barrier &barrier = block_barrier(t);
    for (u32 round = 0; round < 3; round++) {
        shared_words[t.tid] = t.wide(round);
        auto token = barrier.arrive();
        t.put(round);
        barrier.wait(cuda::std::move(token));
        t.put(shared_words[(t.tid + 45) % BLOCK]);
        barrier.arrive_and_wait();
    }
}

CASE(copy_that_arrives_at_a_barrier) {
    Barrier &barrier = block_barrier(t);
    cuda::memcpy_async(&shared_words[t.tid], t.in + cell(0), cuda::aligned_size_t<8>(8), barrier);
    barrier.arrive_and_wait();
    t.put(shared_words[BLOCK - 1 - t.tid]);
}

CASE(two_stage_pipeline) {
    __shared__ u64 stages[2][BLOCK];
    auto pipeline = cuda::make_pipeline();
    for (u32 row = 0; row <= 6; row++) {
        if (row < 6) {
            pipeline.producer_acquire();
            cuda::memcpy_async(&stages[row % 2][t.tid], t.in + cell(row),
                               cuda::aligned_size_t<8>(8), pipeline);
            pipeline.producer_commit();
        }
        if (row > 0) {
            pipeline.consumer_wait();
            t.put(stages[(row - 1) % 2][t.tid]);
            pipeline.consumer_release();
        }
    }
}
