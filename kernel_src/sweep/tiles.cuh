// The sweep for inputs that are transposed against the output. A block takes a square tile of the
// walk's first two axes. It reads those inputs along axis 1, which is their fastest, into shared
// memory, and then goes through the tile along axis 0, which is the output's.
#pragma once

#include "lib/walk.cuh"

namespace hk {

template <int Side, int Threads, int Slots> struct Tile {
    static constexpr int lines_at_once = Threads / Side;

    // The padding puts a column's elements in different banks.
    template <class T> using Cells = T[Side][Side + (sizeof(T) < 4 ? 4 / sizeof(T) : 1)];

    Offsets<Slots> corner; // along the outer axes only
    i64 x, y;              // the corner along axes 0 and 1
    int width, height;
    int along = threadIdx.x % Side;
    int first_line = threadIdx.x / Side;

    template <class Index, int MaxRank> __device__ Tile(const Walk<Index, MaxRank, Slots> &walk) {
        const u64 columns = walk.axes[0].extent.value;
        const u64 rows = walk.axes[1].extent.value;
        const u32 across = u32((columns + Side - 1) / Side);
        const u32 down = u32((rows + Side - 1) / Side);
        x = i64(blockIdx.x % across) * Side;
        y = i64(blockIdx.x / across % down) * Side;
        width = columns - x < Side ? int(columns - x) : Side;
        height = rows - y < Side ? int(rows - y) : Side;
        corner = walk.template offsets<2>(Index(blockIdx.x / across / down));
    }

    // `base` includes the corner. The strides are those of axes 0 and 1.
    template <class T>
    __device__ void stage(Cells<T> &cells, const char *base, i64 x_stride, i64 y_stride) const {
        T values[Side / lines_at_once] = {};
        const int lines = along < height ? width - first_line : 0;
        base += (x + first_line) * x_stride + (y + along) * y_stride;
#pragma unroll
        for (int i = 0; i < Side / lines_at_once; i++, base += lines_at_once * x_stride)
            if (i * lines_at_once < lines) values[i] = *reinterpret_cast<const T *>(base);
#pragma unroll
        for (int i = 0; i < Side / lines_at_once; i++)
            cells[first_line + i * lines_at_once][along] = values[i];
    }
};

} // namespace hk
