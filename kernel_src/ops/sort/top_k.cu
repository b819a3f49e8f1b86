// The first k of a piece of a row, in order, for about one read whatever the data.
//
// Each thread reads every blockDim.x-th group of neighbours, and notes its best group. The k-th
// best of those notes is a bar that all winners reach, so only k threads can have any. Most have
// them in their best group alone; the few crowded ones have their groups read again.
#include "lib/bitonic.cuh"
#include "lib/rows.cuh"
#include "ops/sort/order.cuh"

using namespace hk;

constexpr u32 loads_in_flight = sizeof(Key) <= 2 ? 8 : sizeof(Key) == 4 ? 4 : 2;

using Group = Vector<Key, SORT_GROUP>;

struct alignas(8) Entry {
    Ordinal ordinal;
    u32 position;

    static __device__ Entry none() { return {~Ordinal(), ~0u}; }

    __device__ bool operator<(const Entry &other) const {
        return ordinal == other.ordinal ? position < other.position : ordinal < other.ordinal;
    }
};

// Positions count from the aligned address at or before the first key, so groups are aligned.
struct GroupedPiece {
    const Key *keys;
    u32 begin, end;
    Order order;

    __device__ u32 groups() const { return (end + SORT_GROUP - 1) / SORT_GROUP; }

    template <class Visit> __device__ void visit(u32 group, Visit visit_entry) const {
#pragma unroll
        for (u32 i = 0; i < SORT_GROUP; i++) {
            const u32 at = group * SORT_GROUP + i;
            if (at >= begin && at < end) visit_entry(Entry{order(keys[at]), at});
        }
    }
};

__device__ inline Ordinal least(Ordinal a, Ordinal b) { return b < a ? b : a; }

// Of one thread's groups. The best has the position of its group's last key.
struct Notes {
    Entry best;
    Ordinal runner_up;

    __device__ void add(u32 group, Ordinal ordinal) {
        const bool is_best = ordinal < best.ordinal;
        runner_up = least(runner_up, is_best ? best.ordinal : ordinal);
        if (is_best) best = {ordinal, group * SORT_GROUP + SORT_GROUP - 1};
    }

    // No key outside the best group comes before this. Of equal groups, the first is the best.
    __device__ Entry best_of_the_rest() const {
        const u32 next_group = best.position / SORT_GROUP + blockDim.x;
        return {runner_up, runner_up == best.ordinal ? next_group * SORT_GROUP : 0};
    }
};

__device__ Notes take_notes(const GroupedPiece &piece) {
    Notes notes = {Entry::none(), ~Ordinal()};
    u32 group = threadIdx.x;
    if (group >= piece.groups()) return notes;
    notes.best.position = group * SORT_GROUP + SORT_GROUP - 1;

    const auto add_with_care = [&] {
        Ordinal best = ~Ordinal();
        piece.visit(group, [&](Entry entry) { best = least(best, entry.ordinal); });
        notes.add(group, best);
        group += blockDim.x;
    };
    if (group == 0 && piece.begin) add_with_care();
    while (group + (loads_in_flight - 1) * blockDim.x < piece.end / SORT_GROUP) {
        Group loaded[loads_in_flight];
#pragma unroll
        for (u32 i = 0; i < loads_in_flight; i++)
            loaded[i] = reinterpret_cast<const Group *>(piece.keys)[group + i * blockDim.x];
#pragma unroll
        for (const Group &keys : loaded) {
            Ordinal best = ~Ordinal();
#pragma unroll
            for (const Key key : keys.at) best = least(best, piece.order(key));
            notes.add(group, best);
            group += blockDim.x;
        }
    }
    while (group < piece.groups()) add_with_care();
    return notes;
}

extern __shared__ Entry list[];

__device__ void sort_list(u32 count) {
    bitonic_sort(count, [](u32 low, u32 high) {
        const Entry first = list[low], second = list[high];
        if (second < first) list[low] = second, list[high] = first;
    });
}

// `sources` gives each key's index, if that is not its position in the row. A piece has at least
// k keys, and a row's last takes all that is left. The block has at least k threads. Shared memory
// has the list, then a thread number for each of k.
__global__ void __launch_bounds__(1024)
    top_k(const Key *rows, const i64 *sources, sort_pieces pieces, u32 k, bool descending,
          Key *values, i64 *indices) {
    __shared__ u32 listed, crowded_count;
    u32 *crowded = reinterpret_cast<u32 *>(list + SORT_LIST_PER_THREAD * blockDim.x);

    const u32 number = blockIdx.x % u32(pieces.per_row);
    const u64 first = number * pieces.length;
    const u64 start = blockIdx.x / u32(pieces.per_row) * pieces.row_length + first;
    const u32 length = number + 1 < pieces.per_row ? pieces.length : pieces.row_length - first;
    const u32 skipped = u64(rows + start) % alignof(Group) / sizeof(Key);
    const GroupedPiece piece = {rows + start - skipped, skipped, skipped + length,
                                Order(descending)};

    const Notes notes = take_notes(piece);
    list[threadIdx.x] = notes.best;
    if (threadIdx.x == 0) listed = crowded_count = 0;
    __syncthreads();
    sort_list(blockDim.x);
    Entry bar = list[k - 1];
    __syncthreads();

    const auto enlist = [&](Entry entry) {
        if (!(bar < entry)) list[atomicAdd(&listed, 1)] = entry;
    };
    if (threadIdx.x < piece.groups() && !(bar < notes.best)) {
        if (bar < notes.best_of_the_rest())
            piece.visit(notes.best.position / SORT_GROUP, enlist);
        else
            crowded[atomicAdd(&crowded_count, 1)] = threadIdx.x;
    }
    __syncthreads();

    // A round may fill half of the list, so a fuller one is first cut to k, which raises the bar.
    const u32 threads = crowded_count;
    const u32 tasks = (piece.groups() + blockDim.x - 1) / blockDim.x * threads;
    for (u32 done = 0;; done += blockDim.x) {
        const u32 count = listed;
        __syncthreads();
        if (done >= tasks || count > SORT_GROUP * blockDim.x) {
            sort_list(count);
            if (done >= tasks) break;
            bar = list[k - 1];
            if (threadIdx.x == 0) listed = k;
            __syncthreads();
        }
        const u32 task = done + threadIdx.x;
        if (task < tasks)
            piece.visit(task / threads * blockDim.x + crowded[task % threads], enlist);
        __syncthreads();
    }

    if (threadIdx.x >= k) return;
    const u32 position = list[threadIdx.x].position - skipped;
    const u64 target = u64(blockIdx.x) * k + threadIdx.x;
    values[target] = rows[start + position];
    indices[target] = sources ? sources[start + position] : first + position;
}
