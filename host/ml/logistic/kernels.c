#include "ml/logistic/kernels.h"

#include <hotkiln/linalg.h>
#include <hotkiln/views.h>

#include "base/error.h"

const hk_family hk_logistic_census_family = {
    "ml/logistic/census.cu", "logistic_take_census", {"REAL"}};
const hk_family hk_logistic_class_totals_family = {
    "ml/logistic/class_totals.cu", "logistic_class_totals", {NULL}};
const hk_family hk_logistic_weigh_family = {"ml/logistic/weigh.cu", "logistic_weigh", {"REAL"}};
const hk_family hk_logistic_fused_family = {
    "ml/logistic/fused.cu",
    "logistic_fused",
    {"REAL", "OUTPUTS", "CHUNKS", "LANES", "ROWS", "WARPS", "ALIGNED"}};
const hk_family hk_logistic_residuals_family = {
    "ml/logistic/residuals.cu", "logistic_residuals", {"REAL"}};
const hk_family hk_logistic_add_parts_family = {
    "ml/logistic/add_parts.cu", "logistic_add_parts", {"REAL"}};
const hk_family hk_logistic_measure_family = {"ml/logistic/measure.cu", "logistic_measure", {NULL}};
const hk_family hk_logistic_move_family = {"ml/logistic/move.cu", "logistic_move", {NULL}};
const hk_family hk_logistic_predict_family = {
    "ml/logistic/predict.cu", "logistic_predict", {"REAL"}};

hk_geometry hk_logistic_over(hk_stream *stream, int64_t items) {
    const int64_t most = 8 * (int64_t)hk_properties(stream)->multiprocessors;
    return (hk_geometry){hk_max(1, hk_min(most, hk_ceil_div(items, LOGISTIC_THREADS))),
                         LOGISTIC_THREADS, 0};
}

hk_status hk_logistic_products(hk_stream *stream, const hk_array *data, const hk_array *coef,
                               hk_array **products) {
    hk_array *columns = NULL;
    hk_status status = hk_permute_dims(coef, NULL, 0, &columns);
    if (status == HK_OK) status = hk_matmul(stream, data, columns, NULL, products);
    hk_array_release(columns);
    return status;
}

hk_status hk_logistic_split(hk_stream *stream, const hk_array *point, hk_dtype dtype,
                            hk_array **coef, hk_array **intercept) {
    hk_status status = HK_OK;
    hk_array *slopes = NULL, *last = NULL, *copy = NULL;
    HK_TRY(hk_slice(point, 1, 0, -1, 1, &slopes));
    HK_TRY(hk_slice_at(point, 1, -1, &last));
    HK_TRY(hk_array_astype(stream, slopes, dtype, true, &copy));
    HK_TRY(hk_array_astype(stream, last, dtype, true, intercept));
    *coef = hk_array_retain(copy);
done:
    hk_array_release(slopes);
    hk_array_release(last);
    hk_array_release(copy);
    return status;
}
