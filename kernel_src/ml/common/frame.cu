// Finds the centre and spread of a sample of the rows. Centring spends float16's few digits on
// what tells rows apart. Any centre gives right answers, so a sample is enough.
//
// Rows that `mask` leaves out, and values that are not usable, do not count.
//
// Macros: DATA, an hk_dtype. Blocks have 1,024 threads, and stride over the features.
#include "ml/common/rows.cuh"

using namespace hk;
using Data = type_of<DATA>;

constexpr int warps = 32;

__global__ void __launch_bounds__(32 * warps)
    ml_find_frame(ml_problem problem, const Data *data, const bool *mask, double *centre,
                  ml_frame *frame) {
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
        double sum = 0, low = infinity(), high = -infinity();
        u32 count = 0;
        __syncthreads();
#pragma unroll 4
        for (u32 i = warp; i < samples; i += warps) {
            const double value = static_cast<double>(sample(i).values[feature]) * factors[i];
            if (!is_usable(value)) continue;
            count++;
            sum += value;
            low = fmin(low, value);
            high = fmax(high, value);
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
        double spread = fmax(0.0, fmax(high - mean, mean - low));
        for (int distance = 16; distance; distance /= 2)
            spread = fmax(spread, __shfl_xor_sync(all_lanes, spread, distance));
        // Positive doubles are ordered as their bits are.
        if (lane == 0 && spread > 0)
            atomicMax(reinterpret_cast<u64 *>(&frame->spread), __double_as_longlong(spread));
    }
}
