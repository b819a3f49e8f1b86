// Copies strided elements of dtype SOURCE to strided elements of dtype TARGET.
// MAX_RANK bounds the axes. Without WIDE_INDEX there are fewer than 2^31 elements, and the
// divisions below are several times cheaper.
#include "array/convert.cuh"
#include "lib/walk.cuh"

using namespace hk;

using Target = type_of<TARGET>;
using Source = type_of<SOURCE>;

using Index = index_type<WIDE_INDEX>;

// The offsets are those of the first elements, below which negative strides reach.
__global__ void copy(void *target, u64 target_offset, const void *source, u64 source_offset,
                     Index count, Walk<Index, MAX_RANK, 2> walk) {
    const Index threads = Index(gridDim.x) * blockDim.x;
    for (Index i = Index(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += threads) {
        const auto offsets = walk.offsets(i);
        at<Target>(target, target_offset + offsets[0]) =
            convert<Target>(at<Source>(source, source_offset + offsets[1]));
    }
}
