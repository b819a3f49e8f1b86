// Lists the rows whose label may have changed, by Hamerly's bounds. A row's gap is at most the
// distance to its second centre less that to its own, so the centres' moves can only use it up.
//
// A row whose own centre stayed can only be won by one that moved. If there is a `still` list, such
// rows go there instead.
#include "ml/kmeans/common.cuh"

using namespace hk;

constexpr u32 threads = 256, each = KMEANS_PRUNE_ROWS / threads;

// Appends rows `first + 32 * i` for the set bits i of `chosen`. The whole block calls this.
__device__ void append(u32 *list, u32 *length, u32 first, u32 chosen) {
    __shared__ u32 block_place;
    const u32 lane = threadIdx.x % 32, of_warp = LaneGroup{32}.sum(__popc(chosen));
    const Prefix<u32> prefix = block_prefix(lane == 0 ? of_warp : 0);
    if (threadIdx.x == 0) block_place = atomicAdd(length, prefix.total);
    __syncthreads();
    u32 place = block_place + prefix.through - of_warp;
#pragma unroll
    for (u32 i = 0; i < each; i++) {
        const u32 lanes = __ballot_sync(all_lanes, chosen >> i & 1);
        if (chosen >> i & 1) list[place + __popc(lanes & ((1u << lane) - 1))] = first + 32 * i;
        place += __popc(lanes);
    }
}

// `distances` may be null if `still` always is.
__global__ void __launch_bounds__(threads)
    kmeans_prune(u32 rows, u32 k, const int *labels, const kmeans_centre *centres, float *gaps,
                 float *distances, u32 *active, u32 *still, kmeans_counts *counts) {
    if (counts->is_idle) return;
    const u32 first =
        blockIdx.x * KMEANS_PRUNE_ROWS + threadIdx.x / 32 * 32 * each + threadIdx.x % 32;
    const float max_drift = counts->max_drift;
    u32 label[each], to_search = 0, to_screen = 0;
    float gap[each], distance[each], drift[each];
#pragma unroll
    for (u32 i = 0; i < each; i++) {
        const u32 row = first + 32 * i;
        label[i] = row < rows ? labels[row] : k;
        gap[i] = row < rows ? gaps[row] : 0;
        distance[i] = row < rows && distances ? distances[row] : 0;
    }
#pragma unroll
    for (u32 i = 0; i < each; i++) drift[i] = centres[label[i] < k ? label[i] : 0].drift;
#pragma unroll
    for (u32 i = 0; i < each; i++) {
        if (label[i] >= k) continue;
        const float left = __fsub_rd(gap[i], __fadd_ru(drift[i], max_drift));
        if (left > 0) {
            gaps[first + 32 * i] = left;
            if (distances) distances[first + 32 * i] = __fadd_ru(distance[i], drift[i]);
        } else {
            (still && drift[i] == 0 ? to_screen : to_search) |= 1 << i;
        }
    }
    append(active, &counts->active, first, to_search);
    if (still) append(still, &counts->still, first, to_screen);
}
