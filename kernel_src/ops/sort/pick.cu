// Takes `width` elements from each row, at given positions. DTYPE stands for all of its size.
#include "lib/types.cuh"
#include "ops/sort/layout.cuh"

using namespace hk;

using Element = type_of<DTYPE>;

// A position outside its row sets `strayed`, which may be null if there can be none.
__global__ void __launch_bounds__(SORT_THREADS)
    pick(const Element *rows, u64 length, const u64 *positions, u64 width, u64 count,
         Element *picked, bool *strayed) {
    const u64 at = u64(blockIdx.x) * SORT_THREADS + threadIdx.x;
    if (at >= count) return;
    if (positions[at] < length)
        picked[at] = rows[at / width * length + positions[at]];
    else
        *strayed = true;
}
