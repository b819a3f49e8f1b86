#include "ml/knn/copies.h"

#include <hotkiln/sorting.h>

#include "base/callbacks.h"
#include "base/error.h"
#include "ml/common/launching.h"

const hk_family hk_knn_hash_family = {"ml/knn/hash_rows.cu", "knn_hash_rows", {"DATA"}};
const hk_family hk_knn_match_family = {"ml/knn/match_copies.cu", "knn_match_copies", {"DATA"}};
const hk_family hk_knn_hide_family = {"ml/knn/hide_copies.cu", "knn_hide_copies", {"FILTER"}};

enum { BYTES_FOR_A_ROW = 48 }; /* the tags, their sort, and what follows */

static hk_status match(const hk_knn_pass *pass, int64_t kept, hk_buffer *leaders,
                       hk_buffer *spoiled) {
    hk_status status = HK_OK;
    hk_array *tags = NULL, *sorted = NULL, *data = pass->index->data;
    const ml_problem *problem = &pass->problem;
    const int64_t rows = problem->rows;
    const int32_t axis = 0;
    const hk_variant variant = {{hk_dtype_of(data)}};
    const hk_geometry geometry = hk_ml_over_rows(pass->stream, problem, rows);
    HK_TRY(hk_array_empty(pass->stream, HK_MEMORY_DEVICE, HK_UINT64, 1, &rows, &tags));
    HK_TRY(
        hk_builtin_launch(pass->stream, &hk_knn_hash_family, variant, geometry,
                          HK_ARGS(HK_BY_VALUE(*problem), hk_arg_array(data), hk_arg_array(tags))));
    HK_TRY(hk_sort(pass->stream, tags, &axis, false, &sorted, NULL));
    HK_TRY(
        hk_builtin_launch(pass->stream, &hk_knn_match_family, variant, geometry,
                          HK_ARGS(HK_BY_VALUE(*problem), hk_arg_int(kept), hk_arg_array(data),
                                  hk_arg_array(sorted), hk_untyped(leaders), hk_untyped(spoiled))));
done:
    hk_array_release(tags);
    hk_array_release(sorted);
    return status;
}

static void swap(hk_buffer **a, hk_buffer **b) {
    hk_buffer *first = *a;
    *a = *b;
    *b = first;
}

hk_status hk_knn_hide_copies(hk_knn_pass *pass, int64_t kept) {
    hk_status status = HK_OK;
    hk_buffer *leaders = NULL, *spoiled = NULL, *hidden = NULL, *biases = NULL;
    hk_stream *stream = pass->stream;
    const ml_problem *problem = &pass->problem;
    const int64_t rows = problem->rows, limit = pass->index->workspace;
    knn_report report;
    if (limit && rows * BYTES_FOR_A_ROW > limit) return HK_OK;
    HK_TRY(hk_ml_allocate(stream, rows, sizeof(uint32_t), &leaders));
    HK_TRY(hk_ml_allocate_zeroed(stream, (size_t)rows * sizeof(uint32_t), &spoiled));
    HK_TRY(match(pass, kept, leaders, spoiled));

    HK_TRY(hk_ml_allocate(stream, rows, sizeof(bool), &hidden));
    if (pass->biases) {
        const uint64_t size = hk_buffer_size(pass->biases);
        HK_TRY(hk_ml_allocate(stream, 1, size, &biases));
        HK_TRY(hk_buffer_copy(stream, biases, 0, pass->biases, 0, size));
    }
    const uint8_t filter = problem->filter == ML_FILTER_BYTE ? ML_FILTER_BYTE : ML_FILTER_HALF;
    HK_TRY(hk_builtin_launch(
        stream, &hk_knn_hide_family, (hk_variant){{filter}}, hk_ml_over_rows(stream, problem, rows),
        HK_ARGS(HK_BY_VALUE(*problem), hk_untyped(leaders), hk_untyped(spoiled), hk_untyped(hidden),
                hk_untyped(biases), hk_untyped(pass->report))));
    HK_TRY(hk_knn_report_read(stream, pass->report, &report));
    if (!report.hidden) goto done;
    hk_log(HK_LOG_INFO, "k-NN: %u rows are hidden, as copies of others", report.hidden);
    swap(&pass->hidden, &hidden);
    swap(&pass->biases, &biases);
done:
    hk_buffer_release(leaders);
    hk_buffer_release(spoiled);
    hk_buffer_release(hidden);
    hk_buffer_release(biases);
    return status == HK_ERROR_OUT_OF_MEMORY ? HK_OK : status;
}
