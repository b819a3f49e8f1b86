// The sweep in the output's order. Neighbouring threads take neighbouring packs, and each issues
// all its loads before it computes.
#pragma once

#include "sweep/operands.cuh"

namespace hk {

// In a `Ragged` walk a pack may run on into the next row, so each lane finds its own way.
template <bool Ragged, class Index, int MaxRank, int Slots> struct RowPlace {
    const Walk<Index, MaxRank, Slots> &walk;
    const Offsets<Slots> &starts;
    Index step;
    Offsets<Slots> first = walk.offsets(step);

    __device__ i64 offset(int slot, int lane) const {
        if (Ragged && lane) return starts[slot] + walk.offsets(step + lane)[slot];
        return starts[slot] + first[slot] + lane * walk.axes[0].strides[slot];
    }
};

// Takes the packs at `first`, and at every `Gap` elements after it, that start before `end`.
template <class Body, bool Ragged, int Lanes, int Packs, int Gap, class Index, int MaxRank,
          int Slots, class... Operands>
__device__ void sweep_rows(Index first, Index end, const Walk<Index, MaxRank, Slots> &walk,
                           const Offsets<Slots> &starts, Operands... operands) {
    using Place = RowPlace<Ragged, Index, MaxRank, Slots>;
#pragma unroll
    for (int pack = 0; pack < Packs; pack++) {
        const Place place{walk, starts, first + pack * Gap};
        if (place.step < end) (operands.load(pack, place), ...);
    }
#pragma unroll
    for (int pack = 0; pack < Packs; pack++) {
        const Place place{walk, starts, first + pack * Gap};
        if (place.step >= end) break;
#pragma unroll
        for (int lane = 0; lane < Lanes; lane++) Body::apply(operands.value(pack, lane)...);
        (operands.store(pack, place), ...);
    }
}

} // namespace hk
