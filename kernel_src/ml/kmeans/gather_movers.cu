// Copies the packed centres that moved, in any order, a warp for each. The places after them get
// centres that never win.
#include "ml/kmeans/common.cuh"

using namespace hk;

// `padded` is k in whole tiles.
__global__ void __launch_bounds__(256)
    kmeans_gather_movers(u32 k, u32 padded, u32 pitch, const kmeans_centre *records,
                         const uint4 *packed, const float *biases, uint4 *movers,
                         float *mover_biases, kmeans_counts *counts) {
    const u32 chunks = pitch / sizeof(uint4), lane = threadIdx.x % 32;
    const auto copy = [&](u32 centre, u32 place, float bias) {
        for (u32 i = lane; i < chunks; i += 32)
            movers[u64(place) * chunks + i] = packed[u64(centre) * chunks + i];
        if (lane == 0) mover_biases[place] = bias;
    };
    for_each_row(padded, 32, [&](u32 index, bool) {
        if (index < k && records[index].drift != 0) {
            const u32 place = lane == 0 ? atomicAdd(&counts->gathered, 1) : 0;
            copy(index, __shfl_sync(all_lanes, place, 0), biases[index]);
        }
        if (index >= counts->moved && index <= counts->moved + KMEANS_TILE_MULTIPLE)
            copy(0, index, lowest_score);
    });
}
