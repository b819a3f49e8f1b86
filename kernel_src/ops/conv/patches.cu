// Lays out what a band of outputs reads as a matrix, so that a matrix product can do a convolution
// of many planes: a row for each input plane and tap, and a column for each output position.
// A thread copies one position's taps of one plane. DTYPE only gives the elements' size.
#include "lib/types.cuh"
#include "ops/conv/layout.cuh"

using namespace hk;

using Element = type_of<DTYPE>;

__global__ void __launch_bounds__(HK_CONV_THREADS)
    patches(Element *__restrict__ matrix, const Element *__restrict__ x, i64 pitch,
            hk_conv_band band, hk_conv_layout layout) {
    const hk_conv_axis &rows = layout.rows, &columns = layout.columns;
    const u32 height = band.extents[1], width = band.extents[2];
    const u32 positions = band.extents[0] * height * width;
    const u32 blocks_per_plane = (positions + blockDim.x - 1) / blockDim.x;
    const u32 input = blockIdx.x / blocks_per_plane;
    const u32 position = blockIdx.x % blocks_per_plane * blockDim.x + threadIdx.x;
    if (position >= positions) return;

    const u32 line = position / width;
    const int left = int(band.first[2] + position % width) * columns.stride - columns.padding;
    const int top = int(band.first[1] + line % height) * rows.stride - rows.padding;
    const Element *plane = x + ((band.first[0] + line / height) * layout.input_planes + input) *
                                   rows.inputs * columns.inputs;

    const i64 taps = i64(rows.taps) * columns.taps;
    Element *next = matrix + (input * taps + (layout.flip ? taps - 1 : 0)) * pitch + position;
    int tap_row = 0, tap_column = 0;
#pragma unroll 4
    for (i64 tap = 0; tap < taps; tap++) {
        const u32 row = top + tap_row * rows.dilation;
        const u32 column = left + tap_column * columns.dilation;
        const bool inside = row < u32(rows.inputs) && column < u32(columns.inputs);
        *next = inside ? plane[i64(row) * columns.inputs + column] : Element();
        next += layout.flip ? -pitch : pitch;
        if (++tap_column == columns.taps) tap_column = 0, tap_row++;
    }
}
