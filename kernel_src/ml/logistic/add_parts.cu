// Adds partial gradients and losses into a shard's sums, in float64 and in a fixed order. The last
// block takes the losses.
//
// Macros: REAL, an hk_dtype.
#include "lib/block.cuh"
#include "ml/logistic/layout.cuh"

using namespace hk;
using Real = type_of<REAL>;

__global__ void __launch_bounds__(LOGISTIC_THREADS)
    logistic_add_parts(logistic_parts parts, const Real *slopes, const Real *offsets,
                       const double *losses, double *sums) {
    __shared__ double of_thread[LOGISTIC_THREADS];
    const u32 width = parts.features + 1, parameters = parts.outputs * width;
    auto store = [&](u32 index, double sum) {
        sums[index] = (parts.accumulates ? sums[index] : 0) + parts.scale * sum;
    };
    double sum = 0;
    if (blockIdx.x == gridDim.x - 1) {
        for (u32 part = threadIdx.x; part < parts.losses; part += LOGISTIC_THREADS)
            sum += losses[part];
        sum = block_sum(sum);
        if (threadIdx.x) return;
        store(parameters, sum);
        sums[parameters + 1] = parts.weight;
        return;
    }

    const u32 columns = LOGISTIC_THREADS / parts.groups;
    const u32 index = blockIdx.x * columns + threadIdx.x % columns;
    const u32 output = index / width, feature = index % width;
    const bool is_slope = feature < parts.features;
    const u64 stride = is_slope ? parts.outputs * parts.features : parts.outputs;
    if (index < parameters) {
#pragma unroll 8
        for (u32 part = threadIdx.x / columns; part < parts.gradients; part += parts.groups)
            sum +=
                is_slope ? slopes[part * stride + index - output] : offsets[part * stride + output];
    }
    of_thread[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= columns || index >= parameters) return;
    for (u32 group = 1; group < parts.groups; group++)
        sum += of_thread[group * columns + threadIdx.x];
    store(index, sum);
}
