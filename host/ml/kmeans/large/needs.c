/* Upper bounds on the device memory of k-means. */
#include "ml/common/operands.h"
#include "ml/kmeans/large/protocol.h"
#include "ml/kmeans/plan.h"

enum {
    ROW_STATE = 104, /* records, labels, bounds, lists, weights, keys and distances */
    SEEDING_STATE = 96,
    CENTRE_STATE = 32
};

/* The direct filter can take over at any time, and its copy is usually the larger. */
static int64_t widest_pitch(int64_t features) {
    const hk_array_info info = {.shape = (const int64_t[]){1, features}};
    return hk_max(hk_kmeans_problem(&info, ML_L2, ML_FILTER_HALF).pitch,
                  hk_kmeans_problem(&info, ML_L2, ML_FILTER_FLOAT).pitch);
}

hk_needs hk_kmeans_needs(hk_row_format format, const hk_kmeans_question *question) {
    const int64_t k = question->most_k, features = format.features, pitch = widest_pitch(features);
    const int64_t centres = k * features * (int64_t)sizeof(double);
    const int64_t sums = k * (features + 1) * question->words * (int64_t)sizeof(int64_t);
    const int64_t survey_each_row = features / 5 + 1;
    return (hk_needs){.each_row = hk_ml_converted_size((hk_dtype)format.dtype, features) + pitch +
                                  ROW_STATE + survey_each_row,
                      .each_chunk =
                          (int64_t)sizeof(kmeans_report) + 64 * features + centres + centres / 2 +
                          hk_round_up(k, KMEANS_TILE_MULTIPLE) * (2 * pitch + CENTRE_STATE) +
                          sums * hk_kmeans_plan_copies(k, features),
                      .fixed = centres + sums + question->leaders_bytes};
}

int64_t hk_kmeans_leaders_bytes(hk_row_format format, const hk_kmeans_question *question,
                                int64_t rows) {
    hk_kmeans_question own = *question;
    own.leaders_bytes = 0;
    const hk_needs needs = hk_kmeans_needs(format, &own);
    const int64_t given = format.features * (int64_t)hk_dtype_size((hk_dtype)format.dtype);
    const int64_t centres = question->most_k * format.features * (int64_t)sizeof(double);
    return needs.fixed + needs.each_chunk + 3 * centres + (int64_t)sizeof(kmeans_report) +
           rows * (given + needs.each_row + SEEDING_STATE);
}
