// Solves L y = x in place, for the lower triangle L of a small matrix. A team takes one triangle
// and 2^width_shift columns of x into shared memory.
//
// Macro: ELEMENT.
#include "ops/linalg/matrix.cuh"

using namespace hk;

// With `is_unit` the diagonal counts as ones.
__global__ void substitute(linalg_batch batch, const void *triangle_buffer,
                           linalg_matrix triangle_layout, void *x_buffer, linalg_matrix x_layout,
                           u32 rows, i64 columns, u32 width_shift, int is_unit, linalg_team teams) {
    extern __shared__ __align__(16) u8 shared[];
    const u64 across = (columns - 1 >> width_shift) + 1;
    const Team team(teams, batch.count * across);
    u64 index = team.item;
    const i64 first_column = take_digit(index, across) << width_shift;
    const BatchPlace place(batch, index);
    const Matrix<Element> triangle(triangle_buffer, triangle_layout, place);
    const Matrix<Element> x(x_buffer, x_layout, place);

    const u32 pitch = rows | 1, width = 1 << width_shift, count = rows * width;
    Element *lower = reinterpret_cast<Element *>(shared) + team.in_block * (rows * pitch + count);
    Element *values = lower + rows * pitch;
    const auto column_of = [&](u32 i) { return first_column + (i & width - 1); };
    const auto is_own = [&](u32 i) { return !team.is_spare && column_of(i) < columns; };
    const auto solved = [&](Element value, u32 row) {
        return is_unit ? value : quotient(value, lower[row * pitch + row]);
    };

#pragma unroll 4
    for (u32 i = team.lane; i < rows * rows; i += team.size)
        lower[i / rows * pitch + i % rows] = triangle(i / rows, i % rows);
#pragma unroll 4
    for (u32 i = team.lane; i < count; i += team.size)
        values[i] = is_own(i) ? x(i >> width_shift, column_of(i)) : Element{};
    __syncthreads();
    for (u32 i = team.lane; i < width; i += team.size) values[i] = solved(values[i], 0);

    // Row `step` is final. It comes off the rows below, which makes the next one final.
    for (u32 step = 0; step < rows; step++) {
        __syncthreads();
#pragma unroll 1
        for (u32 i = (step + 1) * width + team.lane; i < count; i += team.size) {
            const u32 row = i >> width_shift;
            const Element value = multiply_add(-lower[row * pitch + step],
                                               values[step * width + (i & width - 1)], values[i]);
            values[i] = row == step + 1 ? solved(value, row) : value;
        }
    }
    for (u32 i = team.lane; i < count; i += team.size)
        if (is_own(i)) x(i >> width_shift, column_of(i)) = values[i];
}
