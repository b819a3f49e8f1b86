/* Sorting along an axis, in whole or in part. */
#include <hotkiln/sorting.h>
#include <inttypes.h>

#include "base/error.h"
#include "ops/sort/kernels.h"
#include "ops/sort/select.h"

static hk_status give_first(hk_stream *stream, const hk_key_rows *rows, int64_t k, bool descending,
                            hk_array **values, hk_array **indices) {
    hk_status status = HK_OK;
    hk_sorted sorted = {0};
    HK_TRY(hk_select_first(stream, rows, k, descending, indices, &sorted));
    HK_TRY(hk_rows_restore(stream, rows, sorted.values, k, values));
    HK_TRY(hk_rows_restore(stream, rows, sorted.indices, k, indices));
done:
    hk_sorted_release(&sorted);
    return status;
}

hk_status hk_sort(hk_stream *stream, const hk_array *x, const int32_t *axis, bool descending,
                  hk_array **values, hk_array **indices) {
    hk_array **const outputs[] = {values, indices};
    hk_key_rows rows = {0};
    hk_clear_outputs(outputs, HK_COUNT(outputs));
    hk_status status = hk_rows_along(stream, x, axis, 1, &rows);
    if (status == HK_OK)
        status = give_first(stream, &rows, rows.length, descending, values, indices);
    hk_array_release(rows.elements);
    return hk_settle_outputs(status, outputs, HK_COUNT(outputs));
}

hk_status hk_sort_by_key(hk_stream *stream, const hk_array *keys, const hk_array *values,
                         const int32_t *axis, bool descending, hk_array **sorted_keys,
                         hk_array **sorted_values) {
    hk_status status = HK_OK;
    hk_array **const outputs[] = {sorted_keys, sorted_values};
    hk_key_rows rows = {0};
    hk_key_rows carried = {0};
    hk_sorted sorted = {0};
    hk_array *picked = NULL;
    hk_clear_outputs(outputs, HK_COUNT(outputs));
    HK_TRY(hk_rows_along(stream, keys, axis, 1, &rows));
    HK_TRY(hk_require_numbers(stream, values, "the array of values"));
    const hk_array_info *info = hk_array_get_info(values);
    HK_REQUIRE(hk_has_shape(info, &rows.shape), HK_ERROR_VALUE,
               "the values have the shape %s, but need the keys' %s",
               hk_format_shape(info->ndim, info->shape).text,
               hk_format_shape(rows.shape.ndim, rows.shape.extents).text);
    HK_TRY(hk_rows_along(stream, values, axis, 1, &carried));
    HK_TRY(hk_sort_rows(stream, &rows, descending, true, &sorted));
    HK_TRY(hk_pick_from_rows(stream, carried.elements, rows.length, sorted.indices, rows.length,
                             NULL, &picked));
    HK_TRY(hk_rows_restore(stream, &rows, sorted.values, rows.length, sorted_keys));
    HK_TRY(hk_rows_restore(stream, &rows, picked, rows.length, sorted_values));
done:
    hk_array_release(picked);
    hk_sorted_release(&sorted);
    hk_array_release(carried.elements);
    hk_array_release(rows.elements);
    return hk_settle_outputs(status, outputs, HK_COUNT(outputs));
}

hk_status hk_topk(hk_stream *stream, const hk_array *x, int64_t k, const int32_t *axis,
                  bool largest, hk_array **values, hk_array **indices) {
    hk_status status = HK_OK;
    hk_array **const outputs[] = {values, indices};
    hk_key_rows rows = {0};
    hk_clear_outputs(outputs, HK_COUNT(outputs));
    HK_TRY(hk_rows_along(stream, x, axis, 1, &rows));
    HK_REQUIRE(k >= 0 && k <= rows.length, HK_ERROR_VALUE,
               "k is %" PRId64 ", but must be from 0 to the axis's %" PRId64 " elements", k,
               rows.length);
    HK_TRY(give_first(stream, &rows, k, largest, values, indices));
done:
    hk_array_release(rows.elements);
    return hk_settle_outputs(status, outputs, HK_COUNT(outputs));
}

static hk_status check_position(const hk_key_rows *rows, int64_t kth) {
    if (kth >= -rows->length && kth < rows->length) return HK_OK;
    return hk_fail(HK_ERROR_VALUE,
                   "kth is %" PRId64 ", which is out of range for an axis of %" PRId64 " elements",
                   kth, rows->length);
}

/* A sorted row is partitioned at every position. */
hk_status hk_partition(hk_stream *stream, const hk_array *x, const int64_t *kth, int64_t kth_count,
                       const int32_t *axis, hk_array **values, hk_array **indices) {
    hk_status status = HK_OK;
    hk_array **const outputs[] = {values, indices};
    hk_key_rows rows = {0};
    hk_clear_outputs(outputs, HK_COUNT(outputs));
    HK_REQUIRE(kth_count >= 0, HK_ERROR_VALUE, "the count of positions is negative");
    if (kth_count) HK_REQUIRE_ARG(kth);
    HK_TRY(hk_rows_along(stream, x, axis, 1, &rows));
    for (int64_t i = 0; rows.count && rows.length && i < kth_count; i++)
        HK_TRY(check_position(&rows, kth[i]));
    HK_TRY(give_first(stream, &rows, rows.length, false, values, indices));
done:
    hk_array_release(rows.elements);
    return hk_settle_outputs(status, outputs, HK_COUNT(outputs));
}
