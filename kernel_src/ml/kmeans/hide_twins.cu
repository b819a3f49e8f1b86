// Hides from the filter each centre that equals an earlier one. It can never win, and many of them
// would crowd every row.
#include "ml/kmeans/common.cuh"

using namespace hk;

__global__ void __launch_bounds__(128)
    kmeans_hide_twins(u32 k, u32 features, const double *exact, const kmeans_centre *records,
                      float *biases, kmeans_counts *counts) {
    const u32 index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= k) return;
    const float square = records[index].square;
    const double *own = exact + u64(index) * features;
    for (u32 earlier = 0; earlier < index; earlier++) {
        if (records[earlier].square != square) continue;
        const double *other = exact + u64(earlier) * features;
        u32 equal = 0;
        while (equal < features && own[equal] == other[equal]) equal++;
        if (equal < features) continue;
        biases[index] = lowest_score;
        atomicMax(&counts->has_twins, 1);
        return;
    }
}
