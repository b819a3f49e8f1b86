/* The public k-NN functions: what they accept, and what they give back. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/options.h"
#include "base/ranges.h"
#include "ml/common/operands.h"
#include "ml/knn/kernels.h"

void hk_knn_options_init_sized(hk_knn_options *options, size_t size) {
    const hk_knn_options defaults = {.metric = HK_METRIC_L2, .distance_dtype = HK_VOID};
    hk_options_write(options, size, &defaults, sizeof defaults);
}

hk_status hk_knn_options_read(const hk_knn_options *given, hk_knn_options *options) {
    hk_status status = HK_OK;
    hk_knn_options_init(options);
    HK_TRY(hk_options_read(options, given, "hk_knn_options"));
    HK_TRY(hk_ml_check_metric(options->metric));
    HK_REQUIRE(options->distance_dtype == HK_VOID || options->distance_dtype == HK_FLOAT32 ||
                   options->distance_dtype == HK_FLOAT64,
               HK_ERROR_TYPE, "distance_dtype must be float32 or float64");
done:
    return status;
}

hk_status hk_knn_check_features(int64_t of_queries, int64_t of_data) {
    if (of_queries == of_data) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "queries has %" PRId64 " features, but data has %" PRId64,
                   of_queries, of_data);
}

hk_status hk_knn_check_k(int64_t k, int64_t rows, bool is_self_join) {
    const int64_t most = rows - is_self_join;
    if (!rows) return hk_fail(HK_ERROR_VALUE, "data has no rows, so there are no neighbours");
    if (k >= 1 && k <= most) return HK_OK;
    return hk_fail(HK_ERROR_VALUE,
                   "k is %" PRId64 ", but must be from 1 to %" PRId64
                   ", the number of %srows in data",
                   k, most, is_self_join ? "other " : "");
}

static hk_status check_search(hk_stream *stream, const hk_array_info *data, const hk_array *queries,
                              int64_t k) {
    hk_status status = HK_OK;
    if (queries) {
        const hk_array_info *info = hk_array_get_info(queries);
        HK_REQUIRE(info->ndim == 1 || info->ndim == 2, HK_ERROR_VALUE,
                   "queries must be one vector or rows x features, and has %d dimensions: "
                   "reshape it",
                   info->ndim);
        HK_TRY(hk_ml_check_operand(stream, info, "queries"));
        HK_TRY(hk_knn_check_features(info->shape[info->ndim - 1], data->shape[1]));
    }
    HK_TRY(hk_knn_check_k(k, data->shape[0], !queries));
done:
    return status;
}

/* An index with no packed copy yet. */
static hk_status new_index(hk_stream *stream, hk_array *data, const hk_knn_options *given,
                           hk_index **result) {
    hk_status status = HK_OK;
    hk_index *index = NULL;
    hk_knn_options options;
    HK_TRY(hk_knn_options_read(given, &options));
    HK_TRY(hk_ml_check_matrix(stream, hk_array_get_info(data), "data"));
    HK_TRY(hk_knn_check_k(1, hk_array_get_info(data)->shape[0], false));

    index = calloc(1, sizeof *index);
    HK_REQUIRE_MEMORY(index);
    hk_refcount_init(&index->references);
    index->metric = options.metric;
    index->distance_dtype = options.distance_dtype;
    HK_TRY(hk_ml_convert(stream, data, &index->data));
    const hk_array_info *info = hk_array_get_info(index->data);
    index->problem = hk_knn_direct_problem(info, (int)index->metric, info->dtype);
    *result = index;
    index = NULL;
done:
    hk_index_release(index);
    return status;
}

static bool wants_packing(const hk_index *index, int64_t queries) {
    const hk_array_info *data = hk_array_get_info(index->data);
    return hk_knn_wants_tensor_cores(hk_device_get_properties(data->device), (int)index->metric,
                                     data->shape[1], queries);
}

