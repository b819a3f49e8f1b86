// Copies strided elements of dtype SOURCE to strided elements of dtype TARGET.
// MAX_RANK bounds the axes. Without WIDE_INDEX there are fewer than 2^31 elements, and the
// divisions below are several times cheaper.
#include "array/convert.cuh"

using namespace hk;

using Target = type_of<TARGET>;
using Source = type_of<SOURCE>;

#if WIDE_INDEX
using Index = u64;
#else
using Index = u32;
#endif

// The last axis is the target's fastest, so neighbouring threads write neighbouring elements.
// Strides are in bytes.
struct Walk {
    struct {
        i64 extent, target_stride, source_stride;
    } axes[MAX_RANK];
};

// The offsets are those of the first elements, below which negative strides reach.
__global__ void copy(void *target, u64 target_offset, const void *source, u64 source_offset,
                     Index count, int rank, Walk walk) {
    const Index threads = Index(gridDim.x) * blockDim.x;
    for (Index i = Index(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += threads) {
        char *to = static_cast<char *>(target) + target_offset;
        const char *from = static_cast<const char *>(source) + source_offset;
        Index rest = i;
#pragma unroll
        for (int axis = MAX_RANK - 1; axis >= 0; axis--) {
            if (axis >= rank) continue;
            const Index extent = Index(walk.axes[axis].extent);
            const i64 position = i64(axis ? rest % extent : rest);
            rest /= extent;
            to += position * walk.axes[axis].target_stride;
            from += position * walk.axes[axis].source_stride;
        }
        *reinterpret_cast<Target *>(to) = convert<Target>(*reinterpret_cast<const Source *>(from));
    }
}
