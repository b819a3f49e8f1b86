// A product of 16-bit floats on the tensor cores of sm_90a. The copy engine reads the factors where
// they lie, with either axis contiguous, and pads them with zeros.
//
// Macros: ELEMENT, ENDING and the tile's shape.
#include "lib/tile_loop.cuh"
#include "ops/linalg/tile_results.cuh"

using namespace hk;

using Shape = TileShape<Element, WARPS_A, 1, FRAGMENTS_A, FRAGMENTS_B, SLAB, STAGES, MODE>;

// A tile's rows of one factor. An axis of the batch that repeats the factor has one place.
template <int Rows, bool Across> struct MappedRows {
    const TensorMap &map;
    u32 first_row, first_depth, place[LINALG_MAPPED_BATCH_AXES];

    __device__ MappedRows(const TensorMap &map, const linalg_matrix &layout, const Part &part,
                          i64 first_row)
        : map(map), first_row(first_row), first_depth(part.split * part.product.split_depth) {
#pragma unroll
        for (int axis = 0; axis < LINALG_MAPPED_BATCH_AXES; axis++)
            place[axis] = layout.batch_steps[axis] ? part.place.along[axis] : 0;
    }

    __device__ void copy(Delivery to, u32 byte) const {
        const u32 depth = first_depth + byte / sizeof(Element);
        if constexpr (Across) {
#pragma unroll
            for (int row = 0; row < Rows; row += TILE_ACROSS_SIDE)
                copy_tile(to + row * SLAB, map, first_row + row, depth, place[0], place[1]);
        } else {
            copy_tile(to, map, depth, first_row, place[0], place[1]);
        }
    }
};

struct Factors {
    static constexpr bool has_biases = false, has_map_of_a = true;
    static constexpr int tiles = 1;
    MappedRows<Shape::rows_a, Shape::a_across> rows_a;
    MappedRows<Shape::rows_b, Shape::b_across> rows_b;
    u32 row_bytes;

    __device__ void copy_a(Delivery to, u32 byte) const { rows_a.copy(to, byte); }
    __device__ void copy_b(Delivery to, int, u32 byte) const { rows_b.copy(to, byte); }
};

// The factors' buffers are arguments only so that the launch is ordered with their other users.
__global__ void __launch_bounds__(Shape::block_threads, 1)
    group_product(const __grid_constant__ TensorMap map_of_a,
                  const __grid_constant__ TensorMap map_of_b, linalg_product product, u32 jobs,
                  const void *, const void *, const void *addend, void *c) {
    extern __shared__ __align__(Shape::alignment) u8 shared[];
    const auto loader_of = [&](u32 job) {
        const Tile<Shape::rows_a, Shape::rows_b> tile(product, job);
        const Part part(product, tile.part);
        const u32 slabs = (part.depth() * sizeof(Element) + SLAB - 1) / SLAB;
        return Factors{{map_of_a, product.a, part, tile.row},
                       {map_of_b, product.b, part, tile.column},
                       slabs * SLAB};
    };
    for_each_job<Shape>(jobs, shared, loader_of, [&](u32 job, auto multiply) {
        const auto own_job = [job] { return job; };
        StoreTile<Shape, decltype(own_job)> epilogue{product, addend, c, own_job};
        multiply(epilogue);
    });
}
