// A product with few columns, or of tiny matrices, where memory sets the pace and a tile would be
// nearly empty. A team shares the depth of ROWS x COLUMNS sums, and reads where the data lies.
//
// Macros: ELEMENT and ENDING; ROWS or DEPTH, whichever is not 1, the elements in one aligned read
// of a (DEPTH holds for b too); COLUMNS.
#include "ops/linalg/product.cuh"

using namespace hk;

constexpr int reads_in_flight = ROWS * DEPTH * COLUMNS <= 2 ? 8 : 4;

template <int Depth> struct Piece {
    Vector<Element, ROWS * Depth> of_a;
    Vector<Element, Depth> of_b[COLUMNS];

    // The last column stands in for any past it.
    __device__ void read(const Matrix<Element> &a, const Matrix<Element> &b, int last, int depth) {
        of_a = a.run<ROWS * Depth>(0, depth);
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) of_b[j] = b.run<Depth>(min(j, last), depth);
    }

    __device__ void add_to(Sum (&sums)[ROWS * COLUMNS]) const {
#pragma unroll
        for (int i = 0; i < ROWS * Depth; i++) {
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                Sum &sum = sums[i / Depth * COLUMNS + j];
                sum = multiply_add(convert<Sum>(of_a.at[i]), convert<Sum>(of_b[j].at[i % Depth]),
                                   sum);
            }
        }
    }
};

__global__ void __launch_bounds__(LINALG_THREADS)
    thin_product(linalg_product product, const void *a_buffer, const void *b_buffer,
                 const void *addend, void *c, linalg_team teams) {
    const u64 down = product.rows / ROWS, across = u64(product.columns + COLUMNS - 1) / COLUMNS;
    const Team team(teams, down * across * product.batch.count * product.splits);
    u64 index = team.item;
    const i64 column = take_digit(index, across) * COLUMNS, row = take_digit(index, down) * ROWS;
    const Part part(product, index);
    Matrix<Element> a = part.factor(a_buffer, product.a), b = part.factor(b_buffer, product.b);
    a.first = a.address(row, 0);
    b.first = b.address(column, 0);
    if (DEPTH > 1) a.column_step = b.column_step = sizeof(Element);

    const int last = min(product.columns - 1 - column, i64(COLUMNS));
    const int end = team.is_spare ? 0 : part.depth(), step = team.size * DEPTH;
    Sum sums[ROWS * COLUMNS] = {};
    int depth = team.lane * DEPTH;
#pragma unroll 1
    for (; depth + (reads_in_flight - 1) * step + DEPTH <= end; depth += reads_in_flight * step) {
        Piece<DEPTH> pieces[reads_in_flight];
#pragma unroll
        for (int i = 0; i < reads_in_flight; i++) pieces[i].read(a, b, last, depth + i * step);
#pragma unroll
        for (int i = 0; i < reads_in_flight; i++) pieces[i].add_to(sums);
    }
#pragma unroll 1
    for (; depth + DEPTH <= end; depth += step) {
        Piece<DEPTH> piece;
        piece.read(a, b, last, depth);
        piece.add_to(sums);
    }
#pragma unroll 1
    for (; DEPTH > 1 && depth < end; depth++) {
        Piece<1> piece;
        piece.read(a, b, last, depth);
        piece.add_to(sums);
    }

    team.add_up(sums);
    if (team.lane || team.is_spare) return;
    const Results results(part, c, addend);
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        results.finish_and_store<COLUMNS>(row + i, column, &sums[i * COLUMNS]);
}
