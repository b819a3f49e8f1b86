// Lists the rows whose label may have changed, by Hamerly's bounds. A row's gap is at most the
// distance to its second centre less that to its own, so the centres' moves can only use it up.
#include "ml/kmeans/common.cuh"

using namespace hk;

constexpr u32 threads = 256, each = KMEANS_PRUNE_ROWS / threads;

__global__ void __launch_bounds__(threads)
    kmeans_prune(u32 rows, u32 k, const int *labels, const kmeans_centre *centres, float *gaps,
                 u32 *list, kmeans_counts *counts) {
    __shared__ u32 block_place;
    const u32 lane = threadIdx.x % 32;
    const u32 first = blockIdx.x * KMEANS_PRUNE_ROWS + threadIdx.x / 32 * 32 * each + lane;
    const float max_drift = counts->max_drift;
    u32 label[each], active_lanes[each], active = 0;
    float gap[each];
#pragma unroll
    for (u32 i = 0; i < each; i++) {
        const u32 row = first + 32 * i;
        label[i] = row < rows ? labels[row] : k;
        gap[i] = row < rows ? gaps[row] : 0;
    }
#pragma unroll
    for (u32 i = 0; i < each; i++) {
        const bool takes_part = label[i] < k;
        gap[i] = __fsub_rd(gap[i], __fadd_ru(centres[takes_part ? label[i] : 0].drift, max_drift));
        active_lanes[i] = __ballot_sync(all_lanes, takes_part && !(gap[i] > 0));
        active += __popc(active_lanes[i]);
    }

    const Prefix<u32> prefix = block_prefix(lane == 0 ? active : 0);
    if (threadIdx.x == 0) block_place = atomicAdd(&counts->active, prefix.total);
    __syncthreads();
    u32 place = block_place + prefix.through - active;
#pragma unroll
    for (u32 i = 0; i < each; i++) {
        const u32 row = first + 32 * i;
        if (active_lanes[i] >> lane & 1)
            list[place + __popc(active_lanes[i] & ((1u << lane) - 1))] = row;
        else if (row < rows)
            gaps[row] = gap[i];
        place += __popc(active_lanes[i]);
    }
}
