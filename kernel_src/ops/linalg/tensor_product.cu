// A product of 16-bit floats on the tensor cores. The rows of a and b are contiguous, aligned to 16
// bytes, and whole slabs long.
//
// Macros: ELEMENT, ENDING and the tile's shape.
#include "lib/warp_loop.cuh"
#include "ops/linalg/tile_results.cuh"

using namespace hk;

using Shape = TileShape<Element, WARPS_A, WARPS_B, FRAGMENTS_A, FRAGMENTS_B, SLAB, STAGES, 0>;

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
    static constexpr bool has_biases = false;
    static constexpr int tiles = 1;
    TileRows rows_a, rows_b;
    u32 row_bytes;

    __device__ const char *a(u32 row, u32 byte) const { return rows_a.at(row, byte); }
    __device__ const char *b(int, u32 row, u32 byte) const { return rows_b.at(row, byte); }
};

__global__ void __launch_bounds__(Shape::threads)
    tensor_product(linalg_product product, const void *a, const void *b, const void *addend,
                   void *c) {
    extern __shared__ __align__(Shape::alignment) u8 shared[];
    const Tile<Shape::rows_a, Shape::rows_b> tile(product, blockIdx.x);
    const Part part(product, tile.part);
    const Factors loader{{part.factor(a, product.a), tile.row, product.rows},
                         {part.factor(b, product.b), tile.column, product.columns},
                         u32(part.depth() * sizeof(Element))};
    const auto job = [] { return block_index_again(); };
    StoreTile<Shape, decltype(job)> epilogue{product, addend, c, job};
    multiply_by_warps<Shape>(loader, epilogue, shared);
}
