// The weight gradient for few planes to a group, or for a connection table. A warp sums a tile of
// one kernel's taps over one of `slices` shares of the outputs, into partials[slice][kernel][tap].
#include "ops/conv/strip.cuh"

using namespace hk;

constexpr int tile_columns = HK_CONV_GRADIENT_COLUMNS;

template <class T> __device__ T sum_of_lanes(T value) {
    if constexpr (is_complex<T>) {
        return {sum_of_lanes(value.real), sum_of_lanes(value.imag)};
    } else {
#pragma unroll
        for (int distance = 16; distance; distance /= 2)
            value += __shfl_xor_sync(~0u, value, distance);
        return value;
    }
}

__device__ hk_conv_link link_in_groups(const hk_conv_layout &layout, int kernel) {
    const int output = kernel / layout.group_inputs, group = output / layout.group_outputs;
    return {group * layout.group_inputs + kernel % layout.group_inputs, output, kernel};
}

// `links` may be null.
__global__ void __launch_bounds__(HK_CONV_THREADS)
    direct_gradient(Sum *__restrict__ partials, const Element *__restrict__ x,
                    const Element *__restrict__ gradient, const hk_conv_link *links, int kernels,
                    u64 slices, hk_conv_layout layout) {
    const hk_conv_axis &rows = layout.rows, &columns = layout.columns;
    u64 slice = (u64(blockIdx.x) * blockDim.x + threadIdx.x) / 32;
    const int tap_column = peel(slice, ceil_div(columns.taps, tile_columns)) * tile_columns;
    const int tap_row = peel(slice, ceil_div(rows.taps, strip_taps)) * strip_taps;
    const int number = peel(slice, kernels);
    if (slice >= slices) return;
    const hk_conv_link link = links ? links[number] : link_in_groups(layout, number);

    Sum sums[strip_taps][tile_columns] = {};
    for (u64 item = slice * 32 + threadIdx.x % 32;; item += slices * 32) {
        u64 image = item;
        const int column = peel(image, columns.outputs);
        const int row = peel(image, ceil_div(rows.outputs, ROWS)) * ROWS;
        if (image >= u64(layout.images)) break;

        const int height = min(ROWS, rows.outputs - row);
        const i64 top = i64(image * layout.output_planes + link.output) * rows.outputs + row;
        Sum factors[ROWS];
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            factors[r] =
                r < height ? widened(gradient[(top + r) * columns.outputs + column]) : Sum();

        const Element *plane =
            x + (image * layout.input_planes + link.input) * rows.inputs * columns.inputs;
#pragma unroll
        for (int c = 0; c < tile_columns; c++) {
            if (tap_column + c >= columns.taps) break;
            const Strip strip(layout, plane, row, column, tap_row, tap_column + c);
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
#pragma unroll
                for (int t = 0; t < strip_taps; t++) // a missing row must not give 0 * infinity
                    if (r < height) sums[t][c] += strip.at[r + t] * factors[r];
            }
        }
    }

    Sum *taps = partials + (slice * kernels + link.kernel) * rows.taps * columns.taps;
#pragma unroll
    for (int t = 0; t < strip_taps; t++) {
#pragma unroll
        for (int c = 0; c < tile_columns; c++) {
            const Sum sum = sum_of_lanes(sums[t][c]);
            if (threadIdx.x % 32 == 0 && tap_row + t < rows.taps && tap_column + c < columns.taps)
                taps[tap_index(layout, tap_row + t, tap_column + c)] = sum;
        }
    }
}
