// The main loop of sm_90a; tile_loop.cuh has its contract.
//
// The block's last group of four warps only loads. It keeps a ring of stages full with the copy
// engine, and runs ahead into the block's next job. The other groups multiply: each has its own
// rows of A, and all read each slab of B. Barriers in shared memory pass the stages back and forth.
//
// The groups drift apart as far as the ring allows, so the epilogue of one runs during the products
// of another. A resident A is loaded by the group that uses it, during a job's last epilogue.
#pragma once

#include "lib/copy_engine.cuh"
#include "lib/group_mma.cuh"
#include "lib/rows.cuh"
#include "lib/slab_copy.cuh"
#include "lib/tile_shape.cuh"

namespace hk {

template <class Shape, class Loader> class GroupLoop {
    using Sum = typename Shape::Sum;
    static constexpr int group_threads = TILE_GROUP_THREADS;
    static constexpr int groups = Shape::threads / group_threads;
    static constexpr int slab_bytes = Shape::slab_bytes, stages = Shape::stages;
    static constexpr bool maps_a = !Shape::resident && Loader::has_map_of_a;
    static constexpr bool gathers_a = !Shape::resident && !Loader::has_map_of_a;
    static constexpr u32 bias_bytes = Loader::has_biases ? Shape::rows_b * sizeof(Sum) : 0;
    static_assert(Shape::rows_b == 8 * Shape::fragments_b && Shape::warps % 4 == 0);

    // The loading group gives most of its registers to the others.
    static constexpr int loading_registers = groups == 2 ? 56 : 32;
    static constexpr int block_registers = 512 / (groups + 1) / 8 * 8 * (groups + 1);
    static constexpr int multiplying_registers =
        (block_registers - loading_registers) / groups / 8 * 8;

    struct Control {
        alignas(16) Vector<Sum, 2> biases[Loader::has_biases ? stages : 1][Shape::rows_b / 2];
        u64 full[stages], empty[stages];
    };

    static __device__ Control &control() {
        __shared__ Control shared;
        return shared;
    }

    const u32 shared_b, shared_a;
    // The shuffle tells the compiler that a warp agrees on it, as a group's operands must.
    const u32 group = __shfl_sync(all_lanes, threadIdx.x / group_threads, 0);
    u32 stage = 0, parity = 0;

    static __device__ u32 address_of(const void *shared) {
        return __cvta_generic_to_shared(shared);
    }
    static __device__ Barrier full(u32 stage) { return {address_of(control().full + stage)}; }
    static __device__ Barrier empty(u32 stage) { return {address_of(control().empty + stage)}; }

    __device__ u32 slab_a(u32 slab) const {
        return shared_a + (Shape::resident ? slab : stage) * Shape::slab_size_a;
    }
    __device__ u32 slab_b() const { return shared_b + stage * Shape::slab_size_b; }

    __device__ void advance() {
        const bool wraps = stage + 1 == stages;
        stage = wraps ? 0 : stage + 1;
        parity ^= wraps;
    }

    __device__ void request_slab(const Loader &loader, int tile, u32 byte) const {
        const Barrier barrier = full(stage);
        barrier.arrive_announcing(Shape::slab_size_b + (maps_a ? Shape::slab_size_a : 0) +
                                  (byte == 0 ? bias_bytes : 0));
        if constexpr (maps_a) loader.copy_a({slab_a(0), barrier}, byte);
        loader.copy_b({slab_b(), barrier}, tile, byte);
        if constexpr (Loader::has_biases) {
            const Delivery biases{address_of(control().biases[stage]), barrier};
            if (byte == 0) copy_bytes(biases, loader.biases(tile), bias_bytes);
        }
    }

    __device__ void load(const Loader &loader) {
        SlabCopy<Shape::rows_a, slab_bytes, group_threads> copy;
        typename decltype(copy)::Sources rows;
        if constexpr (gathers_a) rows = copy.locate([&](u32 row) { return loader.a(row, 0); });
#pragma unroll 1
        for (int tile = 0; tile < loader.tiles; tile++) {
#pragma unroll 1
            for (u32 byte = 0; byte < loader.row_bytes; byte += slab_bytes) {
                empty(stage).await(parity ^ 1);
                if (threadIdx.x == Shape::threads) request_slab(loader, tile, byte);
                if constexpr (gathers_a) {
                    copy.start(slab_a(0), rows, byte);
                    full(stage).arrive_after_copies();
                }
                advance();
            }
        }
    }

    // Barrier 0 is the block's.
    __device__ void meet_own_group() const {
        asm volatile("bar.sync %0, %1;" ::"r"(1 + group), "n"(group_threads) : "memory");
    }

    // The first of the 64 rows that this group has in fragment m.
    __device__ u32 own_rows(int m) const { return m * Shape::between_fragments_a + 64 * group; }

    __device__ void load_own_rows(const Loader &loader) const {
        SlabCopy<64, slab_bytes, group_threads> copy;
        typename decltype(copy)::Sources rows[Shape::fragments_a];
#pragma unroll
        for (int m = 0; m < Shape::fragments_a; m++)
            rows[m] = copy.locate([&](u32 row) { return loader.a(own_rows(m) + row, 0); });
#pragma unroll 1
        for (u32 slab = 0; slab < loader.row_bytes / slab_bytes; slab++) {
#pragma unroll
            for (int m = 0; m < Shape::fragments_a; m++)
                copy.start(slab_a(slab) + own_rows(m) * slab_bytes, rows[m], slab * slab_bytes);
        }
        close_copy_group();
    }

    __device__ void prefetch_own_rows(const Loader &loader) const {
        constexpr u32 threads_each = 2 / Shape::fragments_a, line = 128;
        const u32 index = threadIdx.x % group_threads / threads_each;
        const u8 *row = loader.a(own_rows(index / 64) + index % 64, 0);
#pragma unroll 1
        for (u32 byte = threadIdx.x % threads_each * line; byte < loader.row_bytes;
             byte += threads_each * line)
            prefetch_to_l2(row + byte);
    }

    __device__ void start_sums(typename Shape::Sums &sums) const {
#pragma unroll
        for (int n = 0; n < Shape::fragments_b; n++) {
            Vector<Sum, 2> bias = {};
            if constexpr (Loader::has_biases)
                bias = control().biases[stage][Shape::row_b(n, 0) / 2];
#pragma unroll
            for (int i = 0; i < 4 * Shape::fragments_a; i++) sums[i / 4][n][i % 4] = bias.at[i % 2];
        }
        pin(sums);
    }

    __device__ void start_products(typename Shape::Sums &sums, u32 slab) const {
        using A = Operand<slab_bytes, Shape::a_across>;
        using B = Operand<slab_bytes, Shape::b_across>;
        const A a(slab_a(slab) + own_rows(0) * slab_bytes);
        const B b(slab_b());
        if (gathers_a) publish_to_products();
        open_product_group();
#pragma unroll
        for (int step = 0; step < slab_bytes / 32; step++) {
#pragma unroll
            for (int m = 0; m < Shape::fragments_a; m++)
                start_group_product<typename Shape::Element>(
                    sums[m], a.at(m * Shape::between_fragments_a, step), b.at(0, step));
        }
        close_product_group();
    }

    static __device__ void release(u32 stage) {
        if (threadIdx.x % 32 == 0) empty(stage).arrive();
    }

    __device__ void multiply_tile(typename Shape::Sums &sums, u32 slabs) {
        full(stage).await(parity);
        start_sums(sums);
        start_products(sums, 0);
#pragma unroll 1
        for (u32 slab = 1; slab < slabs; slab++) {
            const u32 before = stage;
            advance();
            full(stage).await(parity);
            start_products(sums, slab);
            await_product_groups<1>();
            release(before);
        }
        await_product_groups<0>();
        pin(sums);
        release(stage);
        advance();
    }

    template <class LoaderOf, class Epilogue>
    __device__ void multiply(LoaderOf loader_of, u32 job, u32 jobs, Epilogue &epilogue) {
        const Loader loader = loader_of(job);
        const u32 next_job = job + gridDim.x;
        if constexpr (Shape::resident) {
            await_copy_groups<0>();
            publish_to_products();
            meet_own_group();
        }
#pragma unroll 1
        for (int tile = 0; tile < loader.tiles; tile++) {
            typename Shape::Sums sums;
            multiply_tile(sums, loader.row_bytes / slab_bytes);
            if constexpr (Shape::resident) {
                // Two tiles cover a trip to DRAM.
                if (tile + 3 == loader.tiles && next_job < jobs)
                    prefetch_own_rows(loader_of(next_job));
                if (tile + 1 == loader.tiles && next_job < jobs) {
                    meet_own_group();
                    load_own_rows(loader_of(next_job));
                }
            }
            epilogue.finish(tile, sums);
        }
    }

  public:
    __device__ explicit GroupLoop(void *shared)
        : shared_b(address_of(shared)), shared_a(shared_b + stages * Shape::slab_size_b) {
        if (threadIdx.x < stages) {
            full(threadIdx.x).start(gathers_a ? 1 + group_threads : 1);
            empty(threadIdx.x).start(Shape::warps);
            publish_to_products();
        }
        __syncthreads();
    }

    template <class LoaderOf, class Run>
    __device__ void run(u32 jobs, LoaderOf loader_of, Run run) {
        if (blockIdx.x >= jobs) return;
        if (group == groups) {
            asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(loading_registers));
            if (!gathers_a && threadIdx.x != Shape::threads) return;
#pragma unroll 1
            for (u32 job = blockIdx.x; job < jobs; job += gridDim.x) load(loader_of(job));
            if (gathers_a) asm volatile("cp.async.wait_all;" ::: "memory");
        } else {
            asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(multiplying_registers));
            if constexpr (Shape::resident) load_own_rows(loader_of(blockIdx.x));
#pragma unroll 1
            for (u32 job = blockIdx.x; job < jobs; job += gridDim.x)
                run(job, [&](auto &epilogue) { multiply(loader_of, job, jobs, epilogue); });
        }
    }
};

} // namespace hk
