// Measures each feature: the range of its terms, which sets the fixed point, and its variance.
//
// A block takes `width` features, a power of two up to 32, of one share of the rows.
//
// Macros: DATA, an hk_dtype.
#include "ml/kmeans/common.cuh"

using namespace hk;
using Data = type_of<DATA>;

constexpr u32 threads = KMEANS_SURVEY_THREADS, at_once = 8;

__device__ void absorb(kmeans_column &column, const kmeans_column &other) {
    column = {column.sum + other.sum, column.square + other.square,
              max(column.highest, other.highest), min(column.lowest, other.lowest)};
}

// `records` is null if every row takes part. `weights` is given under cosine only, to undo them.
__global__ void __launch_bounds__(threads, 2)
    kmeans_survey(ml_problem problem, u32 width, const Data *data, const kmeans_row *records,
                  const double *multipliers, const double *weights, const double *centre,
                  kmeans_column *columns) {
    __shared__ kmeans_column of_thread[threads];
    const u32 tiles = (problem.features + width - 1) / width, share = blockIdx.x / tiles;
    const u32 feature = blockIdx.x % tiles * width + threadIdx.x % width;
    const u32 height = threads / width, step = gridDim.x / tiles * height;
    const bool is_real = feature < problem.features;
    const double origin = is_real ? centre[feature] : 0;
    kmeans_column column = {0, 0, 0, 0x7FF};

    for (u32 first = share * height + threadIdx.x / width; is_real && first < problem.rows;
         first += at_once * step) {
        Data values[at_once];
#pragma unroll
        for (u32 i = 0; i < at_once; i++)
            values[i] =
                data[u64(min(first + i * step, problem.rows - 1)) * problem.features + feature];
#pragma unroll
        for (u32 i = 0; i < at_once; i++) {
            const u32 row = first + i * step;
            if (row >= problem.rows || (records && records[row].error == KMEANS_ROW_ABSENT))
                continue;
            const double value = static_cast<double>(values[i]);
            const double term = multipliers ? value * multipliers[row] : value;
            const double weight = weights ? weights[row] : 1;
            const double difference = (problem.metric != ML_COSINE ? value
                                       : weight > 0                ? term / weight
                                                                   : origin) -
                                      origin;
            const int field = exponent_field(term);
            absorb(column, {difference, difference * difference, field, term != 0 ? field : 0x7FF});
        }
    }

    of_thread[threadIdx.x] = column;
    for (u32 distance = threads / 2; distance >= width; distance /= 2) {
        __syncthreads();
        if (threadIdx.x < distance)
            absorb(of_thread[threadIdx.x], of_thread[threadIdx.x + distance]);
    }
    if (threadIdx.x < width && is_real)
        columns[u64(share) * problem.features + feature] = of_thread[threadIdx.x];
}
