// Bring a slab of one factor of tiled_product.cu through registers into shared memory.
//
// Macros: those of that kernel.
#pragma once

#include "ops/linalg/product.cuh"

namespace hk {

constexpr int threads = THREADS_DOWN * THREADS_ACROSS;

// A thread's rows and columns come in runs, each of them one access to shared memory.
constexpr int run_length = EACH_ACROSS * sizeof(Sum) < 16 ? EACH_ACROSS : 16 / sizeof(Sum);
constexpr int runs = EACH_ACROSS / run_length;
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

// The same for a factor that lies in whole, aligned runs, so that one load reads several elements.
// The last run stands in for those past the edge.
template <int Rows, bool AlongDepth> class RunReader {
    static constexpr int in_line = (AlongDepth ? DEPTH : Rows) / run_length;
    static constexpr int lines_at_once = threads / in_line;
    static constexpr int count = (AlongDepth ? Rows : DEPTH) / lines_at_once;
    using Loaded = Vector<Element, run_length>;

    const int line = threadIdx.x / in_line, along = threadIdx.x % in_line * run_length;
    const i64 slab_step;
    const char *next[count];
    Loaded held[count];

    __device__ int row(int i) const { return AlongDepth ? line + i * lines_at_once : along; }
    __device__ int depth(int i) const { return AlongDepth ? along : line + i * lines_at_once; }

  public:
    __device__ RunReader(const Matrix<Element> &matrix, i64 first_row, i64 rows)
        : slab_step(DEPTH * (AlongDepth ? i64(sizeof(Element)) : matrix.column_step)) {
#pragma unroll
        for (int i = 0; i < count; i++)
            next[i] = matrix.address(min(first_row + row(i), rows - (AlongDepth ? 1 : run_length)),
                                     depth(i));
    }

    __device__ void read_last(int slab, int depth_left) {
#pragma unroll
        for (int i = 0; i < count; i++)
            held[i] = depth(i) < depth_left
                          ? *reinterpret_cast<const Loaded *>(next[i] + slab * slab_step)
                          : Loaded{};
    }

    __device__ void read_next() {
#pragma unroll
        for (int i = 0; i < count; i++) {
            held[i] = *reinterpret_cast<const Loaded *>(next[i]);
            next[i] += slab_step;
        }
    }

    __device__ void write(Slab<Rows> &slab) const {
#pragma unroll
        for (int i = 0; i < count; i++) {
            const Run run = load_as<Sum, run_length>(held[i].at);
            if (!AlongDepth) slab[depth(i)][row(i) / run_length] = run;
#pragma unroll
            for (int j = 0; AlongDepth && j < run_length; j++)
                reinterpret_cast<Sum *>(slab[depth(i) + j])[row(i)] = run.at[j];
        }
    }
};

template <int Rows, bool AlongDepth>
__device__ auto reader_of(const Matrix<Element> &matrix, i64 first_row, i64 rows) {
    if constexpr (READING & LINALG_IN_RUNS)
        return RunReader<Rows, AlongDepth>(matrix, first_row, rows);
    else
        return SlabReader<Rows, AlongDepth>(matrix, first_row, rows);
}

} // namespace hk
