// One round of a stable merge sort of slices, by their first difference. It moves their numbers:
// each finds its place by a binary search in the neighbouring run.
#include "ops/sort/runs.cuh"

using namespace hk;

// `from` has sorted runs of `run` numbers. In the first round it is null.
__global__ void __launch_bounds__(SORT_THREADS)
    merge_slices(const Key *slices, u64 count, u64 width, u64 run, const i64 *from, i64 *to) {
    const u64 at = u64(blockIdx.x) * SORT_THREADS + threadIdx.x;
    if (at >= count) return;
    const auto number_at = [&](u64 i) { return from ? from[i] : i; };
    const Key *own = slices + number_at(at) * width;
    const bool is_later = at & run;
    const u64 begin = min((at ^ run) & ~(run - 1), count), end = min(begin + run, count);
    const u64 passed = first_not(begin, end, [&](u64 i) {
        const Key *other = slices + number_at(i) * width;
        const u64 column = first_difference(other, own, width, false);
        return column == width ? is_later : ordinal_of(other[column]) < ordinal_of(own[column]);
    });
    to[(at & ~run) + (passed - begin)] = number_at(at);
}
