// Labels the open rows. A block takes a batch of them, and shares out the pairs
// of a row and a candidate. Float32 brackets leave most rows one candidate, and the float64 keys
// decide the rest.
//
// Macros: DATA, an hk_dtype; METRIC.
#include "ml/common/exact.cuh"
#include "ml/kmeans/estimate.cuh"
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

// Integers in the order of the floats.
__device__ int ordered(float value) {
    const int bits = __float_as_int(value);
    return bits < 0 ? bits ^ 0x7FFFFFFF : bits;
}

// A member is a row's place in the batch. Its pairs follow those of the member before.
struct Batch {
    kmeans_open_row entries[threads];
    u32 rows[threads], ends[threads];
    int bars[threads]; // the least upper bracket so far, ordered
    u32 contenders[threads], sole_centres[threads];

    __device__ u32 start(u32 member) const { return member ? ends[member - 1] : 0; }

    __device__ u32 member_of(u32 pair) const {
        u32 member = 0;
#pragma unroll
        for (u32 step = threads / 2; step; step /= 2)
            if (ends[member + step - 1] <= pair) member += step;
        return member;
    }
};

// The pairs that are being looked at, and those of them that need a key.
struct Window {
    static constexpr u32 size = 4 * threads;
    u8 members[size];
    u32 centres[size];
    float lows[size];
    u32 contested_count, contested[size];
    double keys[size];
};

__shared__ Batch batch;
__shared__ Window window;

// Calls `visit(i, is_real)` for each i below `count`, with a group of lanes each.
template <class Visit> __device__ void share_out(u32 count, LaneGroup group, Visit visit) {
    const u32 shift = __ffs(group.size) - 1;
#pragma unroll 1
    for (u32 first = threadIdx.x / 32 * 32 >> shift; first < count; first += threads >> shift) {
        const u32 i = first + (threadIdx.x % 32 >> shift);
        visit(min(i, count - 1), i < count);
    }
    __syncthreads();
}

template <class Visit> __device__ void for_each_pair(u32 count, Visit visit) {
#pragma unroll 1
    for (u32 i = threadIdx.x; i < count; i += threads) visit(i);
    __syncthreads();
}

// The whole block makes each call together.
struct Decider {
    const ml_problem &problem;
    const kmeans_search &search;
    const Data *data;
    const double *centres;
    const float *rounded_centres;

    __device__ void bracket(u32 count) const {
        const LaneGroup group{problem.lanes};
        share_out(count, group, [&](u32 i, bool is_real) {
            const u32 member = window.members[i], centre = window.centres[i];
            const u32 length = is_real && centre < search.k ? problem.features : 0;
            const auto [low, high] = estimate_key<METRIC>(
                Row(data, batch.rows[member], length), Row(rounded_centres, centre, length), group);
            if (!length || group.lane() != 0) return;
            window.lows[i] = low;
            if (high < infinity()) atomicMin(batch.bars + member, ordered(high));
        });
    }

    __device__ bool contends(u32 i) const {
        if (window.centres[i] >= search.k) return false;
        const float low = window.lows[i];
        return !(low < infinity()) || ordered(low) <= batch.bars[window.members[i]];
    }

    __device__ void measure(u32 count) const {
        const LaneGroup group{problem.lanes};
        share_out(count, group, [&](u32 place, bool is_real) {
            const u32 i = window.contested[place];
            const double key =
                exact_key<METRIC>(Row(data, batch.rows[window.members[i]], problem.features),
                                  Row(centres, window.centres[i], problem.features), 1, group);
            if (is_real && group.lane() == 0) window.keys[place] = key;
        });
    }

