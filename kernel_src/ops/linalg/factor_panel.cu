// LU with partial pivoting of a panel: a whole small matrix, or a few columns of a large one. A
// team takes a panel, and each of its threads some rows. There are no more columns than rows.
//
// Macros: ELEMENT; IN_SHARED, or else the team is a whole block and works in `scratch`.
#include "ops/linalg/matrix.cuh"

using namespace hk;

using Size = decltype(pivot_size(Element{}));
using Index = type_of<IN_SHARED ? 4 : 5>;

struct Pivot {
    Size size;
    int row;
};

// The largest, and of equal ones the first, among `lanes` neighbours.
__device__ Pivot best_of_lanes(Pivot best, u32 lanes) {
    for (u32 distance = lanes / 2; distance; distance /= 2) {
        const Pivot other{__shfl_xor_sync(all_lanes, best.size, distance),
                          __shfl_xor_sync(all_lanes, best.row, distance)};
        if (other.size > best.size || (other.size == best.size && other.row < best.row))
            best = other;
    }
    return best;
}

// The working copy has the columns contiguous, an odd pitch apart.
struct Panel {
    const Team &team;
    Element *elements;
    const int rows, columns;

    __device__ Element &operator()(int row, int column) const {
        return elements[column * Index(rows | 1) + row];
    }

    // This thread's first row from `row` on.
    __device__ int own_from(int row) const { return row + (team.lane - row & team.size - 1); }

    // A NaN counts as the largest, so that it spreads instead of passing for a zero.
    __device__ Pivot find_pivot(int column) const {
        __shared__ Pivot of_warp[32];
        Pivot best{-1, 0};
        for (int row = own_from(column); row < rows; row += team.size) {
            const Size size = fmin(pivot_size((*this)(row, column)), Size(infinity()));
            if (size > best.size) best = {size, row};
        }
        best = best_of_lanes(best, min(team.size, 32u));
        const u32 warps = team.size / 32;
        if (warps > 1 && threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = best;
        __syncthreads();
        if (warps <= 1) return best;
        return best_of_lanes(of_warp[team.in_block * warps + (team.lane & warps - 1)], warps);
    }

    __device__ void swap_rows(int upper, int lower) const {
        for (int column = team.lane; column < columns; column += team.size) {
            const Element held = (*this)(upper, column);
            (*this)(upper, column) = (*this)(lower, column);
            (*this)(lower, column) = held;
        }
        __syncthreads();
    }

    // All reads come before the first write, so that they overlap.
    template <int Count>
    __device__ void subtract(int row, int pivot_row, int column, Element factor) const {
        Element values[Count];
#pragma unroll
        for (int i = 0; i < Count; i++)
            values[i] =
                multiply_add(-factor, (*this)(pivot_row, column + i), (*this)(row, column + i));
#pragma unroll
        for (int i = 0; i < Count; i++) (*this)(row, column + i) = values[i];
    }

    __device__ void eliminate_below(int step) const {
        const Element pivot = (*this)(step, step);
        for (int row = own_from(step + 1); row < rows; row += team.size) {
            const Element factor = (*this)(row, step) = quotient((*this)(row, step), pivot);
            int column = step + 1;
#pragma unroll 1
            for (; column + 4 <= columns; column += 4) subtract<4>(row, step, column, factor);
#pragma unroll 1
            for (; column < columns; column++) subtract<1>(row, step, column, factor);
        }
    }

    template <class Visit> __device__ void for_elements(Visit visit) const {
#pragma unroll 4
        for (Index i = team.lane; i < Index(rows) * columns; i += team.size)
            visit(i / columns, i % columns);
    }
};

// The panel starts at (first, first). `first_singular`, if given, falls to the index of each matrix
// with a pivot of 0.
__global__ void __launch_bounds__(1024)
    factor_panel(linalg_batch batch, void *buffer, linalg_matrix layout, void *pivot_buffer,
                 linalg_matrix pivot_layout, int first, int rows, int columns, void *scratch,
                 u64 *first_singular, linalg_team teams) {
    extern __shared__ __align__(16) u8 shared[];
    const Team team(teams, batch.count);
    const BatchPlace place(batch, team.item);
    const Matrix<Element> matrix(buffer, layout, place);
    const Matrix<int> pivots(pivot_buffer, pivot_layout, place);
    const Index size = Index(rows | 1) * columns;
    const Panel panel{team,
                      IN_SHARED ? reinterpret_cast<Element *>(shared) + team.in_block * size
                                : static_cast<Element *>(scratch) + team.item * size,
                      rows, columns};

    panel.for_elements(
        [&](int row, int column) { panel(row, column) = matrix(first + row, first + column); });
    __syncthreads();
    for (int step = 0; step < columns; step++) {
        const Pivot pivot = panel.find_pivot(step);
        panel.swap_rows(step, pivot.row);
        if (pivot.size != 0) panel.eliminate_below(step);
        if (team.lane || team.is_spare) continue;
        pivots(first + step, 0) = first + pivot.row;
        if (pivot.size == 0 && first_singular) atomicMin(first_singular, team.item);
    }
    __syncthreads();
    if (team.is_spare) return;
    panel.for_elements(
        [&](int row, int column) { matrix(first + row, first + column) = panel(row, column); });
}
