// Packs a mask that is aligned to 16 bytes into bits, and counts those of each tile.
#include "lib/block.cuh"
#include "lib/walk.cuh"
#include "ops/index/layout.cuh"

using namespace hk;

// A bit for each of four bytes that is not zero. The product gathers them at the top.
__device__ u32 bits_of(u32 bytes) {
    const u32 tops = (((bytes & 0x7F7F7F7F) + 0x7F7F7F7F) | bytes) & 0x80808080;
    return tops * 0x00204081 >> 28;
}

__device__ u32 bits_of(uint4 bytes) {
    return bits_of(bytes.x) | bits_of(bytes.y) << 4 | bits_of(bytes.z) << 8 |
           bits_of(bytes.w) << 12;
}

__global__ void __launch_bounds__(INDEX_THREADS)
    count_mask(const void *__restrict__ mask, i64 start, i64 size, void *__restrict__ bits,
               void *__restrict__ counts) {
    constexpr int loads = MASK_TILE / (16 * INDEX_THREADS), apart = 16 * INDEX_THREADS;
    const i64 tile = i64(blockIdx.x) * MASK_TILE, first = tile + 16 * threadIdx.x;
    u32 found[loads] = {};
    if (tile + MASK_TILE <= size) {
#pragma unroll
        for (int i = 0; i < loads; i++)
            found[i] = bits_of(at<uint4>(mask, start + first + i * apart));
    } else {
#pragma unroll
        for (int i = 0; i < loads; i++)
#pragma unroll 4
            for (int bit = 0; bit < 16; bit++)
                if (const i64 element = first + i * apart + bit; element < size)
                    found[i] |= u32(at<u8>(mask, start + element) != 0) << bit;
    }
    u32 count = 0;
#pragma unroll
    for (int i = 0; i < loads; i++) {
        static_cast<u16 *>(bits)[(first + i * apart) / 16] = found[i];
        count += __popc(found[i]);
    }
    count = block_sum(count);
    if (threadIdx.x == 0) static_cast<i64 *>(counts)[blockIdx.x] = count;
}
