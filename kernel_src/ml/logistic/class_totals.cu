// Sums the weights of each class, in a fixed order. A block takes one class of one share of the
// rows.
#include "lib/block.cuh"
#include "ml/logistic/layout.cuh"

using namespace hk;

// `totals` is shares x classes. `weights` may be null.
__global__ void __launch_bounds__(LOGISTIC_THREADS)
    logistic_class_totals(u32 rows, u32 classes, const int *labels, const double *weights,
                          double *totals) {
    const int label = blockIdx.x % classes;
    const u32 step = gridDim.x / classes * LOGISTIC_THREADS;
    double total = 0;
#pragma unroll 4
    for (u32 row = blockIdx.x / classes * LOGISTIC_THREADS + threadIdx.x; row < rows; row += step)
        if (labels[row] == label) total += weights ? weights[row] : 1;
    total = block_sum(total);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
}
