// Labels the open rows by the float64 keys of their candidates: a group of lanes for each row, or
// a whole block for a crowded one.
//
// Macros: DATA, an hk_dtype; METRIC.
#include "ml/common/exact.cuh"
#include "ml/kmeans/leaders.cuh"

using namespace hk;
using Data = type_of<DATA>;

constexpr u32 threads = 256;

struct Choice {
    double key;
    u32 centre;

    __device__ void consider(Choice other) {
        if (other.key < key || (other.key == key && other.centre < centre)) *this = other;
    }
};

// The centre that is number `index` among the candidates, or k or more if there is none.
__device__ u32 candidate(const kmeans_search &search, const kmeans_open_row &entry, u32 index) {
    u32 part = 0, code = entry.parts[0];
#pragma unroll
    for (u32 next = 1; next < KMEANS_PARTS; next++) {
        const u32 count = Candidates{code}.count(search);
        if (index >= count) index -= count, part = next, code = entry.parts[next];
    }
    const Candidates found{code};
    return index < found.count(search) ? found.centre(search, part, index) : search.k;
}

// The best of every `step`th candidate from `first`. The whole warp calls this.
__device__ __noinline__ Choice best_of(kmeans_search search, kmeans_open_row entry, Row<Data> row,
                                       const double *centres, LaneGroup group, u32 first,
                                       u32 step) {
    u32 count = 0;
    for (u32 code : entry.parts) count += Candidates{code}.count(search);
    Choice best = {infinity(), search.k - 1};
    for (u32 index = first; __any_sync(all_lanes, index < count); index += step) {
        const u32 centre = candidate(search, entry, index);
        // A group with no candidate reads nothing.
        const u32 length = centre < search.k ? row.length : 0;
        const double key =
            exact_key<METRIC>(Row(row.values, 0, length), Row(centres, centre, length), 1, group);
        if (length) best.consider({key, centre});
    }
    return best;
}

__global__ void __launch_bounds__(threads, 3)
    kmeans_decide(ml_problem problem, kmeans_search search, const u32 *list, const Data *data,
                  const double *centres, const kmeans_open_row *open_rows, int *labels,
                  kmeans_counts *counts) {
    __shared__ Choice of_warp[threads / 32];
    if (counts->crowding > search.most_crowding) return;
    const LaneGroup group{problem.lanes};
    const u32 crowded = counts->crowded;
    u32 changed = 0;

    const auto decide = [&](const kmeans_open_row &entry, u32 first, u32 step) {
        const Row row(data, row_of(list, entry.position), problem.features);
        return best_of(search, entry, row, centres, group, first, step);
    };
    const auto label = [&](u32 position, int centre) {
        int &target = labels[search.by_position ? position : row_of(list, position)];
        changed += target != centre;
        target = centre;
    };

    // These take longest, so they go to the last blocks, which have the least other work.
    for (u32 i = gridDim.x - 1 - blockIdx.x; i < crowded; i += gridDim.x) {
        const kmeans_open_row entry = open_rows[search.count - 1 - i];
        Choice best = decide(entry, threadIdx.x / group.size, threads / group.size);
        for (u32 distance = 16; distance >= group.size; distance /= 2)
            best.consider({__shfl_xor_sync(all_lanes, best.key, distance),
                           __shfl_xor_sync(all_lanes, best.centre, distance)});
        if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = best;
        __syncthreads();
        if (threadIdx.x == 0) {
            for (u32 warp = 1; warp < threads / 32; warp++) best.consider(of_warp[warp]);
            label(entry.position, best.centre);
        }
        __syncthreads();
    }

    for_each_row(counts->open, group.size, [&](u32 i, bool is_real) {
        const kmeans_open_row entry = is_real ? open_rows[i] : kmeans_open_row{};
        const Choice best = decide(entry, 0, 1);
        if (is_real && group.lane() == 0) label(entry.position, best.centre);
    });
    add_for_warp(&counts->changed, changed);
}
