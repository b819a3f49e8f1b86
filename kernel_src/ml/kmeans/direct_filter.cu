// Scores rows against all centres by direct differences in float32, a thread for each row.
//
// Macros: FEW_FEATURES.
#include "ml/kmeans/direct.cuh"
#include "ml/kmeans/verdict.cuh"

using namespace hk;

__global__ void __launch_bounds__(128)
    kmeans_direct_filter(ml_problem problem, kmeans_search search, const u32 *list,
                         const void *__restrict__ packed_rows, const kmeans_row *records,
                         const void *__restrict__ packed_centres, const float *__restrict__ biases,
                         int *labels, float *gaps, float *distances, u32 *active,
                         kmeans_open_row *open_rows, kmeans_counts *counts) {
    const Verdicts<ML_FILTER_FLOAT> verdicts{search,    problem.features, records,   labels, gaps,
                                             distances, active,           open_rows, counts};
    const u32 count = count_of(search, counts), mask = (1u << search.strip_bits) - 1;
    const u32 k = centres_of(search, counts);
    u32 changed = 0;

    for_each_row(count, 1, [&](u32 position, bool is_real) {
        const u32 row = row_of(list, min(position, count - 1));
        Leaders parts[KMEANS_PARTS];
#pragma unroll 1
        for (u32 first = 0; first < k; first += KMEANS_STRIP) {
            float squares[KMEANS_STRIP] = {};
            add_squares(
                squares, packed_row(packed_rows, row, problem.pitch), problem.pitch,
                [&](int i) { return packed_row(packed_centres, first + i, problem.pitch); });
            const Vector<float, KMEANS_STRIP> bias = load_as<float, KMEANS_STRIP>(biases + first);
#pragma unroll
            for (u32 part = 0; part < KMEANS_PARTS; part++) {
                const auto score = [&](u32 column) {
                    const u32 i = centre_at(0, part, column);
                    return fmaf(-0.5f, squares[i], bias.at[i]);
                };
                parts[part].add({score(0), score(1), score(2), score(3)},
                                first / KMEANS_STRIP & mask, mask);
            }
        }
        changed += verdicts.give(position, row, parts, is_real);
    });
    add_for_warp(&counts->changed, changed);
}
