// The sweep for inputs that are transposed against the output. A block takes a square tile of the
// walk's first two axes. It reads those inputs along axis 1, which is their fastest, into shared
// memory, and then goes through the tile along axis 0, which is the output's.
#pragma once

#include "sweep/operands.cuh"

namespace hk {

template <int Slots> struct TilePlace {
    Offsets<Slots> offsets;

    __device__ i64 offset(int slot, int) const { return offsets[slot]; }
};

template <int Side, int Threads, int Slots> struct Tile {
    static constexpr int lines_at_once = Threads / Side;

    Offsets<Slots> corner;
    const i64 *strides[2];
    int extents[2];
    int along = threadIdx.x % Side;
    int first_line = threadIdx.x / Side;

    template <class Index, int MaxRank>
    __device__ Tile(const Walk<Index, MaxRank, Slots> &walk, const Offsets<Slots> &starts)
        : corner(starts) {
        u32 rest = blockIdx.x;
#pragma unroll
        for (int axis = 0; axis < 2; axis++) {
            const i64 extent = walk.axes[axis].extent.value;
            const u32 tiles = u32(u64(extent + Side - 1) / Side);
            const i64 start = i64(rest % tiles) * Side;
            rest /= tiles;
            strides[axis] = walk.axes[axis].strides;
            extents[axis] = int(extent - start < Side ? extent - start : Side);
#pragma unroll
            for (int i = 0; i < Slots; i++) corner.of[i] += start * strides[axis][i];
        }
        const Offsets<Slots> outer = walk.template offsets<2>(Index(rest));
#pragma unroll
        for (int i = 0; i < Slots; i++) corner.of[i] += outer[i];
    }

    __device__ bool has(int x, int y) const { return x < extents[0] && y < extents[1]; }

    __device__ TilePlace<Slots> place(int x, int y) const {
        TilePlace<Slots> place{corner};
#pragma unroll
        for (int i = 0; i < Slots; i++)
            place.offsets.of[i] += x * strides[0][i] + y * strides[1][i];
        return place;
    }

    // The padding puts a column's elements in different banks.
    template <class Operand> __device__ auto &cell(int x, int y) const {
        using T = typename Operand::Element;
        __shared__ T cells[Side][Side + (sizeof(T) < 4 ? 4 / sizeof(T) : 1)];
        return cells[x][y];
    }

    template <class Operand> __device__ void stage(const Operand &operand) const {
        if constexpr (Operand::is_staged) {
            using T = typename Operand::Element;
            T values[Side / lines_at_once] = {};
            i64 offset = place(first_line, along).offset(Operand::slot, 0);
#pragma unroll
            for (int i = 0; i < Side / lines_at_once; i++) {
                if (has(first_line + i * lines_at_once, along))
                    values[i] = at<T>(operand.base, offset);
                offset += lines_at_once * strides[0][Operand::slot];
            }
#pragma unroll
            for (int i = 0; i < Side / lines_at_once; i++)
                cell<Operand>(first_line + i * lines_at_once, along) = values[i];
        }
    }

    template <class Operand> __device__ void load(Operand &operand, int pack, int y) const {
        if constexpr (Operand::is_staged)
            operand.value(pack, 0) = cell<Operand>(along, y);
        else
            operand.load(pack, place(along, y));
    }
};

template <class Body, int Side, int Packs, int Threads, class Index, int MaxRank, int Slots,
          class... Operands>
__device__ void sweep_tiles(const Walk<Index, MaxRank, Slots> &walk, const Offsets<Slots> &starts,
                            Operands... operands) {
    const Tile<Side, Threads, Slots> tile(walk, starts);
    constexpr int gap = Threads / Side;
    (tile.stage(operands), ...);
    __syncthreads();
#pragma unroll 1
    for (int y = tile.first_line; tile.has(tile.along, y); y += Packs * gap) {
#pragma unroll
        for (int pack = 0; pack < Packs; pack++)
            if (tile.has(0, y + pack * gap)) (tile.load(operands, pack, y + pack * gap), ...);
#pragma unroll
        for (int pack = 0; pack < Packs; pack++) {
            if (!tile.has(0, y + pack * gap)) break;
            Body::apply(operands.value(pack, 0)...);
            (operands.store(pack, tile.place(tile.along, y + pack * gap)), ...);
        }
    }
}

} // namespace hk
