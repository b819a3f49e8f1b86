// Scores packed rows against all packed centres on the tensor cores, and gives each its verdict.
//
// Macros: the tile's shape; BLOCKS, how many must fit on a multiprocessor.
#include "ml/kmeans/tile.cuh"
#include "ml/kmeans/verdict.cuh"

using namespace hk;

struct RowsAndCentres {
    const u8 *packed_rows, *packed_centres;
    const u32 *rows;
    u32 pitch;

    __device__ const u8 *a(u32 row, u32 byte) const {
        return packed_rows + byte + u64(rows[row]) * pitch;
    }
    __device__ const u8 *b(int tile, u32 row, u32 byte) const {
        return packed_centres + u64(u32(tile)) * (Shape::rows_b * pitch) + (row * pitch + byte);
    }
};

// Carries the leaders from the lanes that found them to one thread for each row. The padding
// spreads a quad over the banks.
struct Handover {
    float4 columns[WARPS_B][KMEANS_PARTS][Shape::rows_a + 2];
    float4 strips[WARPS_B][KMEANS_PARTS][Shape::rows_a + 2];

    __device__ void put(u32 row, const Leaders &leaders) {
        const u32 warp = threadIdx.x / 32 / WARPS_A, part = threadIdx.x % KMEANS_PARTS;
        const auto &[c, s] = leaders;
        columns[warp][part][row] = {c[0], c[1], c[2], c[3]};
        strips[warp][part][row] = {s[0], s[1], s[2], 0};
    }

    __device__ Leaders get(u32 warp, u32 part, u32 row) const {
        const float4 c = columns[warp][part][row], s = strips[warp][part][row];
        return {{c.x, c.y, c.z, c.w}, {s.x, s.y, s.z}};
    }
};

class KeepLeaders {
    const float *const biases;
    const int last_tile;
    const u32 mask;
    Vector<float, 2> bias[Shape::fragments_b];
    Leaders leaders[Shape::fragments_a][2];

    __device__ void load_biases(int tile) {
        const float *first = biases + tile * Shape::rows_b + Shape::row_b(0, 0);
#pragma unroll
        for (int n = 0; n < Shape::fragments_b; n++) bias[n] = load_as<float, 2>(first + 8 * n);
    }

  public:
    __device__ KeepLeaders(const float *biases, int tiles, u32 strip_bits)
        : biases(biases), last_tile(tiles - 1), mask((1u << strip_bits) - 1) {
        load_biases(0);
    }

    // The biases load in finish instead, into the registers that held the operands.
    __device__ void prefetch(int) {}

    __device__ float initial(int n, int column) const { return bias[n].at[column]; }

    __device__ void finish(int tile, const Shape::Sums &sums) {
        load_biases(min(tile + 1, last_tile));
        const u32 first_strip = (tile * Shape::rows_b + Shape::warp_row_b()) / KMEANS_STRIP;
#pragma unroll
        for (int n = 0; n < Shape::fragments_b; n += 2) {
#pragma unroll
            for (int i = 0; i < 2 * Shape::fragments_a; i++) {
                const float *left = &sums[i / 2][n][i % 2 * 2],
                            *right = &sums[i / 2][n + 1][i % 2 * 2];
                leaders[i / 2][i % 2].add({left[0], left[1], right[0], right[1]},
                                          (first_strip + n / 2) & mask, mask);
            }
        }
    }

    __device__ void hand_over(Handover &handover) const {
#pragma unroll
        for (int i = 0; i < 2 * Shape::fragments_a; i++)
            handover.put(Shape::row_a(i / 2, i % 2), leaders[i / 2][i % 2]);
    }
};

__device__ void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

__global__ void __launch_bounds__(Shape::threads, BLOCKS)
    kmeans_tensor_filter(ml_problem problem, kmeans_search search, const u32 *list,
                         const void *packed_rows, const kmeans_row *records,
                         const void *packed_centres, const float *biases, int *labels, float *gaps,
                         float *distances, u32 *active, kmeans_open_row *open_rows,
                         kmeans_counts *counts) {
    extern __shared__ __align__(Shape::alignment) u8 shared[];
    __shared__ u32 rows[Shape::rows_a];
    Handover &handover = *reinterpret_cast<Handover *>(shared);
    const RowsAndCentres loader{static_cast<const u8 *>(packed_rows),
                                static_cast<const u8 *>(packed_centres), rows, problem.pitch};
    const Verdicts<ML_FILTER_HALF> verdicts{search,    problem.features, records,   labels, gaps,
                                            distances, active,           open_rows, counts};
    const u32 count = count_of(search, counts);
    const int tiles = (centres_of(search, counts) + Shape::rows_b - 1) / Shape::rows_b;
    u32 changed = 0;

    for (u32 first = blockIdx.x * Shape::rows_a; first < count;
         first += gridDim.x * Shape::rows_a) {
        list_tile(rows, list, first, count);
        for_own_rows([&](u32 i) {
            prefetch(records + rows[i]);
            if (!search.by_position) prefetch(labels + rows[i]);
        });
        KeepLeaders epilogue(biases, tiles, search.strip_bits);
        TileLoop<Shape, RowsAndCentres, KeepLeaders>(loader, epilogue, tiles, problem.pitch, shared)
            .run();
        epilogue.hand_over(handover);
        __syncthreads();

        for_own_rows([&](u32 i) {
            Leaders parts[KMEANS_PARTS];
#pragma unroll
            for (u32 part = 0; part < KMEANS_PARTS; part++) {
                parts[part] = handover.get(0, part, i);
                for (u32 warp = 1; warp < WARPS_B; warp++)
                    parts[part].merge(handover.get(warp, part, i));
            }
            changed += verdicts.give(first + i, rows[i], parts, first + i < count);
        });
        // A thread reads only the entries of `rows` that it writes, and the barrier in list_tile
        // keeps the next slabs off the handover.
    }
    add_for_warp(&counts->changed, changed);
}
