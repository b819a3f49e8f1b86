// Takes in new centres: a float64 copy for the keys, a float32 one for their brackets, a packed one
// for the filter, and how far each has moved. The packed ones are padded to whole tiles with
// centres that never win.
//
// Macros: SOURCE, an hk_dtype; FILTER.
#include "ml/common/packing.cuh"
#include "ml/kmeans/common.cuh"

using namespace hk;
using Source = type_of<SOURCE>;
using Element = PackedElement<FILTER>;

struct Change {
    double move; // squared, in packed units
    double square, old_square;
    bool differs;
};

__device__ Change replace(double *exact, float *rounded, const Row<Source> &row, double factor,
                          double scale, bool has_old, LaneGroup group) {
    Change change = {};
    constexpr u32 at_once = 8; // a store between two loads would make the second wait
#pragma unroll 1
    for (u32 first = group.lane(); exact && first < row.length; first += at_once * group.size) {
        double values[at_once], olds[at_once];
#pragma unroll
        for (u32 i = 0; i < at_once; i++) {
            const u32 feature = first + i * group.size;
            const bool is_inside = feature < row.length;
            values[i] = is_inside ? static_cast<double>(row.values[feature]) * factor : 0;
            olds[i] = is_inside && has_old ? exact[feature] : 0;
        }
#pragma unroll
        for (u32 i = 0; i < at_once; i++) {
            const double value = values[i], old = has_old ? olds[i] : value,
                         step = (value - old) * scale;
            if (const u32 feature = first + i * group.size; feature < row.length)
                rounded[feature] = exact[feature] = value;
            change = {fma(step, step, change.move), fma(value, value, change.square),
                      fma(old, old, change.old_square), change.differs || value != old};
        }
    }
    return {group.sum(change.move), group.sum(change.square), group.sum(change.old_square),
            group.any(change.differs)};
}

// `problem.rows` is k. Centre i is row `picked[i]` of the source, or row i if that is null.
// `before`, if not null, is of an iteration whose end the host has not seen.
__global__ void __launch_bounds__(256)
    kmeans_pack_centres(ml_problem problem, bool has_old, const Source *source, const u32 *picked,
                        const double *origin, const ml_frame *frame, double *exact, float *rounded,
                        void *packed, float *biases, kmeans_centre *records,
                        const kmeans_counts *before, kmeans_counts *counts) {
    if (before && before->halts) {
        if (blockIdx.x == 0 && threadIdx.x == 0) counts->is_idle = true;
        return;
    }
    const LaneGroup group{problem.lanes};
    const bool is_cosine = problem.metric == ML_COSINE;
    const double scale = frame_scale(*frame);
    const double key_error = rounding_allowance<double>(problem.features);
    const u32 padded = ((problem.rows - 1) / KMEANS_TILE_MULTIPLE + 1) * KMEANS_TILE_MULTIPLE;
    float max_norm = 0, max_error = 0, max_drift = 0;
    u32 moved = 0;

    for_each_row(padded, group.size, [&](u32 index, bool) {
        const bool is_real = index < problem.rows;
        const Row row(source, row_of(picked, is_real ? index : 0), problem.features);
        const double factor = is_cosine ? unit_factor(squared_norm(row, group)) : 1;
        Change change =
            replace(is_real ? exact + u64(index) * row.length : nullptr,
                    rounded + u64(index) * row.length, row, factor, scale, has_old, group);
        void *target = static_cast<u8 *>(packed) + u64(index) * problem.pitch;
        PackedRow result =
            pack_row(problem, row, {factor, origin, scale}, static_cast<Element *>(target));
        if (group.lane() != 0) return;

        // A zero centre is at distance 1 from every row, as is a unit vector along an axis of its
        // own.
        const float extra = factor == 0 ? scale : 0;
        if (is_cosine && (change.square == 0) != (change.old_square == 0)) change.move *= 2;
        const float square = extra * extra + (FILTER == ML_FILTER_HALF ? result.square : 0);
        biases[index] = is_real ? -square / 2 : lowest_score;
        if (!is_real) return;
        if (!result.usable) report_bad(&counts->bad_centre, index);

        const float drift =
            change.differs ? __double2float_ru(sqrt(change.move) * (1 + 0x1p-20) + 0x1p-100) : 0;
        moved += change.differs;
        records[index] = {is_cosine ? key_error : change.square * 0x1p-100, result.square, drift};
        max_norm = fmaxf(max_norm, result.norm + extra);
        max_error = fmaxf(max_error, result.error);
        max_drift = fmaxf(max_drift, drift);
    });

    // With a warp for each centre, its atomics would take longer than all else.
    moved = block_sum(moved);
    max_norm = block_max(max_norm);
    max_error = block_max(max_error);
    max_drift = block_max(max_drift);
    if (threadIdx.x >= 32) return;
    if (threadIdx.x == 0) atomicAdd(&counts->moved, moved);
    raise_to(&counts->max_norm, max_norm);
    raise_to(&counts->max_error, max_error);
    raise_to(&counts->max_drift, max_drift);
    if (blockIdx.x == 0 && threadIdx.x == 0)
        counts->key_error = sqrt(is_cosine ? 8 * key_error : key_underflow) * scale;
}
