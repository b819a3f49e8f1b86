// Copies the elements that a mask chooses, as units of dtype UNIT, into a vector.
#include "ops/index/chosen.cuh"

using namespace hk;

using Unit = type_of<UNIT>;
using Step = index_type<WIDE_INDEX>;

constexpr int in_flight = MAX_RANK > 1 || sizeof(Unit) > 8 ? 4 : sizeof(Unit) > 4 ? 6 : 12;

__global__ void __launch_bounds__(INDEX_THREADS)
    compact(void *__restrict__ target, const void *__restrict__ source, i64 source_start,
            Walk<Step, MAX_RANK, 1> walk, const void *bits, const void *totals) {
    const Chosen chosen(bits, totals);
    Unit *const outputs = static_cast<Unit *>(target) + chosen.before;

    // Starting early makes each warp's stores begin on a sector of their own.
    for (int first = int(threadIdx.x) - int(chosen.before % 32); first < chosen.count;
         first += in_flight * INDEX_THREADS) {
        Unit units[in_flight];
#pragma unroll
        for (int i = 0; i < in_flight; i++)
            if (const u32 rank = first + i * INDEX_THREADS; rank < chosen.count)
                units[i] =
                    at<Unit>(source, source_start + walk.offsets(chosen.step<Step>(rank))[0]);
#pragma unroll
        for (int i = 0; i < in_flight; i++)
            if (const u32 rank = first + i * INDEX_THREADS; rank < chosen.count)
                outputs[rank] = units[i];
    }
}
