// Draws with replacement: the first item whose running total passes a uniform point.
#include "ops/random/philox.cuh"

using namespace hk;

__global__ void pick(i64 *indices, u64 count, u64 count_per_row, const u64 *totals, u64 population,
                     Call call) {
    const u64 i = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const u64 *row = totals + i / count_per_row * population;
    const u64 point = high_product(call.words<u64>(i).at[0], row[population - 1]);
    u64 first = 0, last = population - 1;
    while (first < last) {
        const u64 middle = (first + last) / 2;
        if (row[middle] > point)
            last = middle;
        else
            first = middle + 1;
    }
    indices[i] = i64(first);
}
