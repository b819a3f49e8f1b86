// Reading an index from an array of them, and reporting one that is out of range.
#pragma once

#include "lib/walk.cuh"
#include "ops/index/layout.cuh"

namespace hk {

// The position that an index names. It is `extent` or more if the index is out of range.
template <class T> __device__ u64 position_of(T index, u64 extent) {
    if constexpr (T(-1) < T(0))
        return u64(i64(index)) + (index < 0 ? extent : 0);
    else
        return index;
}

// `*fault` starts at 0, and ends as the complement of the lowest offset of a bad index.
__device__ inline void report_fault(u64 *fault, i64 index_offset) {
    if (*static_cast<volatile u64 *>(fault) < ~u64(index_offset))
        atomicMax(fault, ~u64(index_offset));
}

} // namespace hk