    // Brings `best`, which is this thread's member's, up to date with `count` pairs from `first`.
    __device__ void look_at(u32 first, u32 count, Choice &best) const {
        // Only keys can be compared between windows.
        const auto is_settled = [&](u32 member) {
            return batch.contenders[member] == 1 && batch.start(member) >= first &&
                   batch.ends[member] <= first + count;
        };
        batch.contenders[threadIdx.x] = 0;
        if (threadIdx.x == 0) window.contested_count = 0;
        for_each_pair(count, [&](u32 i) {
            const u32 member = batch.member_of(first + i);
            window.members[i] = member;
            window.centres[i] =
                candidate(search, batch.entries[member], first + i - batch.start(member));
        });
        bracket(count);
        for_each_pair(count, [&](u32 i) {
            if (contends(i)) atomicAdd(batch.contenders + window.members[i], 1);
        });
        for_each_pair(count, [&](u32 i) {
            if (!contends(i)) return;
            if (is_settled(window.members[i]))
                batch.sole_centres[window.members[i]] = window.centres[i];
            else
                window.contested[atomicAdd(&window.contested_count, 1)] = i;
        });
        const u32 contested = window.contested_count;
        measure(contested);

        if (is_settled(threadIdx.x)) {
            best.centre = batch.sole_centres[threadIdx.x];
        } else if (batch.contenders[threadIdx.x]) {
            for (u32 place = 0; place < contested; place++)
                if (const u32 i = window.contested[place]; window.members[i] == threadIdx.x)
                    best.consider({window.keys[place], window.centres[i]});
        }
        __syncthreads();
    }

    // A thread with no row gives an empty entry.
    __device__ u32 nearest(const kmeans_open_row &entry, u32 row) const {
        const auto [end, total] = block_prefix(count_candidates(search, entry));
        batch.entries[threadIdx.x] = entry;
        batch.rows[threadIdx.x] = row;
        batch.ends[threadIdx.x] = end;
        batch.bars[threadIdx.x] = ordered(infinity());
        __syncthreads();
        Choice best = {infinity(), search.k - 1};
#pragma unroll 1
        for (u32 first = 0; first < total; first += Window::size)
            look_at(first, min(total - first, Window::size), best);
        return best.centre;
    }
};

__global__ void __launch_bounds__(threads, KMEANS_DECIDING_BLOCKS)
    kmeans_decide(ml_problem problem, kmeans_search search, const u32 *list, const Data *data,
                  const double *centres, const float *rounded_centres,
                  const kmeans_open_row *open_rows, int *labels, kmeans_counts *counts) {
    const Decider decider{problem, search, data, centres, rounded_centres};
    const u32 crowded = counts->crowded, open = counts->open;
    if (open + crowded == 0 || counts->crowding > search.most_crowding) return;
    u32 changed = 0;

    // Each batch gets the same share of the crowded rows, and of the others.
    const u32 most_each =
        min(threads - 2, (1u << 31) / (search.k + KMEANS_STRIP)); // u32 counts their pairs
    const u32 batches = ((open + crowded) / most_each / gridDim.x + 1) * gridDim.x;
    const u32 open_each = (open + batches - 1) / batches;
#pragma unroll 1
    for (u32 number = blockIdx.x; number < batches; number += gridDim.x) {
        const bool is_crowded = threadIdx.x >= open_each;
        // The last batches have the fewest open rows, so the crowded ones start there.
        const u64 place = is_crowded
                              ? u64(threadIdx.x - open_each) * batches + (batches - 1 - number)
                              : u64(number) * open_each + threadIdx.x;
        const bool is_real = place < (is_crowded ? crowded : open);
        const kmeans_open_row entry =
            is_real ? open_rows[is_crowded ? search.count - 1 - place : place] : kmeans_open_row{};
        const u32 row = is_real ? row_of(list, entry.position) : 0;
        int *label = labels + (search.by_position ? entry.position : row);
        const int old_label = is_real ? *label : 0, centre = decider.nearest(entry, row);
        if (!is_real || centre == old_label) continue;
        *label = centre;
        changed++;
    }
    add_for_warp(&counts->changed, changed);
}
