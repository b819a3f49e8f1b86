// A product of any dtype and any strides, by fused multiply-adds. A block walks along the depth in
// slabs: it reads the next into registers while it multiplies this one from shared memory.
//
// Macros: ELEMENT and ENDING; THREADS_DOWN x THREADS_ACROSS threads, each with EACH_DOWN x
// EACH_ACROSS sums; DEPTH, of a slab; READING, with the bits that layout.cuh names.
#include "ops/linalg/slab_readers.cuh"

using namespace hk;

constexpr int tile_rows = THREADS_DOWN * EACH_DOWN, tile_columns = THREADS_ACROSS * EACH_ACROSS;

// Of four neighbouring threads, two share each run. A warp's 16-byte reads then take two passes.
__device__ u32 thread_down() { return threadIdx.x / (2 * THREADS_ACROSS) * 2 + threadIdx.x % 2; }
__device__ u32 thread_across() { return threadIdx.x / 2 % THREADS_ACROSS; }

__device__ void multiply(const Slab<tile_rows> &slab_a, const Slab<tile_columns> &slab_b,
                         Sum (&sums)[EACH_DOWN][EACH_ACROSS]) {
#pragma unroll
    for (int depth = 0; depth < DEPTH; depth++) {
        Run a[EACH_DOWN / run_length], b[runs];
#pragma unroll
        for (int run = 0; run < EACH_DOWN / run_length; run++)
            a[run] = slab_a[depth][run * THREADS_DOWN + thread_down()];
#pragma unroll
        for (int run = 0; run < runs; run++)
            b[run] = slab_b[depth][run * THREADS_ACROSS + thread_across()];
#pragma unroll
        for (int i = 0; i < EACH_DOWN; i++) {
#pragma unroll
            for (int j = 0; j < EACH_ACROSS; j++)
                sums[i][j] = multiply_add(a[i / run_length].at[i % run_length],
                                          b[j / run_length].at[j % run_length], sums[i][j]);
        }
    }
}

__device__ void sum_tile(const linalg_product &product, const void *a, const void *b,
                         Sum (&sums)[EACH_DOWN][EACH_ACROSS]) {
    __shared__ Slab<tile_rows> slabs_a[2];
    __shared__ Slab<tile_columns> slabs_b[2];
    const Tile<tile_rows, tile_columns> tile(product, blockIdx.x);
    const Part part(product, tile.part);
    auto reader_a = reader_of<tile_rows, (READING & LINALG_A_ALONG_DEPTH) != 0>(
        part.factor(a, product.a), tile.row, product.rows);
    auto reader_b = reader_of<tile_columns, (READING & LINALG_B_ALONG_DEPTH) != 0>(
        part.factor(b, product.b), tile.column, product.columns);

    const int depth = part.depth(), last = (depth - 1) / DEPTH;
    reader_a.read_last(last, depth - last * DEPTH);
    reader_b.read_last(last, depth - last * DEPTH);
#pragma unroll 1
    for (int left = last; left >= 0; left--) {
        reader_a.write(slabs_a[left % 2u]);
        reader_b.write(slabs_b[left % 2u]);
        // Before the barrier, or the compiler moves the reads behind the products.
        if (left) reader_a.read_next(), reader_b.read_next();
        __syncthreads();
        multiply(slabs_a[left % 2u], slabs_b[left % 2u], sums);
    }
}

// Two blocks of the largest tile must fit on a multiprocessor, to hide each other's barriers.
__global__ void __launch_bounds__(threads, sizeof(Sum) == 4 ? 2 : 1)
    tiled_product(linalg_product product, const void *a, const void *b, const void *addend,
                  void *c) {
    Sum sums[EACH_DOWN][EACH_ACROSS] = {};
    sum_tile(product, a, b, sums);

    const Tile<tile_rows, tile_columns> tile(product, block_index_again());
    const Results results(Part(product, tile.part), c, addend);
#pragma unroll
    for (int i = 0; i < EACH_DOWN; i++) {
        const u32 row = (i / run_length * THREADS_DOWN + thread_down()) * run_length;
#pragma unroll
        for (int run = 0; run < runs; run++)
            results.finish_and_store<run_length>(
                tile.row + (row + i % run_length),
                tile.column + (run * THREADS_ACROSS + thread_across()) * run_length,
                &sums[i][run * run_length]);
    }
}
