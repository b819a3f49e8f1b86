// Turns the clusters' sums into centres, a block for each. A cluster with no weight, or under
// cosine with no direction, keeps its centre.
#include "ml/kmeans/common.cuh"

using namespace hk;

// A sum of two doubles, so that a mean of equal values is that value.
struct Wide {
    double high, low;

    __device__ void add(double term) {
        const double sum = __dadd_rn(high, term), taken = __dsub_rn(sum, high);
        low += __dadd_rn(__dsub_rn(high, __dsub_rn(sum, taken)), __dsub_rn(term, taken));
        high = sum;
    }

    __device__ double over(Wide divisor) const {
        const double inverse = 1 / divisor.high, quotient = __dmul_rn(high, inverse);
        const double rest = fma(-quotient, divisor.high, high) + fma(-quotient, divisor.low, low);
        return fma(rest, inverse, quotient);
    }
};

__device__ Wide read_sum(const kmeans_table &table, u32 columns, const i64 *first_word,
                         double scale) {
    const double shrink = power_of_two(-int(table.digit_bits)),
                 unit = power_of_two(1023 - int(exponent_field(scale)));
    const u64 copy_stride = u64(table.k) * table.words * columns;
    Wide sum = {};
#pragma unroll 1
    for (u32 i = table.words; i--;) {
        u64 word = 0;
#pragma unroll 4
        for (u32 copy = 0; copy < table.copies; copy++)
            word += first_word[copy * copy_stride + u64(i) * columns];
        sum = {sum.high * shrink, sum.low * shrink};
        sum.add(double(u32(word)));
        sum.add(double(int(word >> 32)) * 0x1p32);
    }
    Wide normal = {sum.high, 0};
    normal.add(sum.low);
    return {normal.high * unit, normal.low * unit};
}

// A change in the last digits is no move, or the rounding of equal rows' means could go on for
// ever.
__device__ double squared_move(double before, double after) {
    const double move = after - before;
    return fabs(move) <= 0x1p-50 * fabs(before) ? 0 : move * move;
}

__global__ void __launch_bounds__(256)
    kmeans_update(kmeans_table table, kmeans_watch watch, u32 features, bool is_cosine,
                  const i64 *sums, const double *scales, const double *old_centres, double *centres,
                  bool *empties, kmeans_report *report) {
    kmeans_counts &counts = report->counts;
    if (counts.is_idle) return;
    if (blockIdx.x == 0 && threadIdx.x == 0 &&
        (counts.bad_centre || counts.crowding > watch.most_crowding ||
         counts.changed <= watch.most_changed))
        atomicOr(&counts.halts, 1);
    const u32 columns = features + 1;
    double shift = 0;
    for (u32 cluster = blockIdx.x; cluster < table.k; cluster += gridDim.x) {
        const i64 *own_sums = sums + u64(cluster) * table.words * columns;
        const double *old = old_centres + u64(cluster) * features;
        double *centre = centres + u64(cluster) * features;
        const Wide weight = read_sum(table, columns, own_sums + features, scales[features]);
        const bool is_empty = !(weight.high >= 0x1p-1022);
        if (empties && threadIdx.x == 0) empties[cluster] = is_empty;
        if (is_empty && threadIdx.x == 0) atomicAdd(&counts.empty, 1);
        if (is_empty && threadIdx.x == 0 && watch.relocates) atomicOr(&counts.halts, 1);

        double square = 0, old_square = 0;
        for (u32 i = threadIdx.x; i < features; i += blockDim.x) {
            const double before = old[i];
            const double mean =
                is_empty ? before : read_sum(table, columns, own_sums + i, scales[i]).over(weight);
            centre[i] = mean;
            square = fma(mean, mean, square);
            old_square = fma(before, before, old_square);
            if (!is_cosine) shift += squared_move(before, mean);
        }
        if (!is_cosine) continue;

        const double factor = unit_factor(block_sum(square)),
                     old_factor = unit_factor(block_sum(old_square));
        for (u32 i = threadIdx.x; i < features; i += blockDim.x) {
            const double before = old[i] * old_factor;
            centre[i] = factor > 0 ? centre[i] * factor : before;
            shift += squared_move(before, centre[i]);
        }
    }
    shift = block_sum(shift);
    if (threadIdx.x == 0) report->partial.sums[blockIdx.x] = shift;
}
