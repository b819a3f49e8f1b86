// Moves units of dtype UNIT between two strided arrays, one of which an array of dtype INDEX picks
// from: the source if MODE is MOVE_GATHER, or else the target. MOVE_ADD adds integers atomically.
#include "ops/index/pick.cuh"

using namespace hk;

using Unit = type_of<UNIT>;
using Step = index_type<WIDE_INDEX>;

enum { TARGET, SOURCE, INDICES };

template <class T> __device__ void store(T &place, T unit) {
    if constexpr (MODE == MOVE_ADD)
        atomicAdd(&place, unit);
    else
        place = unit;
}

// An index that is out of range is passed over if `fault` is null. Otherwise it is reported, and
// the target is left incomplete.
__global__ void __launch_bounds__(INDEX_THREADS, 4)
    move(void *target, i64 target_start, const void *source, i64 source_start, const void *indices,
         i64 indices_start, u64 extent, i64 stride, Step count, Walk<Step, MAX_RANK, 3> walk,
         void *fault) {
    const Step first = Step(blockIdx.x) * (INDEX_THREADS * MOVED_PER_THREAD) + threadIdx.x;
    Offsets<3> offsets[MOVED_PER_THREAD];
    u64 positions[MOVED_PER_THREAD], farthest = 0;
    Unit units[MOVED_PER_THREAD];

    // Each stage is a loop of its own, so that its loads are in flight together. Steps past the
    // end read as the last one does, which keeps branches out of the way.
#pragma unroll
    for (int i = 0; i < MOVED_PER_THREAD; i++)
        offsets[i] = walk.offsets(min(first + i * INDEX_THREADS, count - 1));
#pragma unroll
    for (int i = 0; i < MOVED_PER_THREAD; i++) {
        const auto index = at<type_of<INDEX>>(indices, indices_start + offsets[i][INDICES]);
        positions[i] = position_of(index, extent);
        farthest = max(farthest, positions[i]);
    }
    if (farthest >= extent && fault) {
#pragma unroll
        for (int i = 0; i < MOVED_PER_THREAD; i++)
            if (positions[i] >= extent)
                report_fault(static_cast<u64 *>(fault), indices_start + offsets[i][INDICES]);
        return;
    }
#pragma unroll
    for (int i = 0; i < MOVED_PER_THREAD; i++) {
        offsets[i].of[MODE == MOVE_GATHER ? SOURCE : TARGET] += positions[i] * stride;
        if (positions[i] < extent) units[i] = at<Unit>(source, source_start + offsets[i][SOURCE]);
    }
#pragma unroll
    for (int i = 0; i < MOVED_PER_THREAD; i++)
        if (first + i * INDEX_THREADS < count && positions[i] < extent)
            store(at<Unit>(target, target_start + offsets[i][TARGET]), units[i]);
}