static hk_status search(const hk_index *index, hk_stream *stream, hk_array *given, int64_t k,
                        hk_buffer *report, hk_array **distances, hk_array **indices) {
    hk_status status = HK_OK;
    hk_array *queries = NULL;
    if (given) HK_TRY(hk_ml_convert(stream, given, &queries));
    const hk_array_info *data = hk_array_get_info(index->data);
    const hk_array_info *asked = queries ? hk_array_get_info(queries) : data;
    hk_dtype dtype =
        data->dtype == HK_FLOAT64 || asked->dtype == HK_FLOAT64 ? HK_FLOAT64 : HK_FLOAT32;
    if (index->distance_dtype != HK_VOID) dtype = index->distance_dtype;
    const int64_t matrix[] = {hk_ml_row_count(asked), k};
    const int64_t *shape = asked->ndim == 2 ? matrix : &k;
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, asked->ndim, shape, distances));
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_INT64, asked->ndim, shape, indices));
    HK_TRY(hk_knn_search(index, stream, queries, report, *distances, *indices));
done:
    hk_array_release(queries);
    if (status != HK_OK) {
        hk_array_release(*distances);
        hk_array_release(*indices);
        *distances = *indices = NULL;
    }
    return status;
}

static hk_status clear_results(hk_array **distances, hk_array **indices) {
    if (distances) *distances = NULL;
    if (indices) *indices = NULL;
    if (distances && indices) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "`distances` and `indices` must not be NULL");
}

hk_status hk_knn(hk_stream *stream, hk_array *data, hk_array *queries, int64_t k,
                 const hk_knn_options *options, hk_array **distances, hk_array **indices) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    HK_TRY(clear_results(distances, indices));
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(data);
    HK_TRY(hk_knn_within(stream, data, queries, k, options, 0, distances, indices));
done:
    return status;
}

hk_status hk_knn_within(hk_stream *stream, hk_array *data, hk_array *queries, int64_t k,
                        const hk_knn_options *options, int64_t workspace, hk_array **distances,
                        hk_array **indices) {
    hk_status status = HK_OK;
    hk_index *index = NULL;
    hk_buffer *report = NULL;
    HK_TRY(new_index(stream, data, options, &index));
    index->workspace = workspace;
    HK_TRY(check_search(stream, hk_array_get_info(data), queries, k));
    HK_TRY(hk_knn_report_create(stream, &report));
    if (wants_packing(index, hk_ml_row_count(hk_array_get_info(queries ? queries : data))))
        HK_TRY(hk_index_pack(index, stream, report));
    HK_TRY(search(index, stream, queries, k, report, distances, indices));
done:
    hk_buffer_release(report);
    hk_index_release(index);
    return status;
}

hk_status hk_index_create(hk_stream *stream, hk_array *data, const hk_knn_options *options,
                          hk_index **index) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_index *made = NULL;
    hk_buffer *report = NULL;
    knn_report outcome;
    HK_REQUIRE_ARG(index);
    *index = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(data);
    HK_TRY(new_index(stream, data, options, &made));
    HK_TRY(hk_knn_report_create(stream, &report));
    HK_TRY(wants_packing(made, INT64_MAX) ? hk_index_pack(made, stream, report)
                                          : hk_knn_launch_pack(made, stream, report));
    HK_TRY(hk_knn_report_read(stream, report, &outcome));
    *index = made;
    made = NULL;
done:
    hk_buffer_release(report);
    hk_index_release(made);
    return status;
}

hk_status hk_index_search(hk_index *index, hk_stream *stream, hk_array *queries, int64_t k,
                          hk_array **distances, hk_array **indices) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_buffer *report = NULL;
    HK_TRY(clear_results(distances, indices));
    HK_REQUIRE_ARG(index);
    HK_REQUIRE_ARG(stream);
    const hk_array_info *data = hk_array_get_info(index->data);
    HK_TRY(hk_ml_check_operand(stream, data, "the index"));
    HK_TRY(check_search(stream, data, queries, k));
    HK_TRY(hk_knn_report_create(stream, &report));
    HK_TRY(search(index, stream, queries, k, report, distances, indices));
done:
    hk_buffer_release(report);
    return status;
}

hk_index *hk_index_retain(hk_index *index) {
    if (index) hk_refcount_retain(&index->references);
    return index;
}

void hk_index_release(hk_index *index) {
    if (!index || !hk_refcount_release(&index->references)) return;
    hk_array_release(index->data);
    hk_buffer_release(index->centre);
    hk_buffer_release(index->frame);
    hk_buffer_release(index->packed);
    hk_buffer_release(index->biases);
    free(index);
}
