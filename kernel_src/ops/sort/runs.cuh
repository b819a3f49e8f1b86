// Runs of equal elements in a sorted row.
#pragma once

#include "ops/sort/order.cuh"

namespace hk {

// How many of `longest` elements are `in_run(offset)`. The first is. Doubling steps keep the cost
// in proportion to the logarithm of the answer.
template <class InRun> __device__ u64 run_length(u64 longest, InRun in_run) {
    u64 reach = 1;
    while (reach < longest && in_run(reach)) reach *= 2;
    return first_not(reach / 2 + 1, min(reach, longest), in_run);
}

// The first column in which two slices differ, or `width`. With `nan_differs`, a NaN counts.
__device__ inline u64 first_difference(const Key *a, const Key *b, u64 width, bool nan_differs) {
    u64 i = 0;
    while (i < width && ordinal_of(a[i]) == ordinal_of(b[i]) && !(nan_differs && is_nan(a[i]))) i++;
    return i;
}

} // namespace hk
