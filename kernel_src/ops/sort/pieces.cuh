// The piece of a row that a block of SORT_THREADS reads.
#pragma once

#include "lib/types.cuh"
#include "ops/sort/layout.cuh"

namespace hk {

struct Piece {
    u32 row;
    u64 first; // in the row
    u64 start; // in all the rows
    u32 length;

    // Checked mode would take the `min` of two 64-bit parameters for a pointer of unknown origin.
    __device__ Piece(sort_pieces pieces, u32 row, u32 number)
        : row(row), first(number * pieces.length), start(row * pieces.row_length + first),
          length(number + 1 < pieces.per_row ? pieces.length : pieces.row_length - first) {}

    __device__ explicit Piece(sort_pieces pieces)
        : Piece(pieces, blockIdx.x / u32(pieces.per_row), blockIdx.x % u32(pieces.per_row)) {}

    // Calls `visit(element, position in the piece)`, with several loads in flight.
    template <class T, class Visit> __device__ void for_each(const T *rows, Visit visit) const {
        constexpr u32 loads = sizeof(T) <= 4 ? 16 : 64 / sizeof(T), step = loads * SORT_THREADS;
        const T *elements = rows + start;
        const u32 whole = length / step * step;
        for (u32 at = threadIdx.x; at < whole; at += step) {
            T loaded[loads];
#pragma unroll
            for (u32 i = 0; i < loads; i++) loaded[i] = (elements + at)[i * SORT_THREADS];
#pragma unroll
            for (u32 i = 0; i < loads; i++) visit(loaded[i], at + i * SORT_THREADS);
        }
#pragma unroll 4
        for (u32 at = whole + threadIdx.x; at < length; at += SORT_THREADS) visit(elements[at], at);
    }
};

} // namespace hk
