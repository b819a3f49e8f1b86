// A convolution with few output planes to a group, or with a connection table.
// A thread keeps a tile of ROWS outputs in each of PLANES planes in registers.
#include "ops/conv/strip.cuh"

using namespace hk;

using Tile = Sum[PLANES][ROWS];

// Adds one input plane's share. `kernels` has its kernel for each plane of the tile.
__device__ void accumulate(Tile &sums, const hk_conv_layout &layout, const Element *plane,
                           const Element *const (&kernels)[PLANES], int row, int column) {
    for (int tap_row = 0; tap_row < layout.rows.taps; tap_row += strip_taps) {
        for (int tap_column = 0; tap_column < layout.columns.taps; tap_column++) {
            const Strip strip(layout, plane, row, column, tap_row, tap_column);
#pragma unroll
            for (int t = 0; t < strip_taps; t++) {
                if (tap_row + t >= layout.rows.taps) break;
                const i64 tap = tap_index(layout, tap_row + t, tap_column);
#pragma unroll
                for (int p = 0; p < PLANES; p++) {
                    const Sum weight = widened(kernels[p][tap]);
#pragma unroll
                    for (int r = 0; r < ROWS; r++) sums[p][r] += strip.at[r + t] * weight;
                }
            }
        }
    }
}

// With a table, each output plane is a group, whose links run from its entry in `starts` to the
// next. `bias` may be null too.
__global__ void __launch_bounds__(HK_CONV_THREADS)
    direct(Element *__restrict__ y, const Element *__restrict__ x, const Element *__restrict__ w,
           const Element *bias, const hk_conv_link *links, const int *starts,
           hk_conv_layout layout) {
    u64 image = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    const int column = peel(image, layout.columns.outputs);
    const int row = peel(image, ceil_div(layout.rows.outputs, ROWS)) * ROWS;
    const int member = peel(image, ceil_div(layout.group_outputs, PLANES)) * PLANES;
    const int group = peel(image, layout.groups);
    if (image >= u64(layout.images)) return;

    // A tile that sticks out of its group repeats the last plane, and does not store it.
    const int first = group * layout.group_outputs + member;
    const int planes = min(PLANES, layout.group_outputs - member);
    Tile sums;
#pragma unroll
    for (int p = 0; p < PLANES; p++) {
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            sums[p][r] = bias ? widened(bias[first + min(p, planes - 1)]) : Sum();
    }

    const i64 plane_size = i64(layout.rows.inputs) * layout.columns.inputs;
    const i64 kernel_size = i64(layout.rows.taps) * layout.columns.taps;
    const int end = links ? starts[group + 1] : layout.group_inputs;
    for (int i = links ? starts[group] : 0; i < end; i++) {
        const Element *kernels[PLANES];
#pragma unroll
        for (int p = 0; p < PLANES; p++) {
            const i64 in_group = i64(first + min(p, planes - 1)) * layout.group_inputs + i;
            kernels[p] = w + (links ? links[i].kernel : in_group) * kernel_size;
        }
        const int input = links ? links[i].input : group * layout.group_inputs + i;
        accumulate(sums, layout, x + (image * layout.input_planes + input) * plane_size, kernels,
                   row, column);
    }

#pragma unroll
    for (int p = 0; p < PLANES; p++) {
        const i64 top = i64(image * layout.output_planes + first + p) * layout.rows.outputs + row;
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            if (p < planes && row + r < layout.rows.outputs)
                y[(top + r) * layout.columns.outputs + column] = convert<Element>(sums[p][r]);
    }
}
