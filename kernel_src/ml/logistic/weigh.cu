// Gives each row its own weight times its class's, divided by `scale`. Each block leaves their sum.
//
// Macros: REAL, an hk_dtype.
#include "lib/block.cuh"
#include "ml/logistic/layout.cuh"

using namespace hk;
using Real = type_of<REAL>;

// `of_row` may be null.
__global__ void __launch_bounds__(LOGISTIC_THREADS)
    logistic_weigh(u32 rows, double scale, const int *labels, const double *of_row,
                   const double *of_class, Real *weights, double *totals) {
    double total = 0;
    for (u32 row = blockIdx.x * LOGISTIC_THREADS + threadIdx.x; row < rows;
         row += gridDim.x * LOGISTIC_THREADS) {
        const Real weight = (of_row ? of_row[row] : 1) * of_class[labels[row]] / scale;
        weights[row] = weight;
        total += weight;
    }
    total = block_sum(total);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
}
