// What the direct kernels share. A thread has ROWS outputs in one column, so a warp's loads are
// neighbours, and the L1 cache serves the overlap between columns for a kernel of any size.
//
// SLIDING means that the stride and the dilation of rows are equal. The next tap of one output
// is then the same input as this tap of the next output, and one strip serves several taps.
#pragma once

#include "array/convert.cuh"
#include "lib/complex.cuh"
#include "ops/conv/layout.cuh"

namespace hk {

using Element = type_of<DTYPE>;

// Integers wrap around, whatever their sign.
template <class T> __device__ auto widened(T value) {
    if constexpr (is_16_bit_float<T>)
        return float(value);
    else if constexpr (is_wide_float<T> || is_complex<T>)
        return value;
    else if constexpr (sizeof(T) == 8)
        return u64(value);
    else
        return u32(value);
}

using Sum = decltype(widened(Element()));

constexpr int strip_taps = SLIDING ? HK_CONV_SLIDING_TAPS : 1;

__device__ inline int ceil_div(int a, int b) { return (a + b - 1) / b; }

// Divides `index` by `extent`, and returns the remainder.
__device__ inline int peel(u64 &index, u32 extent) {
    const u64 whole = index;
    index /= extent;
    return int(whole - index * extent);
}

__device__ inline i64 tap_index(const hk_conv_layout &layout, int row, int column) {
    const i64 index = i64(row) * layout.columns.taps + column;
    return layout.flip ? i64(layout.rows.taps) * layout.columns.taps - 1 - index : index;
}

// at[r + t] is what the output in `row + r` and `column` reads for the tap in `tap_row + t`.
struct Strip {
    Sum at[ROWS + strip_taps - 1];

    __device__ Strip(const hk_conv_layout &layout, const Element *plane, int row, int column,
                     int tap_row, int tap_column) {
        const hk_conv_axis &rows = layout.rows, &columns = layout.columns;
        const int top = row * rows.stride + tap_row * rows.dilation - rows.padding;
        const int x = column * columns.stride + tap_column * columns.dilation - columns.padding;
        const u32 height = u32(x) < u32(columns.inputs) ? rows.inputs : 0;
        const Element *next = plane + i64(top) * columns.inputs + x;
#pragma unroll
        for (int i = 0; i < ROWS + strip_taps - 1; i++) {
            at[i] = u32(top + i * rows.stride) < height ? widened(*next) : Sum();
            next += i64(rows.stride) * columns.inputs;
        }
    }
};

} // namespace hk
