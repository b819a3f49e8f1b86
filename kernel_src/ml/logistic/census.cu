// Checks a shard's values, labels and weights, and leaves the labels as integers.
//
// Macros: REAL, an hk_dtype.
#include "lib/block.cuh"
#include "ml/common/rows.cuh"
#include "ml/logistic/layout.cuh"

using namespace hk;
using Real = type_of<REAL>;

// `weights` may be null.
__global__ void __launch_bounds__(LOGISTIC_THREADS)
    logistic_take_census(u32 rows, u32 features, u32 classes, const Real *data, const double *given,
                         const double *weights, int *labels, logistic_census *census) {
    const u64 first = blockIdx.x * LOGISTIC_THREADS + threadIdx.x;
    const u64 step = gridDim.x * LOGISTIC_THREADS, size = u64(rows) * features;
    u64 first_bad = size;
#pragma unroll 8
    for (u64 index = first; index < size; index += step)
        first_bad = min(first_bad, is_usable(data[index]) ? size : index);
    if (first_bad < size) report_bad(&census->bad_row, first_bad / features);

    u32 largest_label = 0;
    double largest_weight = 0;
    for (u64 row = first; row < rows; row += step) {
        const double label = given[row], weight = weights ? weights[row] : 1;
        const bool is_class = label >= 0 && label < classes && label == floor(label);
        labels[row] = is_class ? int(label) : 0;
        if (is_class)
            largest_label = max(largest_label, u32(label));
        else
            report_bad(&census->bad_label, row);
        if (!(weight >= 0 && weight <= 1e100))
            report_bad(&census->bad_weight, row);
        else if (weight > largest_weight)
            largest_weight = weight;
    }
    largest_label = block_max(largest_label);
    largest_weight = block_max(largest_weight);
    if (threadIdx.x) return;
    atomicMax(&census->largest_label, largest_label);
    // Positive floats are ordered as their bits are.
    atomicMax(reinterpret_cast<u64 *>(&census->largest_weight),
              __double_as_longlong(largest_weight));
}
