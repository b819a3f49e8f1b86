// What the kernels of a product share: which part a block takes, and what becomes of the sums.
//
// Macros: ELEMENT; ENDING, one of LINALG_PLAIN, LINALG_SCALED and LINALG_PARTIAL.
#pragma once

#include "ops/linalg/matrix.cuh"

namespace hk {

using Sum = SumOf<Element>;

template <int Ending> struct Ended { using type = Element; };
template <> struct Ended<LINALG_PARTIAL> { using type = Sum; };
using Result = Ended<ENDING>::type;

// One split of one matrix of the batch.
struct Part {
    const linalg_product &product;
    const u64 split;
    const BatchPlace place;

    __device__ Part(const linalg_product &product, u64 index)
        : product(product), split(product.splits > 1 ? index / product.batch.count : 0),
          place(product.batch, index - split * product.batch.count) {}

    __device__ int depth() const {
        return min(product.split_depth, product.depth - i64(split) * product.split_depth);
    }

    __device__ Matrix<Element> factor(const void *buffer, const linalg_matrix &layout) const {
        Matrix<Element> matrix(buffer, layout, place);
        matrix.first = matrix.address(0, split * product.split_depth);
        return matrix;
    }
};

// A block's tile. The blocks that run at one time cover a patch of about `Band` tiles' height, so
// that they find each other's rows of a and b in the L2 cache.
template <int Rows, int Columns, u32 Band = 16> struct Tile {
    i64 row, column;
    u32 part;

    __device__ Tile(const linalg_product &product, u32 block) : part(block) {
        const u32 down = (product.rows - 1) / Rows + 1,
                  across = (product.columns - 1) / Columns + 1;
        u32 band = take_digit(part, down * across);
        u32 within = take_digit(band, min(Band, down) * across);
        row = i64(band * Band + take_digit(within, min(Band, down - band * Band))) * Rows;
        column = i64(within) * Columns;
    }
};

// What follows from this is worked out anew, instead of holding registers through the main loop.
__device__ inline u32 block_index_again() {
    u32 block;
    asm volatile("mov.u32 %0, %%ctaid.x;" : "=r"(block));
    return block;
}

// The addend may be c itself: an element is read before it is written, and by no other warp.
class Results {
    const linalg_product &product;
    Matrix<Result> c;
    const Matrix<Element> addend;
    const bool has_addend;

    static __device__ Sum as_sum(const linalg_scalar &scalar) {
        Sum value;
        memcpy(&value, &scalar, sizeof value);
        return value;
    }

    __device__ bool has(i64 row, i64 column) const {
        return row < product.rows && column < product.columns;
    }

  public:
    __device__ Results(const Part &part, void *c_buffer, const void *addend_buffer)
        : product(part.product), c(c_buffer, product.c, part.place),
          addend(addend_buffer, product.addend, part.place), has_addend(addend_buffer) {
        c.first += part.split * product.split_step;
    }

    __device__ Result finish(i64 row, i64 column, Sum sum) const {
        if constexpr (ENDING == LINALG_SCALED) {
            sum = as_sum(product.alpha) * sum;
            if (has_addend && has(row, column))
                sum = multiply_add(as_sum(product.beta), convert<Sum>(addend(row, column)), sum);
        }
        return convert<Result>(sum);
    }

    // Leaves out what lies past the edges. `column` is a multiple of Count.
    template <int Count>
    __device__ void store(i64 row, i64 column, const Vector<Result, Count> &values) const {
        if (Count > 1 && product.has_aligned_rows && has(row, column + Count - 1)) {
            c.template run<Count>(row, column) = values;
            return;
        }
#pragma unroll
        for (int i = 0; i < Count; i++)
            if (has(row, column + i)) c(row, column + i) = values.at[i];
    }

    template <int Count>
    __device__ void finish_and_store(i64 row, i64 column, const Sum *sums) const {
        Vector<Result, Count> values;
#pragma unroll
        for (int i = 0; i < Count; i++) values.at[i] = finish(row, column + i, sums[i]);
        store(row, column, values);
    }
};

} // namespace hk
