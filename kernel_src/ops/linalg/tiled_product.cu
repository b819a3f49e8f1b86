// A product of any dtype and any strides, by fused multiply-adds. A block walks along the depth in
// slabs: it reads the next into registers while it multiplies this one from shared memory.
//
// Macros: ELEMENT and ENDING; THREADS_DOWN x THREADS_ACROSS threads, each with EACH x EACH sums;
// DEPTH, of a slab; ALONG_DEPTH, with bit 0 set if a's elements lie closest along the depth, and
// bit 1 if b's do.
#include "ops/linalg/product.cuh"

using namespace hk;

constexpr int threads = THREADS_DOWN * THREADS_ACROSS;

// A thread's rows and columns come in runs, each of them one access to shared memory.
constexpr int run_length = EACH * sizeof(Sum) < 16 ? EACH : 16 / sizeof(Sum);
constexpr int runs = EACH / run_length;
using Run = Vector<Sum, run_length>;

// The depth is the slow axis. The extra run puts the next depth's stores in other banks.
template <int Rows> using Slab = Run[DEPTH][Rows / run_length + 1];

// Neighbouring threads read neighbouring elements: a thread has several rows at one depth, or
// several depths of one row. Rows past the edge are not read.
template <int Rows, bool AlongDepth> class SlabReader {
    static constexpr int count = Rows * DEPTH / threads;
    static_assert(count * threads == Rows * DEPTH && threads % Rows == 0 && threads % DEPTH == 0);

    const int row = AlongDepth ? threadIdx.x / DEPTH * count : threadIdx.x % Rows;
    const int depth = AlongDepth ? threadIdx.x % DEPTH : threadIdx.x / Rows * count;
    const char *next;
    const i64 step, slab_step;
    const int rows_left;
    Element held[count];

    __device__ bool has_row(int i) const { return (AlongDepth ? i : 0) < rows_left; }

  public:
    __device__ SlabReader(const Matrix<Element> &matrix, i64 first_row, i64 rows)
        : next(matrix.address(first_row + row, depth)),
          step(AlongDepth ? matrix.row_step : matrix.column_step),
          slab_step(DEPTH * matrix.column_step), rows_left(min(rows - first_row, i64(Rows)) - row) {
    }

    // The last slab may be short, and is filled with zeros. It goes first, so that the loop over
    // the others needs no such test.
    __device__ void read_last(int slab, int depth_left) {
        const char *from = next + slab * slab_step;
#pragma unroll
        for (int i = 0; i < count; i++, from += step) {
            const bool is_inside = has_row(i) && depth + (AlongDepth ? 0 : i) < depth_left;
            held[i] = is_inside ? *reinterpret_cast<const Element *>(from) : Element{};
        }
    }

    __device__ void read_next() {
        const char *from = next;
#pragma unroll
        for (int i = 0; i < count; i++, from += step)
            if (has_row(i)) held[i] = *reinterpret_cast<const Element *>(from);
        next += slab_step;
    }

    __device__ void write(Slab<Rows> &slab) const {
        if constexpr (AlongDepth && count % run_length == 0) {
#pragma unroll
            for (int i = 0; i < count; i += run_length) {
                Run run;
#pragma unroll
                for (int j = 0; j < run_length; j++) run.at[j] = convert<Sum>(held[i + j]);
                slab[depth][(row + i) / run_length] = run;
            }
        } else {
#pragma unroll
            for (int i = 0; i < count; i++) {
                Sum *line = reinterpret_cast<Sum *>(slab[AlongDepth ? depth : depth + i]);
                line[AlongDepth ? row + i : row] = convert<Sum>(held[i]);
            }
        }
    }
};

constexpr int tile_rows = THREADS_DOWN * EACH, tile_columns = THREADS_ACROSS * EACH;

// Of four neighbouring threads, two share each run. A warp's 16-byte reads then take two passes.
__device__ u32 thread_down() { return threadIdx.x / (2 * THREADS_ACROSS) * 2 + threadIdx.x % 2; }
__device__ u32 thread_across() { return threadIdx.x / 2 % THREADS_ACROSS; }

__device__ void multiply(const Slab<tile_rows> &slab_a, const Slab<tile_columns> &slab_b,
                         Sum (&sums)[EACH][EACH]) {
#pragma unroll
    for (int depth = 0; depth < DEPTH; depth++) {
        Run a[runs], b[runs];
#pragma unroll
        for (int run = 0; run < runs; run++) {
            a[run] = slab_a[depth][run * THREADS_DOWN + thread_down()];
            b[run] = slab_b[depth][run * THREADS_ACROSS + thread_across()];
        }
#pragma unroll
        for (int i = 0; i < EACH; i++) {
#pragma unroll
            for (int j = 0; j < EACH; j++)
                sums[i][j] = multiply_add(a[i / run_length].at[i % run_length],
                                          b[j / run_length].at[j % run_length], sums[i][j]);
        }
    }
}

__device__ void sum_tile(const linalg_product &product, const void *a, const void *b,
                         Sum (&sums)[EACH][EACH]) {
    __shared__ Slab<tile_rows> slabs_a[2];
    __shared__ Slab<tile_columns> slabs_b[2];
    const Tile<tile_rows, tile_columns> tile(product, blockIdx.x);
    const Part part(product, tile.part);
    SlabReader<tile_rows, ALONG_DEPTH & 1> reader_a(part.factor(a, product.a), tile.row,
                                                    product.rows);
    SlabReader<tile_columns, ALONG_DEPTH / 2> reader_b(part.factor(b, product.b), tile.column,
                                                       product.columns);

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
    Sum sums[EACH][EACH] = {};
    sum_tile(product, a, b, sums);

    const Tile<tile_rows, tile_columns> tile(product, block_index_again());
    const Results results(Part(product, tile.part), c, addend);
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        const u32 row = (i / run_length * THREADS_DOWN + thread_down()) * run_length;
#pragma unroll
        for (int run = 0; run < runs; run++)
            results.finish_and_store<run_length>(
                tile.row + (row + i % run_length),
                tile.column + (run * THREADS_ACROSS + thread_across()) * run_length,
                &sums[i][run * run_length]);
    }
}
