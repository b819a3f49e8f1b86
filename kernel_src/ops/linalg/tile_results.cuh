// Stores a tile of sums from the tensor cores.
#pragma once

#include "lib/tile_shape.cuh"
#include "ops/linalg/product.cuh"

namespace hk {

template <class Shape> struct TileResults {
    Results results;
    i64 first_column;

    // A lane has two columns of each fragment. Four lanes trade those of four fragments, so that
    // each stores 16 bytes.
    __device__ void store_fragments(i64 row, int n, const float (*sums)[4], int half) const {
#if ENDING == 2
        static_assert(ENDING == LINALG_PARTIAL);
#pragma unroll
        for (int i = 0; i < 4; i++)
            results.finish_and_store<2>(row, first_column + Shape::row_b(n + i, 0),
                                        &sums[n + i][2 * half]);
#else
        u32 pairs[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const i64 column = first_column + Shape::row_b(n + i, 0);
            pairs[i] = results.finish(row, column, sums[n + i][2 * half]).bits |
                       u32(results.finish(row, column + 1, sums[n + i][2 * half + 1]).bits) << 16;
        }
        transpose_in_quad(pairs);
        Vector<Result, 8> values;
        memcpy(&values, pairs, sizeof values);
        const u32 lane = threadIdx.x % 4;
        results.store(row, first_column + (Shape::row_b(n + lane, 0) - 2 * lane), values);
#endif
    }
};

// The epilogue for the tile whose number `job()` gives.
template <class Shape, class Job> struct StoreTile {
    static constexpr bool is_long = true;
    const linalg_product &product;
    const void *addend;
    void *c;
    Job job;

    __device__ void finish(int, const typename Shape::Sums &sums) const {
        const Tile<Shape::rows_a, Shape::rows_b> tile(product, job());
        const TileResults<Shape> own{{Part(product, tile.part), c, addend}, tile.column};
#pragma unroll
        for (int i = 0; i < 2 * Shape::fragments_a; i++) {
#pragma unroll
            for (int n = 0; n < Shape::fragments_b; n += 4)
                own.store_fragments(tile.row + Shape::row_a(i / 2, i % 2), n, sums[i / 2], i % 2);
        }
    }
};

} // namespace hk
