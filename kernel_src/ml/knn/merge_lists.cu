// Merges each query's two sorted lists of entries, and keeps the first `kept`. A thread takes one
// entry, whose place is its own plus the number of the other list's that come before it.
#include "lib/types.cuh"
#include "ml/knn/layout.cuh"

using namespace hk;

// Every position in `earlier` is below those in `later`, so ties go to it.
__global__ void __launch_bounds__(256)
    knn_merge_lists(u32 queries, u32 earlier_length, u32 later_length, u32 kept,
                    const knn_entry *earlier, const knn_entry *later, knn_entry *merged) {
    const u64 both = u64(earlier_length) + later_length;
    for (u64 i = u64(blockIdx.x) * blockDim.x + threadIdx.x; i < queries * both;
         i += u64(gridDim.x) * blockDim.x) {
        const u64 query = i / both;
        const bool is_earlier = i % both < earlier_length;
        const u32 place = i % both - (is_earlier ? 0 : earlier_length);
        const knn_entry *a = earlier + query * earlier_length, *b = later + query * later_length;
        const knn_entry entry = (is_earlier ? a : b)[place], *others = is_earlier ? b : a;
        u32 low = 0, high = is_earlier ? later_length : earlier_length;
        while (low < high) {
            const u32 middle = low + (high - low) / 2;
            const double key = others[middle].key;
            if (is_earlier ? key < entry.key : key <= entry.key)
                low = middle + 1;
            else
                high = middle;
        }
        if (place + low < kept) merged[query * kept + place + low] = entry;
    }
}
