// Copies matrices with their rows in the order that the pivots' swaps leave, or with `undoes` the
// other way. No source stands for the identity. A team follows one row through all the swaps.
//
// Macros: ELEMENT; PIVOT, the pivots' dtype.
#include "ops/linalg/matrix.cuh"

using namespace hk;

// `first_bad`, if given, falls to 0 if a pivot names no row. Such a swap is left out.
__global__ void permute_rows(linalg_batch batch, void *target_buffer, linalg_matrix target_layout,
                             const void *source_buffer, linalg_matrix source_layout,
                             const void *pivot_buffer, linalg_matrix pivot_layout, int rows,
                             i64 columns, int undoes, u64 *first_bad, linalg_team teams) {
    const Team team(teams, batch.count * rows);
    if (team.is_spare) return;
    u64 index = team.item;
    const int before = take_digit<u64>(index, rows);
    const BatchPlace place(batch, index);
    const Matrix<type_of<PIVOT>> pivots(pivot_buffer, pivot_layout, place);
    if (first_bad && u64(pivots(before, 0)) >= rows) atomicMin(first_bad, 0ull);
    int after = before;
#pragma unroll 8
    for (int row = 0; row < rows; row++) {
        const u64 given = pivots(row, 0);
        const int partner = given < rows ? given : row;
        after = after == row ? partner : after == partner ? row : after;
    }

    const Matrix<Element> target(target_buffer, target_layout, place);
    const Matrix<Element> source(source_buffer, source_layout, place);
    const int to = undoes ? before : after, from = undoes ? after : before;
#pragma unroll 4
    for (i64 column = team.lane; column < columns; column += team.size)
        target(to, column) =
            source_buffer ? source(from, column) : convert<Element>(column == from);
}
