// The main loop for sm_75 and later; tile_loop.cuh has its contract. Each warp both loads and
// multiplies. Rows travel to shared memory in slabs, through a ring of stages that runs on across
// tiles, so the next tile loads during the epilogue.
#pragma once

#include "lib/rows.cuh"
#include "lib/slab_copy.cuh"
#include "lib/tile_shape.cuh"

namespace hk {

template <class Shape, class Loader, class Epilogue> class WarpLoop {
    using Sum = typename Shape::Sum;
    static constexpr int slab_bytes = Shape::slab_bytes, slabs_ahead = Shape::stages - 1;
    static constexpr u32 slab_size_a = Shape::slab_size_a, slab_size_b = Shape::slab_size_b;

    struct Cursor {
        int tile = 0, slab = 0, stage = 0;
    };

    const Loader &loader;
    Epilogue &epilogue;
    const int tiles, slabs;
    const u32 shared_b, shared_a;
    SlabCopy<Shape::rows_a, slab_bytes, Shape::threads> copy_a;
    SlabCopy<Shape::rows_b, slab_bytes, Shape::threads> copy_b;
    Cursor loading;
    int reading_stage = 0;
    typename Shape::Sums sums;
    Vector<Sum, 2> biases[Shape::fragments_b] = {};

    static __device__ int after(int stage) { return stage + 1 == Shape::stages ? 0 : stage + 1; }

    __device__ u32 slab_a(int slab, int stage) const {
        return shared_a + (Shape::resident ? slab : stage) * slab_size_a;
    }
    __device__ u32 slab_b(int stage) const { return shared_b + stage * slab_size_b; }

    __device__ void start_loading_a(int slab, int stage) {
        copy_a.start(slab_a(slab, stage),
                     [&](u32 row, u32 byte) { return loader.a(row, slab * slab_bytes + byte); });
    }

    __device__ void start_loading() {
        if (!Shape::resident) start_loading_a(loading.slab, loading.stage);
        copy_b.start(slab_b(loading.stage), [&](u32 row, u32 byte) {
            return loader.b(loading.tile, row, loading.slab * slab_bytes + byte);
        });
        close_copy_group();
    }

    // Past the end the last tile is loaded again. With no branch in a slab's code, the compiler
    // hides the copies' address arithmetic between the products.
    __device__ void finish_loading() {
        if (!Shape::resident) copy_a.finish(slab_a(loading.slab, loading.stage));
        copy_b.finish(slab_b(loading.stage));
        const bool ends_tile = loading.slab + 1 == slabs;
        loading = {min(loading.tile + ends_tile, tiles - 1), ends_tile ? 0 : loading.slab + 1,
                   after(loading.stage)};
    }

    struct Fragments {
        u32 a[Shape::fragments_a][4];
        u32 b[Shape::fragments_b / 2][4];
    };

    __device__ void load_fragments(Fragments &fragments, int slab, int step) const {
        const u32 lane = threadIdx.x % 32;
        const u32 a = slab_a(slab, reading_stage) +
                      swizzled<slab_bytes>(Shape::warp_row_a() + lane % 16, 2 * step + lane / 16);
        const u32 b = slab_b(reading_stage) +
                      swizzled<slab_bytes>(Shape::warp_row_b() + lane % 8 + lane / 16 * 8,
                                           2 * step + lane / 8 % 2);
#pragma unroll
        for (int m = 0; m < Shape::fragments_a; m++)
            load_matrices(fragments.a[m], a + m * Shape::between_fragments_a * slab_bytes);
#pragma unroll
        for (int pair = 0; pair < Shape::fragments_b / 2; pair++)
            load_matrices(fragments.b[pair], b + pair * 16 * slab_bytes);
    }

    __device__ void multiply(const Fragments &fragments, bool starts_tile) {
#pragma unroll
        for (int n = 0; n < Shape::fragments_b; n++) {
            const u32 *b = &fragments.b[n / 2][n % 2 * 2];
#pragma unroll
            for (int m = 0; m < Shape::fragments_a; m++) {
                if (starts_tile) {
#pragma unroll
                    for (int i = 0; i < 4; i++) sums[m][n][i] = biases[n].at[i % 2];
                }
                Mma<typename Shape::Element>::accumulate(sums[m][n], fragments.a[m], b[0], b[1]);
            }
        }
    }

    __device__ void load_biases(int tile) {
        if constexpr (Loader::has_biases) {
            const Sum *first = loader.biases(min(tile, tiles - 1)) + Shape::row_b(0, 0);
#pragma unroll
            for (int n = 0; n < Shape::fragments_b; n++) biases[n] = load_as<Sum, 2>(first + 8 * n);
        }
    }

    // A tile's first slab is compiled apart, so that the biases are operands, not moves.
    template <bool StartsTile> __device__ void multiply_slab(int slab) {
        await_copy_groups<slabs_ahead - 1>();
        __syncthreads();
#pragma unroll
        for (int step = 0; step < slab_bytes / 32; step++) {
            Fragments fragments;
            load_fragments(fragments, slab, step);
            // The barrier above also freed the stage that was read last.
            if (step == 0) start_loading();
            multiply(fragments, StartsTile && step == 0);
        }
        finish_loading();
        reading_stage = after(reading_stage);
    }

  public:
    __device__ WarpLoop(const Loader &loader, Epilogue &epilogue, void *shared)
        : loader(loader), epilogue(epilogue), tiles(loader.tiles),
          slabs(loader.row_bytes / slab_bytes), shared_b(__cvta_generic_to_shared(shared)),
          shared_a(shared_b + Shape::stages * slab_size_b) {}

    __device__ void run() {
        load_biases(0);
#pragma unroll 1
        for (int slab = 0; Shape::resident && slab < slabs; slab++) {
            start_loading_a(slab, 0);
            copy_a.finish(slab_a(slab, 0));
        }
#pragma unroll 1
        for (int stage = 0; stage < slabs_ahead; stage++) {
            start_loading();
            finish_loading();
        }
#pragma unroll 1
        for (int tile = 0; tile < tiles; tile++) {
            multiply_slab<true>(0);
            if (!Epilogue::is_long) load_biases(tile + 1);
#pragma unroll 1
            for (int slab = 1; slab < slabs; slab++) multiply_slab<false>(slab);
            // Here they can take the registers that held the operands.
            if (Epilogue::is_long) load_biases(tile + 1);
            epilogue.finish(tile, sums);
        }
        await_copy_groups<0>();
        __syncthreads();
    }
};

template <class Shape, class Loader, class Epilogue>
__device__ void multiply_by_warps(const Loader &loader, Epilogue &epilogue, void *shared) {
    WarpLoop<Shape, Loader, Epilogue>(loader, epilogue, shared).run();
}

} // namespace hk
