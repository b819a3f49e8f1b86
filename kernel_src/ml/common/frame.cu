// Finds the centre and spread of a sample of the rows. Centring spends float16's few digits on
// what tells rows apart. Any centre gives right answers, so a sample is enough.
//
// Rows that `mask` leaves out, and values that are not usable, do not count. With `trims`, nor do
// values that are far from the bulk of their feature, such as those that stand for "missing".
//
// Macros: DATA, an hk_dtype. Blocks have 1,024 threads, and stride over the features.
#include "ml/common/rows.cuh"

using namespace hk;
using Data = type_of<DATA>;

constexpr int warps = 32;
constexpr double farthest_in_bulk = 64; // from the median, in upper quartiles of that distance

// For each lane, that quartile of the warps' usable values, or infinity if none is.
__device__ __noinline__ double quartile(double value, u32 which, double (&values)[warps][32]) {
    __shared__ double found[32];
    const u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    __syncthreads();
    values[warp][lane] = value = is_usable(value) ? value : infinity();
    __syncthreads();
    u32 rank = 0, count = 0;
#pragma unroll 4
    for (u32 other = 0; other < warps; other++) {
        rank += values[other][lane] < value || (values[other][lane] == value && other < warp);
        count += values[other][lane] < infinity();
    }
    if (rank == count * which / 4) found[lane] = value;
    __syncthreads();
    return found[lane];
}

// Positive doubles are ordered as their bits are.
__device__ void raise_spread(double *maximum, double mean, double low, double high) {
    double spread = fmax(0.0, fmax(high - mean, mean - low));
    for (int distance = 16; distance; distance /= 2)
        spread = fmax(spread, __shfl_xor_sync(all_lanes, spread, distance));
    if (threadIdx.x % 32 == 0 && spread > 0)
        atomicMax(reinterpret_cast<u64 *>(maximum), __double_as_longlong(spread));
}

__global__ void __launch_bounds__(32 * warps)
    ml_find_frame(ml_problem problem, bool trims, const Data *data, const bool *mask,
                  double *centre, ml_frame *frame) {
    __shared__ double factors[ML_SAMPLE_ROWS];
    __shared__ double sums[warps][32];
    __shared__ u32 counts[warps][32];
    const u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const u32 samples = min(problem.rows, u32(ML_SAMPLE_ROWS));
    const auto sample = [&](u32 i) {
        return Row(data, row_at(problem.order, i), problem.features);
    };

    for (u32 i = warp; i < samples; i += warps) {
        const double factor =
            problem.metric == ML_COSINE ? unit_factor(squared_norm(sample(i), {32})) : 1;
        const bool is_masked = mask && !mask[row_at(problem.order, i)];
        if (lane == 0) factors[i] = is_masked ? infinity() : factor;
    }

    for (u32 first = 32 * blockIdx.x; first < problem.features; first += 32 * gridDim.x) {
        const u32 feature = min(first + lane, problem.features - 1);
        const auto value_at = [&](u32 i) {
            return static_cast<double>(sample(i).values[feature]) * factors[i];
        };
        __syncthreads();
        double median = 0, limit = infinity();
        if (trims) {
            const double value = warp < samples ? value_at(warp) : infinity();
            median = quartile(value, 2, sums);
            limit = farthest_in_bulk * quartile(fabs(value - median), 3, sums);
        }

        double sum = 0, low = infinity(), high = -low, bulk_low = low, bulk_high = high;
        u32 count = 0;
#pragma unroll 4
        for (u32 i = warp; i < samples; i += warps) {
            const double value = value_at(i);
            if (!is_usable(value)) continue;
            low = fmin(low, value);
            high = fmax(high, value);
            if (fabs(value - median) > limit) continue;
            bulk_low = fmin(bulk_low, value);
            bulk_high = fmax(bulk_high, value);
            sum += value;
            count++;
        }
        sums[warp][lane] = sum;
        counts[warp][lane] = count;
        __syncthreads();

        double mean = 0;
        count = 0;
        for (int other = 0; other < warps; other++) {
            mean += sums[other][lane];
            count += counts[other][lane];
        }
        mean /= max(count, 1u);
        if (warp == 0 && first + lane < problem.features) centre[feature] = mean;
        raise_spread(&frame->spread, mean, low, high);
        // The mean of a constant can be off by its rounding, which is no spread.
        if (trims) raise_spread(&frame->bulk_spread, median, bulk_low, bulk_high);
    }
}
