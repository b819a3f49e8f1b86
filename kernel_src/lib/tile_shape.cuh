// How a block's tile of sums is shared among its warps and lanes.
#pragma once

#include "lib/mma.cuh"
#include "lib/tile_layout.cuh"

namespace hk {

template <class Element_, int WarpsA, int WarpsB, int FragmentsA, int FragmentsB, int SlabBytes,
          int Stages, int Mode>
struct TileShape {
    using Element = Element_;
    using Sum = typename Mma<Element>::Sum;
    using Sums = Sum[FragmentsA][FragmentsB][4];

    static constexpr bool resident = Mode & TILE_RESIDENT, by_groups = Mode & TILE_BY_GROUPS;
    static constexpr bool a_across = Mode & TILE_A_ACROSS, b_across = Mode & TILE_B_ACROSS;
    static constexpr int warps = WarpsA * WarpsB, threads = 32 * warps; // that multiply
    static constexpr int block_threads = threads + (by_groups ? TILE_GROUP_THREADS : 0);
    static constexpr int fragments_a = FragmentsA, fragments_b = FragmentsB;
    static constexpr int rows_a = WarpsA * FragmentsA * 16, rows_b = WarpsB * FragmentsB * 8;
    static constexpr int slab_bytes = SlabBytes, stages = Stages;
    static constexpr u32 slab_size_a = rows_a * SlabBytes, slab_size_b = rows_b * SlabBytes;
    static constexpr int alignment = by_groups ? 8 * SlabBytes : 128; // of the shared memory

    // The first row of this warp's part of the tile. The warps' fragments of A alternate, so that
    // a group's lie together.
    static constexpr int between_fragments_a = WarpsA * 16;
    static __device__ u32 warp_row_a() { return threadIdx.x / 32 % WarpsA * 16; }
    static __device__ u32 warp_row_b() {
        return WarpsB == 1 ? 0 : threadIdx.x / 32 / WarpsA * FragmentsB * 8;
    }

    // The rows that give sums[m][n][2 * half + column] in this lane.
    static __device__ u32 row_a(int m, int half) {
        return warp_row_a() + between_fragments_a * m + 8 * half + threadIdx.x % 32 / 4;
    }
    static __device__ u32 row_b(int n, int column) {
        return warp_row_b() + 8 * n + threadIdx.x % 4 * 2 + column;
    }
};

// Lane q of four neighbours ends with the value q of each of them.
template <class T> __device__ void transpose_in_quad(T (&values)[4]) {
#pragma unroll
    for (int bit = 1; bit < 4; bit *= 2) {
        const bool is_upper = threadIdx.x & bit;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (i & bit) continue;
            const T got = __shfl_xor_sync(~0u, is_upper ? values[i] : values[i + bit], bit);
            values[i] = is_upper ? got : values[i];
            values[i + bit] = is_upper ? values[i + bit] : got;
        }
    }
}

} // namespace hk
