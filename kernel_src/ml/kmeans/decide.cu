// Labels the open rows by the float64 keys of their candidates. A block takes one crowded row, or a
// batch of the others, and shares all their candidates evenly among its groups of lanes.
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

__device__ u32 count_candidates(const kmeans_search &search, const kmeans_open_row &entry) {
    u32 count = 0;
#pragma unroll
    for (u32 code : entry.parts) count += Candidates{code}.count(search);
    return count;
}

// Up to `capacity` pairs of a row and a centre, and then their keys.
struct Pairs {
    static constexpr u32 capacity = 4 * threads;
    u32 rows[capacity], centres[capacity];
    double keys[capacity];

    __device__ Choice operator[](u32 i) const { return {keys[i], centres[i]}; }

    // The whole block calls this.
    __device__ __noinline__ void measure(u32 count, u32 k, u32 features, LaneGroup group,
                                         const Data *data, const double *centre_values) {
        __syncthreads();
        for (u32 first = threadIdx.x / 32 * 32 / group.size; first < count;
             first += threads / group.size) {
            const u32 i = first + threadIdx.x % 32 / group.size;
            const u32 centre = i < count ? centres[i] : k;
            // A group with no candidate reads nothing.
            const u32 length = centre < k ? features : 0;
            const double key = exact_key<METRIC>(Row(data, length ? rows[i] : 0, length),
                                                 Row(centre_values, centre, length), 1, group);
            if (i < count && group.lane() == 0) keys[i] = length ? key : infinity();
        }
        __syncthreads();
    }
};

__device__ Choice best_of_block(Choice best) {
    __shared__ Choice of_warp[threads / 32];
    for (u32 distance = 16; distance; distance /= 2)
        best.consider({__shfl_xor_sync(all_lanes, best.key, distance),
                       __shfl_xor_sync(all_lanes, best.centre, distance)});
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = best;
    __syncthreads();
    for (u32 warp = 0; warp < threads / 32; warp++) best.consider(of_warp[warp]);
    return best;
}

__global__ void __launch_bounds__(threads, KMEANS_DECIDING_BLOCKS)
    kmeans_decide(ml_problem problem, kmeans_search search, const u32 *list, const Data *data,
                  const double *centres, const kmeans_open_row *open_rows, int *labels,
                  kmeans_counts *counts) {
    __shared__ Pairs pairs;
    if (counts->crowding > search.most_crowding) return;
    const u32 crowded = counts->crowded, open = counts->open;
    u32 changed = 0;

    // Of `total` pairs, the entry's start at `start`, and this thread has every `step`th of those
    // from `own` to `end`.
    const auto best_of = [&](const kmeans_open_row &entry, u32 row, u32 total, u32 start, u32 own,
                             u32 end, u32 step) {
        Choice best = {infinity(), search.k - 1};
        for (u32 base = 0; base < total; base += Pairs::capacity) {
            const u32 limit = min(end, base + Pairs::capacity);
            __syncthreads();
            for (u32 i = own; i < limit; i += step) {
                pairs.rows[i - base] = row;
                pairs.centres[i - base] = candidate(search, entry, i - start);
            }
            pairs.measure(min(total - base, Pairs::capacity), search.k, problem.features,
                          {problem.lanes}, data, centres);
            for (; own < limit; own += step) best.consider(pairs[own - base]);
        }
        return best;
    };
    const auto label = [&](u32 position, u32 row, int centre) {
        int &target = labels[search.by_position ? position : row];
        changed += target != centre;
        target = centre;
    };

    // The last blocks may have no other work.
    for (u32 i = gridDim.x - 1 - blockIdx.x; i < crowded; i += gridDim.x) {
        const kmeans_open_row entry = open_rows[search.count - 1 - i];
        const u32 row = row_of(list, entry.position), count = count_candidates(search, entry);
        const Choice best =
            best_of_block(best_of(entry, row, count, 0, threadIdx.x, count, threads));
        if (threadIdx.x == 0) label(entry.position, row, best.centre);
    }

    const u32 batches = (open / (gridDim.x * threads) + 1) * gridDim.x;
    const u32 batch = open / batches + 1;
    for (u32 first = blockIdx.x * batch; first < open; first += gridDim.x * batch) {
        const bool is_real = threadIdx.x < min(batch, open - first);
        const kmeans_open_row entry = is_real ? open_rows[first + threadIdx.x] : kmeans_open_row{};
        const u32 row = row_of(list, entry.position), count = count_candidates(search, entry);
        const auto [end, total] = block_prefix(count);
        const Choice best = best_of(entry, row, total, end - count, end - count, end, 1);
        if (is_real) label(entry.position, row, best.centre);
    }
    add_for_warp(&counts->changed, changed);
}
