// Turns a chunk's neighbours into entries that can be merged with other chunks'. Their distances
// will not do, since two keys can have one square root, so the keys are found again.
//
// Macros: DATA and QUERY, hk_dtypes; METRIC.
#include "ml/common/exact.cuh"
#include "ml/knn/layout.cuh"

using namespace hk;
using Data = type_of<DATA>;
using Query = type_of<QUERY>;

// `indices` has k for each query, and `count` in all.
__global__ void __launch_bounds__(256)
    knn_rekey(ml_problem problem, u32 count, u32 k, i64 first_position, const Data *data,
              const Query *queries, const i64 *indices, knn_entry *entries) {
    const LaneGroup group{problem.lanes};
    for_each_row(count, group.size, [&](u32 place, bool is_real) {
        const u32 own = is_real ? place : 0, row = indices[own];
        const Row query(queries, own / k, problem.features);
        const double square = METRIC == ML_COSINE ? squared_norm(query, group) : 1;
        const double key =
            exact_key<METRIC>(Row(data, row, problem.features), query, sqrt(square), group);
        if (is_real && group.lane() == 0)
            entries[place] = {square < least_square ? 1 : key, first_position + row};
    });
}
