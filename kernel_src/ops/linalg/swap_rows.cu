// Repeats a panel's row swaps in the `others` columns beside it. A thread has one column.
//
// Macro: ELEMENT.
#include "ops/linalg/matrix.cuh"

using namespace hk;

__global__ void swap_rows(linalg_batch batch, void *buffer, linalg_matrix layout,
                          const void *pivot_buffer, linalg_matrix pivot_layout, int first,
                          int width, u64 others) {
    u64 index = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    const i64 other = take_digit(index, others), column = other < first ? other : other + width;
    if (index >= batch.count) return;
    const BatchPlace place(batch, index);
    const Matrix<Element> matrix(buffer, layout, place);
    const Matrix<int> pivots(pivot_buffer, pivot_layout, place);
    for (int row = first; row < first + width; row++) {
        const int partner = pivots(row, 0);
        if (partner == row) continue;
        const Element upper = matrix(row, column), lower = matrix(partner, column);
        matrix(row, column) = lower;
        matrix(partner, column) = upper;
    }
}
