// Measures each row against its own centre in float64. A block takes `chunk` positions.
//
// A stored key is 0 for a row that could not start a cluster: one with no weight or direction, or
// one that is its centre but for rounding.
//
// Macros: DATA, an hk_dtype; METRIC.
#include "ml/common/exact.cuh"
#include "ml/kmeans/common.cuh"

using namespace hk;
using Data = type_of<DATA>;

constexpr u32 threads = 256;

// Labels and results are by position. Null `labels` are zeros. Distances need no `results`.
__global__ void __launch_bounds__(threads)
    kmeans_measure(ml_problem problem, u32 count, u32 chunk, int store, const u32 *list,
                   const Data *data, const kmeans_row *records, const double *weights,
                   const int *labels, const double *centres, const kmeans_centre *centre_records,
                   double *results, kmeans_report *report) {
    // Lanes find the keys of a warp's 32 rows in groups, and then finish one row each.
    const LaneGroup group{problem.lanes};
    const u32 lane = threadIdx.x % 32, end = min(count, (blockIdx.x + 1) * chunk);
    kmeans_totals totals = {};

    for (u32 first = blockIdx.x * chunk + threadIdx.x - lane; first < end; first += threads) {
        const u32 position = min(first + lane, end - 1), row = row_of(list, position);
        const float state = records[row].error;
        const u32 stored_label = labels ? labels[position] : 0;
        const bool is_absent = state == KMEANS_ROW_ABSENT;
        const u32 label = is_absent ? 0 : stored_label;
        double key = 0;
#pragma unroll 1
        for (u32 turn = 0; turn < group.size; turn++) {
            const u32 owner = lane - group.lane() + turn;
            const double found = exact_key<METRIC>(
                Row(data, __shfl_sync(all_lanes, row, owner), problem.features),
                Row(centres, __shfl_sync(all_lanes, label, owner), problem.features), 1, group);
            if (lane == owner) key = found;
        }
        if (first + lane >= end) continue;

        const double weight = is_absent ? 0 : weights ? weights[row] : 1;
        if (store == KMEANS_STORE_DISTANCE) {
            const double distance = is_absent ? infinity() - infinity() : distance_of<METRIC>(key);
            if (results) results[position] = distance;
            if (weight == 0) continue;
            totals.inertia = fma(weight, key, totals.inertia);
            totals.distance =
                fma(weight, METRIC == ML_L2 ? distance : acos(1 - key), totals.distance);
            totals.weight += weight;
            continue;
        }
        if (weight == 0 || state < 0 || key <= centre_records[label].noise) key = 0;
        results[position] = store == KMEANS_STORE_KEY ? key : fmin(key, results[position]);
    }

    totals = {block_sum(totals.inertia), block_sum(totals.distance), block_sum(totals.weight)};
    if (threadIdx.x == 0) report->partial.totals[blockIdx.x] = totals;
}
