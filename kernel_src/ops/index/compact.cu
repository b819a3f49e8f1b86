// Copies the elements that a mask chooses, as units of dtype UNIT, into a vector.
#include "ops/index/chosen.cuh"

using namespace hk;

using Unit = type_of<UNIT>;
using Step = index_type<WIDE_INDEX>;

constexpr int in_flight = MAX_RANK > 1 ? 4 : COMPACTED_WORDS_PER_THREAD / ((sizeof(Unit) + 3) / 4);

// With __restrict__, the compiler would move stores between the loads, and leave two in flight.
__global__ void __launch_bounds__(INDEX_THREADS)
    compact(void *target, const void *source, i64 source_start, Walk<Step, MAX_RANK, 1> walk,
            const void *bits, const void *totals) {
    const Chosen chosen(bits, totals);
    if (!chosen.count) return;
    const void *const elements = static_cast<const char *>(source) + source_start;

    // Starting early makes each warp's stores begin on a sector of their own.
    for (int first = int(threadIdx.x) - int(u32(chosen.before) % 32); first < chosen.count;
         first += in_flight * INDEX_THREADS) {
        Unit *const outputs = static_cast<Unit *>(target) + chosen.before + first;
        Unit units[in_flight];
        // Ranks outside the tile read its last element, which is cheaper than to branch.
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            const u32 rank = min(u32(first + i * INDEX_THREADS), u32(chosen.count - 1));
            units[i] = at<Unit>(elements, walk.offsets(chosen.step<Step>(rank))[0]);
        }
#pragma unroll
        for (int i = 0; i < in_flight; i++)
            if (u32(first + i * INDEX_THREADS) < chosen.count)
                outputs[i * INDEX_THREADS] = units[i];
    }
}
