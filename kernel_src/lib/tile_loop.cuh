// The tensor-core main loop. A block multiplies one tile of rows of A by a run of tiles of rows of
// B (A times B transposed), and hands each tile of sums to an epilogue while it is in registers.
//
// Rows travel to shared memory in slabs, through a ring of stages that runs on across tiles, so
// the next tile loads during the epilogue. A `resident` tile of A is loaded only once.
//
// On sm_90a, a shape of 16-bit floats with its warps along A in fours, and at least four stages, is
// multiplied by groups of warps. Any other GPU runs the same shape warp by warp.
//
// A Loader has     a(row, byte), b(tile, row, byte)   addresses of 16 readable, aligned bytes
// An Epilogue has  prefetch(tile)                     called well before the tile starts
//                  initial(n, column)                 what the sums of fragment n start from
//                  finish(tile, sums)
#pragma once

#include "lib/group_mma.cuh"
#include "lib/mma.cuh"
#include "lib/slab_copy.cuh"

namespace hk {

template <class Element_, int WarpsA, int WarpsB, int FragmentsA, int FragmentsB, int SlabBytes,
          int Stages, bool Resident>
struct TileShape {
    using Element = Element_;
    using Sum = typename Mma<Element>::Sum;
    using Sums = Sum[FragmentsA][FragmentsB][4];

    static constexpr int warps = WarpsA * WarpsB, threads = 32 * warps;
    static constexpr int fragments_a = FragmentsA, fragments_b = FragmentsB;
    static constexpr int rows_a = WarpsA * FragmentsA * 16, rows_b = WarpsB * FragmentsB * 8;
    static constexpr int slab_bytes = SlabBytes, stages = Stages;
    static constexpr bool resident = Resident;

    static constexpr bool by_groups =
        has_group_mma && sizeof(Element) == 2 && WarpsB == 1 && WarpsA % 4 == 0 && Stages >= 4;
    static constexpr int alignment = by_groups ? 8 * SlabBytes : 128; // of the shared memory

    // The first row of this warp's part of the tile. The warps' fragments of A alternate, so that
    // a group's lie together.
    static constexpr int between_fragments_a = WarpsA * 16;
    static __device__ u32 warp_row_a() { return threadIdx.x / 32 % WarpsA * 16; }
    static __device__ u32 warp_row_b() { return threadIdx.x / 32 / WarpsA * FragmentsB * 8; }

    // The rows that give sums[m][n][2 * half + column] in this lane.
    static __device__ u32 row_a(int m, int half) {
        return warp_row_a() + between_fragments_a * m + 8 * half + threadIdx.x % 32 / 4;
    }
    static __device__ u32 row_b(int n, int column) {
        return warp_row_b() + 8 * n + threadIdx.x % 4 * 2 + column;
    }
};

template <class Shape, class Loader, class Epilogue> class TileLoop {
    static constexpr int slab_bytes = Shape::slab_bytes;
    static constexpr u32 slab_size_a = Shape::rows_a * slab_bytes;
    static constexpr u32 slab_size_b = Shape::rows_b * slab_bytes;
    // A group still multiplies one slab when it starts on the next.
    static constexpr int slabs_ahead = Shape::stages - (Shape::by_groups ? 2 : 1);

    struct Cursor {
        int tile = 0, slab = 0, stage = 0;
    };

    const Loader &loader;
    Epilogue &epilogue;
    const int tiles, slabs;
    const u32 shared_b, shared_a;
    SlabCopy<Shape::rows_a, slab_bytes, Shape::threads> copy_a;
    SlabCopy<Shape::rows_b, slab_bytes, Shape::threads> copy_b;
    // The shuffle tells the compiler that a warp agrees on it, as a group's operands must.
    const u32 group = Shape::by_groups ? __shfl_sync(~0u, threadIdx.x / 128, 0) : 0;
    Cursor loading;
    int reading_stage = 0;
    typename Shape::Sums sums;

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
                    for (int i = 0; i < 4; i++) sums[m][n][i] = epilogue.initial(n, i % 2);
                }
                Mma<typename Shape::Element>::accumulate(sums[m][n], fragments.a[m], b[0], b[1]);
            }
        }
    }

    template <bool StartsTile> __device__ void multiply_by_warps(int slab) {
        __syncthreads();
#pragma unroll
        for (int step = 0; step < slab_bytes / 32; step++) {
            Fragments fragments;
            load_fragments(fragments, slab, step);
            // The barrier above also freed the stage that was read last.
            if (step == 0) start_loading();
            multiply(fragments, StartsTile && step == 0);
        }
    }

    template <bool StartsTile> __device__ void multiply_by_groups(int slab) {
        if (StartsTile) {
#pragma unroll
            for (int i = 0; i < Shape::fragments_a * Shape::fragments_b * 4; i++) {
                const int n = i / 4 % Shape::fragments_b;
                sums[i / 4 / Shape::fragments_b][n][i % 4] = epilogue.initial(n, i % 2);
            }
            pin(sums);
        }
        publish_to_products();
        __syncthreads();
        const u32 a = slab_a(slab, reading_stage) + group * 64 * slab_bytes;
        const u64 rows_a = describe_rows<slab_bytes>(a);
        const u64 rows_b = describe_rows<slab_bytes>(slab_b(reading_stage));
        open_product_group();
#pragma unroll
        for (int byte = 0; byte < slab_bytes; byte += 32) {
#pragma unroll
            for (int m = 0; m < Shape::fragments_a; m++)
                start_group_product<typename Shape::Element>(
                    sums[m], rows_a + (m * Shape::between_fragments_a * slab_bytes + byte) / 16,
                    rows_b + byte / 16);
        }
        close_product_group();
        start_loading();
        await_product_groups<1>();
    }

    // A tile's first slab is compiled apart, so that the initial sums are operands, not moves.
    template <bool StartsTile> __device__ void multiply_slab(int slab) {
        await_copy_groups<slabs_ahead - 1>();
        if constexpr (Shape::by_groups)
            multiply_by_groups<StartsTile>(slab);
        else
            multiply_by_warps<StartsTile>(slab);
        finish_loading();
        reading_stage = after(reading_stage);
    }

  public:
    // `shared` has the shape's alignment. It holds `stages` slabs of B, then as many of A, or all
    // of A's if it is resident.
    __device__ TileLoop(const Loader &loader, Epilogue &epilogue, int tiles, int row_bytes,
                        void *shared)
        : loader(loader), epilogue(epilogue), tiles(tiles), slabs(row_bytes / slab_bytes),
          shared_b(__cvta_generic_to_shared(shared)),
          shared_a(shared_b + Shape::stages * slab_size_b) {}

    __device__ void run() {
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
        epilogue.prefetch(0);
#pragma unroll 1
        for (int tile = 0; tile < tiles; tile++) {
            multiply_slab<true>(0);
            epilogue.prefetch(min(tile + 1, tiles - 1));
#pragma unroll 1
            for (int slab = 1; slab < slabs; slab++) multiply_slab<false>(slab);
            if constexpr (Shape::by_groups) await_product_groups<0>(), pin(sums);
            epilogue.finish(tile, sums);
        }
        await_copy_groups<0>();
        __syncthreads();
    }
};

} // namespace hk
