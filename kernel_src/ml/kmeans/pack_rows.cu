// Checks the rows and their weights, and writes the copy that a filter reads.
//
// Macros: DATA, an hk_dtype; FILTER.
#include "ml/common/packing.cuh"
#include "ml/kmeans/common.cuh"

using namespace hk;
using Data = type_of<DATA>;
using Element = PackedElement<FILTER>;

constexpr double most_weight = 1e100; // weighted sums stay finite

// `multipliers`, under cosine only, get what turns a row into its term of a cluster's sum.
__global__ void __launch_bounds__(256)
    kmeans_pack_rows(ml_problem problem, bool skips_invalid, const Data *data, const bool *mask,
                     const double *weights, const double *centre, const ml_frame *frame,
                     void *packed, kmeans_row *records, double *multipliers,
                     kmeans_counts *counts) {
    const LaneGroup group{problem.lanes};
    const double scale = frame_scale(*frame);
    u32 present = 0, highest_weight = 0, lowest_weight = 0;

    for_each_row(problem.rows, group.size, [&](u32 index, bool is_real) {
        const Row row(data, is_real ? index : 0, problem.features);
        const double factor =
            problem.metric == ML_COSINE ? unit_factor(squared_norm(row, group)) : 1;
        void *target = is_real ? static_cast<u8 *>(packed) + u64(index) * problem.pitch : nullptr;
        const PackedRow result =
            pack_row(problem, row, {factor, centre, scale}, static_cast<Element *>(target));
        if (!is_real || group.lane() != 0) return;

        const bool is_wanted = !mask || mask[index], takes_part = is_wanted && result.usable;
        const double weight = weights ? weights[index] : 1;
        records[index] = {result.square, !takes_part   ? float(KMEANS_ROW_ABSENT)
                                         : factor == 0 ? float(KMEANS_ROW_ZERO)
                                                       : result.error};
        if (multipliers) multipliers[index] = weight * factor;
        if (is_wanted && !result.usable && !skips_invalid) report_bad(&counts->bad_row, index);
        if (!takes_part) return;
        present++;
        if (!(weight >= 0 && weight <= most_weight)) report_bad(&counts->bad_weight, index);
        if (weight > 0) {
            highest_weight = max(highest_weight, exponent_field(weight));
            lowest_weight = max(lowest_weight, ~exponent_field(weight));
        }
    });

    present = block_sum(present);
    highest_weight = block_max(highest_weight);
    lowest_weight = block_max(lowest_weight);
    if (threadIdx.x != 0) return;
    atomicAdd(&counts->present, present);
    atomicMax(&counts->highest_weight, highest_weight);
    atomicMax(&counts->lowest_weight, lowest_weight);
}
