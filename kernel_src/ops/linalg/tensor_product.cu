// A product of 16-bit floats on the tensor cores. The rows of a and b are contiguous, aligned to 16
// bytes, and whole slabs long.
//
// Macros: ELEMENT, ENDING and the tile's shape.
#include "lib/tile_loop.cuh"
#include "ops/linalg/product.cuh"

using namespace hk;

using Shape = TileShape<Element, WARPS_A, WARPS_B, FRAGMENTS_A, FRAGMENTS_B, SLAB, STAGES, false>;

// A tile's rows of one factor. The last row stands in for any past it.
struct TileRows {
    const char *first;
    i64 pitch;
    u32 last;

    __device__ TileRows(const Matrix<Element> &matrix, i64 first_row, i64 rows)
        : first(matrix.address(first_row, 0)), pitch(matrix.row_step),
          last(min(rows - first_row - 1, i64(0xFFFF))) {}

    __device__ const char *at(u32 row, u32 byte) const {
        return first + min(row, last) * pitch + byte;
    }
};

struct Factors {
    TileRows rows_a, rows_b;

    __device__ const char *a(u32 row, u32 byte) const { return rows_a.at(row, byte); }
    __device__ const char *b(int, u32 row, u32 byte) const { return rows_b.at(row, byte); }
};

// Lane q of four neighbours ends with the word q of each of them.
__device__ void transpose_in_quad(u32 (&words)[4]) {
#pragma unroll
    for (int bit = 1; bit < 4; bit *= 2) {
        const bool is_upper = threadIdx.x & bit;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (i & bit) continue;
            const u32 got = __shfl_xor_sync(all_lanes, is_upper ? words[i] : words[i + bit], bit);
            words[i] = is_upper ? got : words[i];
            words[i + bit] = is_upper ? words[i + bit] : got;
        }
    }
}

struct TileResults {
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

struct StoreTile {
    const linalg_product &product;
    const void *addend;
    void *c;

    __device__ void prefetch(int) {}
    __device__ float initial(int, int) const { return 0; }

    __device__ void finish(int, const Shape::Sums &sums) const {
        const Tile<Shape::rows_a, Shape::rows_b> tile(product, block_index_again());
        const TileResults own{{Part(product, tile.part), c, addend}, tile.column};
#pragma unroll
        for (int i = 0; i < 2 * Shape::fragments_a; i++) {
#pragma unroll
            for (int n = 0; n < Shape::fragments_b; n += 4)
                own.store_fragments(tile.row + Shape::row_a(i / 2, i % 2), n, sums[i / 2], i % 2);
        }
    }
};

__global__ void __launch_bounds__(Shape::threads)
    tensor_product(linalg_product product, const void *a, const void *b, const void *addend,
                   void *c) {
    extern __shared__ __align__(Shape::alignment) u8 shared[];
    const Tile<Shape::rows_a, Shape::rows_b> tile(product, blockIdx.x);
    const Part part(product, tile.part);
    const Factors loader{{part.factor(a, product.a), tile.row, product.rows},
                         {part.factor(b, product.b), tile.column, product.columns}};
    StoreTile epilogue{product, addend, c};
    TileLoop<Shape, Factors, StoreTile>(loader, epilogue, 1, part.depth() * sizeof(Element), shared)
        .run();
}
