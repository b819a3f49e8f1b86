// Checks the data and writes the copy that the tensor cores read, in the order of visiting. With a
// direct filter it only checks.
//
// Macros: DATA, an hk_dtype; FILTER.
#include "ml/common/packing.cuh"
#include "ml/knn/common.cuh"

using namespace hk;
using Data = type_of<DATA>;
using Element = PackedElement<FILTER>;
using Sum = Packed<Element>::Sum;

// A row's score is its bias plus its product with the query.
__device__ Sum bias_of(const PackedRow<Element> &row, int metric) {
    if (FILTER == ML_FILTER_HALF && !row.fits) return infinity(); // always a candidate
    return metric == ML_DOT ? 0 : -row.square / 2;
}

__global__ void __launch_bounds__(256)
    knn_pack_data(ml_problem problem, const Data *data, const double *centre, ml_frame *frame,
                  void *packed, void *biases, knn_report *report) {
    const LaneGroup group{problem.lanes};
    const double scale = FILTER == ML_FILTER_HALF ? frame_scale(*frame) : 1;
    float max_norm = 0, max_error = 0;

    for_each_row(problem.rows, group.size, [&](u32 position, bool is_real) {
        const u32 index = !is_real ? 0 : packed ? row_at(problem.order, position) : position;
        const Row row(data, index, problem.features);
        const double factor =
            problem.metric == ML_COSINE ? unit_factor(squared_norm(row, group)) : 1;
        const bool writes = packed && is_real;
        void *target = writes ? static_cast<u8 *>(packed) + u64(position) * problem.pitch : nullptr;
        PackedRow result =
            pack_row(problem, row, {factor, centre, scale}, static_cast<Element *>(target));
        if (!result.usable) report_bad(&report->bad_row, index);
        if (!writes || group.lane() != 0) return;

        if (factor == 0) {
            // A zero row is at distance 1 from every query, as is a unit vector along an axis of
            // its own.
            result.square += scale * scale;
            result.norm += __double2float_ru(scale);
        }
        static_cast<Sum *>(biases)[position] = bias_of(result, problem.metric);
        if (result.fits) {
            max_norm = fmaxf(max_norm, result.norm);
            max_error = fmaxf(max_error, result.error);
        }
    });

    if (!packed) return;
    raise_to(&frame->max_norm, max_norm);
    raise_to(&frame->max_error, max_error);
}
