// Merges `parts` arrays of ranges or of sums, which lie end to end, into a total.
//
// Macros: DATA, the hk_dtype of ranges (int32) or of sums (int64).
#include "lib/types.cuh"

using namespace hk;
using Data = type_of<DATA>;

__global__ void __launch_bounds__(256)
    kmeans_merge(u64 size, u32 parts, const Data *part, Data *total) {
    for (u64 i = u64(blockIdx.x) * blockDim.x + threadIdx.x; i < size;
         i += u64(gridDim.x) * blockDim.x) {
        Data merged = total[i];
        for (u32 j = 0; j < parts; j++) {
            const Data value = part[j * size + i];
            merged = is_same<Data, i32> ? max(merged, value) : Data(u64(merged) + u64(value));
        }
        total[i] = merged;
    }
}
