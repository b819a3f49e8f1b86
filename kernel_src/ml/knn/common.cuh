// Small pieces that several k-NN kernels use.
#pragma once

#include "ml/common/rows.cuh"
#include "ml/knn/layout.cuh"

namespace hk {

template <int Filter> using PackedElement = type_of<Filter == ML_FILTER_BYTE ? 2 : 10>;

__device__ inline bool is_tensor_filter(int filter) { return filter <= ML_FILTER_BYTE; }

// The row of the query array that is number `slot` in this round.
__device__ inline u32 query_row(const knn_round &round, const u32 *picked, u32 slot) {
    return picked ? picked[round.first_query + slot] : round.first_query + slot;
}

// A higher score never has a lower rank.
__device__ inline u32 rank_of(double score) {
    const u32 leading = score == 0 ? 0 : __double2hiint(score);
    return leading >> 31 ? ~leading : leading | 0x80000000;
}

} // namespace hk
