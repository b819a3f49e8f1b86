// Scores packed rows against all packed centres on the tensor cores, and gives each its verdict.
//
// Macros: the tile's shape; BLOCKS, how many must fit on a multiprocessor.
#include "ml/kmeans/tile.cuh"
#include "ml/kmeans/verdict.cuh"

using namespace hk;

// One tile of the listed rows against the centres.
struct RowsAndCentres {
    static constexpr bool has_biases = true, has_map_of_a = false;
    const TensorMap &centre_map;
    const u8 *packed_rows, *packed_centres;
    const float *centre_biases;
    const u32 *list;
    u32 first, count, row_bytes;
    int tiles;

    // The warp loop asks for every slab, so it keeps the answers in shared memory.
    static __device__ u32 *listed() {
        __shared__ u32 rows[Shape::rows_a];
        return rows;
    }
    __device__ u32 row(u32 i) const {
        return Shape::by_groups ? row_of(list, min(first + i, count - 1)) : listed()[i];
    }

    __device__ const u8 *a(u32 i, u32 byte) const {
        return packed_rows + byte + u64(row(i)) * row_bytes;
    }
    __device__ const u8 *b(int tile, u32 row, u32 byte) const {
        return packed_centres + u64(u32(tile)) * (Shape::rows_b * row_bytes) +
               (row * row_bytes + byte);
    }
    __device__ const float *biases(int tile) const { return centre_biases + tile * Shape::rows_b; }

    __device__ void copy_b(Delivery to, int tile, u32 byte) const {
        copy_tile(to, centre_map, byte, tile * Shape::rows_b);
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

    __device__ void get(u32 row, Leaders (&parts)[KMEANS_PARTS]) const {
#pragma unroll
        for (u32 part = 0; part < KMEANS_PARTS; part++) {
            parts[part] = get(0, part, row);
            for (u32 warp = 1; warp < WARPS_B; warp++) parts[part].merge(get(warp, part, row));
        }
    }
};

class KeepLeaders {
    const u32 mask;
    Leaders leaders[Shape::fragments_a][2];

  public:
    static constexpr bool is_long = true;

    __device__ explicit KeepLeaders(u32 strip_bits) : mask((1u << strip_bits) - 1) {}

    __device__ void finish(int tile, const Shape::Sums &sums) {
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

    // Where a quad saw all of its rows' scores, lane i gets the parts of row i, or of row i % 2.
    __device__ void trade(Leaders (&parts)[KMEANS_PARTS]) const {
        const auto trade_one = [&](auto score_of) {
            float scores[4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                Leaders own = leaders[i / 2 % Shape::fragments_a][i % 2];
                scores[i] = score_of(own);
            }
            transpose_in_quad(scores);
#pragma unroll
            for (int i = 0; i < 4; i++) score_of(parts[i]) = scores[i];
        };
#pragma unroll
        for (int i = 0; i < 7; i++)
            trade_one(
                [i](Leaders &of) -> float & { return i < 4 ? of.columns[i] : of.strips[i - 4]; });
    }
};

// Only the group loop reads the map.
__global__ void __launch_bounds__(Shape::block_threads, BLOCKS)
    kmeans_tensor_filter(ml_problem problem, kmeans_search search, const u32 *list,
                         const void *packed_rows, const kmeans_row *records,
                         const void *packed_centres, const float *biases, int *labels, float *gaps,
                         float *distances, u32 *active, kmeans_open_row *open_rows,
                         kmeans_counts *counts, const __grid_constant__ TensorMap centre_map) {
    extern __shared__ __align__(Shape::alignment) u8 shared[];
    const Verdicts<ML_FILTER_HALF> verdicts{search,    problem.features, records,   labels, gaps,
                                            distances, active,           open_rows, counts};
    const u32 count = count_of(search, counts);
    const int tiles = (centres_of(search, counts) + Shape::rows_b - 1) / Shape::rows_b;
    u32 changed = 0;

    const auto loader_of = [&](u32 job) {
        return RowsAndCentres{centre_map,
                              static_cast<const u8 *>(packed_rows),
                              static_cast<const u8 *>(packed_centres),
                              biases,
                              list,
                              job * Shape::rows_a,
                              count,
                              problem.pitch,
                              tiles};
    };
    const auto prefetch = [&](u32 row) {
        prefetch_to_l2(records + row);
        if (!search.by_position) prefetch_to_l2(labels + row);
    };
    const u32 jobs = (count + Shape::rows_a - 1) / Shape::rows_a;
    for_each_job<Shape>(jobs, shared, loader_of, [&](u32 job, auto multiply) {
        const RowsAndCentres rows = loader_of(job);
        KeepLeaders epilogue(search.strip_bits);
        Leaders parts[KMEANS_PARTS];
        if constexpr (Shape::by_groups) {
            const u32 in_quad = threadIdx.x % 4, fragment = in_quad / 2 % Shape::fragments_a;
            const u32 i = Shape::row_a(fragment, in_quad % 2), row = rows.row(i);
            prefetch(row);
            multiply(epilogue);
            epilogue.trade(parts);
            const bool is_real = rows.first + i < count && in_quad < 2 * Shape::fragments_a;
            changed += verdicts.give(rows.first + i, row, parts, is_real);
        } else {
            // A thread reads only the listed rows that it writes, and the barrier in list_tile
            // keeps the next slabs off the handover.
            Handover &handover = *reinterpret_cast<Handover *>(shared);
            list_tile(rows.listed(), list, rows.first, count);
            for_own_rows([&](u32 i) { prefetch(rows.row(i)); });
            multiply(epilogue);
            epilogue.hand_over(handover);
            __syncthreads();
            for_own_rows([&](u32 i) {
                handover.get(i, parts);
                changed +=
                    verdicts.give(rows.first + i, rows.row(i), parts, rows.first + i < count);
            });
        }
        if (job + gridDim.x >= jobs) add_for_warp(&counts->changed, changed);
    });
}
