// Folds one array of indices, of dtype INDEX, into keys: numbers that each name a place in the
// indexed array.
#include "ops/index/pick.cuh"

using namespace hk;

using Key = index_type<WIDE_INDEX>;

enum { INDICES, OTHER_AXES };

// The keys of array `number` 0 start from `origin` and the axes that no index picks along.
__global__ void __launch_bounds__(INDEX_THREADS)
    locate(void *keys, int number, i64 origin, const void *indices, i64 indices_start, u64 extent,
           i64 stride, Key count, Walk<Key, MAX_RANK, 2> walk, void *faults) {
    const Key step = Key(blockIdx.x) * INDEX_THREADS + threadIdx.x;
    if (step >= count) return;
    const Offsets<2> offsets = walk.offsets(step);
    const i64 index_offset = indices_start + offsets[INDICES];
    const u64 position = position_of(at<type_of<INDEX>>(indices, index_offset), extent);
    if (position >= extent && faults)
        report_fault(static_cast<u64 *>(faults) + number, index_offset);
    Key &key = static_cast<Key *>(keys)[step];
    key = (number ? key : Key(origin + offsets[OTHER_AXES])) + Key(position * stride);
}
