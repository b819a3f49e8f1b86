// Checks a batch of queries and starts their records. For a tensor filter it also packs them.
//
// Macros: QUERY, an hk_dtype; FILTER.
#include "ml/common/packing.cuh"
#include "ml/knn/bounds.cuh"

using namespace hk;
using Query = type_of<QUERY>;
using Element = PackedElement<FILTER>;

__device__ bool is_all_zero(const Row<Query> &row, LaneGroup group) {
    bool seen = false;
    for (u32 first = 4 * group.lane(); first < row.length; first += 4 * group.size)
        for (double value : row.quad(first).at) seen |= value != 0;
    return !group.any(seen);
}

// Centring the data takes query . centre out of each of the query's products.
__device__ void measure_offset(knn_query &query, const Row<Query> &row, const double *centre,
                               LaneGroup group) {
    double offset = 0, magnitude = 0;
    for (u32 feature = group.lane(); feature < row.length; feature += group.size) {
        const double term = static_cast<double>(row.values[feature]) * centre[feature];
        offset += term;
        magnitude += fabs(term);
    }
    query.offset = group.sum(offset);
    query.offset_magnitude = group.sum(magnitude);
}

__global__ void __launch_bounds__(256)
    knn_open_queries(ml_problem problem, knn_round round, const Query *queries, const u32 *picked,
                     const double *centre, const ml_frame *frame, void *packed, knn_query *records,
                     knn_report *report) {
    const LaneGroup group{problem.lanes};
    const bool packs = is_tensor_filter(FILTER);

    for_each_row(round.queries, group.size, [&](u32 slot, bool is_real) {
        const u32 index = query_row(round, picked, is_real ? slot : 0);
        const Row row(queries, index, problem.features);
        const double square = sums_differences(problem.metric) ? 0 : squared_norm(row, group);
        knn_query query = {};
        query.norm = sqrt(square);

        Transform transform = {1, centre, FILTER == ML_FILTER_HALF ? frame_scale(*frame) : 1};
        bool is_zero = false;
        if (problem.metric == ML_COSINE) {
            transform.factor = unit_factor(square);
            is_zero = transform.factor == 0;
        } else if (problem.metric == ML_DOT) {
            query.scale = scale_to(10, query.norm);
            transform = {1, nullptr, query.scale};
            is_zero = is_all_zero(row, group);
            if (packs) measure_offset(query, row, centre, group);
        }

        void *target =
            packs && is_real ? static_cast<u8 *>(packed) + u64(slot) * problem.pitch : nullptr;
        const PackedRow result = pack_row(problem, row, transform, static_cast<Element *>(target));
        if (!result.usable) report_bad(&report->bad_query, index);
        query.packed_square = result.square;
        query.packed_error = result.error;

        const bool is_measurable = problem.metric != ML_DOT || square >= least_square;
        if (is_zero)
            query.state = KNN_QUERY_ZERO;
        else if (packs && !(result.fits && is_measurable))
            query.state = KNN_QUERY_DEFERRED;
        query.threshold = query.state == KNN_QUERY_OPEN ? -infinity() : infinity();
        if (is_real && group.lane() == 0) records[slot] = query;
    });
}
