// A binary search for each value, which gives its place or whether it is there.
#include "ops/sort/order.cuh"

using namespace hk;

// With `mixed_signs`, one side is uint64 and the other int64, and both have come as int64.
__global__ void __launch_bounds__(SORT_THREADS)
    search(const Key *sorted, u64 length, const Key *values, u64 count, u32 wanted,
           bool mixed_signs, void *results) {
    const u64 at = u64(blockIdx.x) * SORT_THREADS + threadIdx.x;
    if (at >= count) return;
    const Key value = values[at];
    const Ordinal ordinal = ordinal_of(value);
    const u64 place = first_not(u64(0), length, [&](u64 i) {
        const Ordinal other = ordinal_of(sorted[i]);
        return wanted == SORT_FIND_RIGHT ? !(ordinal < other) : other < ordinal;
    });
    if (wanted == SORT_FIND_LEFT || wanted == SORT_FIND_RIGHT) {
        static_cast<i64 *>(results)[at] = place;
        return;
    }
    const bool can_match = !is_nan(value) && !(mixed_signs && ordinal < ordinal_of(Key()));
    const bool is_present = can_match && place < length && ordinal_of(sorted[place]) == ordinal;
    static_cast<bool *>(results)[at] = is_present == (wanted == SORT_FIND_PRESENT);
}
