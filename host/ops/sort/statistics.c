/* Reductions that depend on order: the k-th value, the median and the mode. */
#include <hotkiln/reduce.h>
#include <hotkiln/sorting.h>
#include <inttypes.h>

#include "array/kinds.h"
#include "base/error.h"
#include "ops/common/output.h"
#include "ops/sort/kernels.h"
#include "ops/sort/select.h"

hk_status hk_kthvalue(hk_stream *stream, const hk_array *x, int64_t k, const int32_t *axis,
                      bool keepdims, hk_array **values, hk_array **indices) {
    hk_status status = HK_OK;
    hk_array **const outputs[] = {values, indices};
    hk_key_rows rows = {0};
    hk_sorted found = {0};
    hk_clear_outputs(outputs, HK_COUNT(outputs));
    HK_TRY(hk_rows_along(stream, x, axis, 1, &rows));
    HK_REQUIRE(k >= 1 && k <= rows.length, HK_ERROR_VALUE,
               "k is %" PRId64 ", but must be from 1 to the axis's %" PRId64 " elements", k,
               rows.length);
    sort_ranks ranks = {1, {(uint64_t)k - 1}};
    HK_TRY(hk_select_ranks(stream, &rows, indices, &ranks, &found));
    HK_TRY(hk_rows_column(stream, &rows, found.values, (int64_t)ranks.at[0], keepdims, values));
    HK_TRY(hk_rows_column(stream, &rows, found.indices, (int64_t)ranks.at[0], keepdims, indices));
done:
    hk_sorted_release(&found);
    hk_array_release(rows.elements);
    return hk_settle_outputs(status, outputs, HK_COUNT(outputs));
}

hk_status hk_median(hk_stream *stream, const hk_array *x, const int32_t *axes, int32_t axis_count,
                    bool keepdims, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_key_rows rows = {0};
    hk_sorted found = {0};
    hk_array *medians = NULL;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_TRY(hk_rows_along(stream, x, axes, axis_count, &rows));
    const hk_shape shape = hk_rows_reduced_shape(&rows, keepdims);
    hk_dtype dtype = hk_is_inexact(rows.dtype) ? rows.dtype : HK_FLOAT64;
    HK_TRY(hk_output_begin(stream, out, dtype, &shape, NULL, 0, &medians));

    /* The greatest element tells whether there is a NaN. */
    uint64_t length = (uint64_t)rows.length;
    sort_ranks ranks = {3, {(length - 1) / 2, length / 2, length - 1}};
    HK_TRY(hk_select_ranks(stream, &rows, false, &ranks, &found));
    bool has_one_middle = length % 2;
    HK_TRY(hk_builtin_launch(stream, &hk_middle_family,
                             (hk_variant){{hk_key_dtype(rows.dtype), dtype}},
                             (hk_geometry){hk_ceil_div(rows.count, SORT_THREADS), SORT_THREADS, 0},
                             HK_ARGS(hk_arg_elements(found.values), hk_arg_int(rows.count),
                                     hk_arg_int(hk_array_get_info(found.values)->shape[1]),
                                     hk_arg_uint(ranks.at[has_one_middle]),
                                     hk_arg_uint(ranks.at[1]), hk_arg_elements(medians))));
    HK_TRY(hk_output_finish(stream, out, medians, result));
done:
    hk_array_release(medians);
    hk_sorted_release(&found);
    hk_array_release(rows.elements);
    return status;
}

/* The length and the start of each sorted row's first longest run, as columns. */
static hk_status find_longest_runs(hk_stream *stream, const hk_key_rows *rows,
                                   const hk_array *sorted, hk_array **counts, hk_array **starts) {
    hk_status status = HK_OK;
    hk_array *lengths = NULL;
    int64_t size = rows->count * rows->length;
    HK_TRY(hk_rows_allocate(stream, rows, HK_INT64, rows->length, &lengths));
    HK_TRY(hk_launch_for_each(stream, &hk_measure_runs_family, rows->dtype, size,
                              HK_ARGS(hk_arg_elements(sorted), hk_arg_int(size),
                                      hk_arg_int(rows->length), hk_arg_elements(lengths))));
    HK_TRY(hk_reduce_with_indices(stream, HK_REDUCE_MAX, lengths, (int32_t[]){1}, 1, true, counts,
                                  starts));
done:
    hk_array_release(lengths);
    return status;
}

static hk_status give_picked(hk_stream *stream, const hk_key_rows *rows, const hk_array *matrix,
                             const hk_array *positions, bool keepdims, hk_array **result) {
    if (!result) return HK_OK;
    hk_array *picked = NULL;
    hk_status status = hk_pick_from_rows(stream, matrix, rows->length, positions, 1, NULL, &picked);
    if (status == HK_OK) status = hk_rows_column(stream, rows, picked, 0, keepdims, result);
    hk_array_release(picked);
    return status;
}

hk_status hk_mode(hk_stream *stream, const hk_array *x, const int32_t *axes, int32_t axis_count,
                  bool keepdims, hk_array **values, hk_array **counts, hk_array **indices) {
    hk_status status = HK_OK;
    hk_array **const outputs[] = {values, counts, indices};
    hk_key_rows rows = {0};
    hk_sorted sorted = {0};
    hk_array *lengths = NULL;
    hk_array *starts = NULL;
    hk_clear_outputs(outputs, HK_COUNT(outputs));
    HK_TRY(hk_rows_along(stream, x, axes, axis_count, &rows));
    HK_REQUIRE(rows.length, HK_ERROR_VALUE, "an empty axis has no mode");
    HK_TRY(hk_sort_rows(stream, &rows, false, indices, &sorted));
    HK_TRY(find_longest_runs(stream, &rows, sorted.values, &lengths, &starts));
    HK_TRY(give_picked(stream, &rows, sorted.values, starts, keepdims, values));
    HK_TRY(hk_rows_column(stream, &rows, lengths, 0, keepdims, counts));
    HK_TRY(give_picked(stream, &rows, sorted.indices, starts, keepdims, indices));
done:
    hk_array_release(lengths);
    hk_array_release(starts);
    hk_sorted_release(&sorted);
    hk_array_release(rows.elements);
    return hk_settle_outputs(status, outputs, HK_COUNT(outputs));
}
