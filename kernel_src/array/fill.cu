// Repeats a pattern of 16 bytes through memory that is aligned to 16.
#include "lib/types.cuh"

using namespace hk;

struct alignas(16) Pattern {
    u64 low, high;
};

__global__ void fill(void *target, u64 size, Pattern pattern) {
    const u64 thread = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    const u64 whole = size / sizeof(Pattern);
    for (u64 i = thread; i < whole; i += u64(gridDim.x) * blockDim.x)
        static_cast<Pattern *>(target)[i] = pattern;

    // The first threads write a byte each of what is left.
    if (thread < size % sizeof(Pattern)) {
        const u64 word = thread < 8 ? pattern.low : pattern.high;
        static_cast<u8 *>(target)[whole * sizeof(Pattern) + thread] = u8(word >> thread % 8 * 8);
    }
}
