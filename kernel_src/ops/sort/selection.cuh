// Finding the key that a sort would put at a given rank, without moving any. Digit by digit from
// the most significant, one kernel counts the keys that are still in question, and another picks
// the digit in whose count the rank falls.
#pragma once

#include "ops/sort/order.cuh"

namespace hk {

constexpr u32 top_digit = sizeof(Key) - 1;

// There is one for each rank of each row.
struct alignas(16) Search {
    Ordinal known_bits, mask;
    u64 rank; // among the keys that have those bits

    __device__ bool admits(Ordinal ordinal) const { return (ordinal & mask) == known_bits; }
};

static_assert(sizeof(Search) <= SORT_SEARCH_BYTES);

} // namespace hk
