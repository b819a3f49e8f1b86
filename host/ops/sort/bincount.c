/* Counting, or weighing, each integer from 0 up. */
#include <hotkiln/indexing.h>
#include <hotkiln/reduce.h>
#include <hotkiln/sorting.h>
#include <inttypes.h>

#include "array/kinds.h"
#include "base/error.h"
#include "ops/sort/kernels.h"
#include "ops/sort/plan.h"
#include "ops/sort/rows.h"

/* Blocks. The result has the bits of a uint64 if `x` is unsigned. */
static hk_status find_extreme(hk_stream *stream, hk_reduce_op op, const hk_array *x,
                              int64_t *extreme) {
    hk_status status = HK_OK;
    hk_array *reduced = NULL;
    hk_array *widened = NULL;
    HK_TRY(hk_reduce(stream, op, x, NULL, 0, false, HK_VOID, NULL, &reduced));
    HK_TRY(hk_array_astype(stream, reduced, HK_INT64, false, &widened));
    HK_TRY(hk_array_to_host(stream, widened, sizeof *extreme, extreme));
done:
    hk_array_release(reduced);
    hk_array_release(widened);
    return status;
}

static hk_status count_needed_bins(hk_stream *stream, const hk_array *x, int64_t *bins) {
    hk_status status = HK_OK;
    int64_t least = 0;
    int64_t greatest = 0;
    hk_dtype dtype = hk_array_get_info(x)->dtype;
    HK_REQUIRE(dtype == HK_BOOL || hk_is_integer(dtype), HK_ERROR_TYPE,
               "bincount counts integers, not %s: convert them with astype", hk_dtype_name(dtype));
    if (hk_is_signed(dtype)) HK_TRY(find_extreme(stream, HK_REDUCE_MIN, x, &least));
    HK_REQUIRE(least >= 0, HK_ERROR_VALUE,
               "bincount has no bin for the negative element %" PRId64
               ": subtract the minimum first, or use unique_counts",
               least);
    HK_TRY(find_extreme(stream, HK_REDUCE_MAX, x, &greatest));
    HK_REQUIRE((uint64_t)greatest < INT64_MAX / sizeof(int64_t), HK_ERROR_VALUE,
               "no array has a bin for each integer up to %" PRIu64 ": use unique_counts",
               (uint64_t)greatest);
    *bins = greatest + 1;
done:
    return status;
}

static hk_status check_weights(const hk_stream *stream, const hk_array *weights, int64_t length) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_numbers(stream, weights, "the array of weights"));
    const hk_array_info *info = hk_array_get_info(weights);
    HK_REQUIRE(info->ndim == 1 && info->size == length, HK_ERROR_VALUE,
               "the weights have the shape %s, but there must be one for each of %" PRId64
               " elements",
               hk_format_shape(info->ndim, info->shape).text, length);
    HK_REQUIRE(!hk_is_complex(info->dtype), HK_ERROR_TYPE,
               "the weights must be real: count their two parts separately");
done:
    return status;
}

static hk_status add_counts(hk_stream *stream, const hk_key_rows *row, int64_t bins,
                            hk_array *counts) {
    const hk_bins_plan plan = hk_plan_bins(hk_properties_of(stream), row->length, bins);
    return hk_builtin_launch(stream, &hk_count_bins_family,
                             (hk_variant){{hk_carrier_dtype(row->dtype)}}, plan.geometry,
                             HK_ARGS(hk_arg_elements(row->elements), HK_BY_VALUE(plan.pieces),
                                     hk_arg_int(plan.near_bins), hk_arg_elements(counts)));
}

static hk_status add_weights(hk_stream *stream, const hk_key_rows *row, const hk_array *weights,
                             hk_array *sums) {
    hk_array *indices = NULL;
    hk_status status =
        hk_array_astype(stream, row->elements, hk_key_dtype(row->dtype), false, &indices);
    if (status == HK_OK) status = hk_add_along_axis(stream, sums, indices, weights, 0);
    hk_array_release(indices);
    return status;
}

hk_status hk_bincount(hk_stream *stream, const hk_array *x, const hk_array *weights,
                      int64_t minlength, hk_array **result) {
    hk_status status = HK_OK;
    hk_key_rows row = {0};
    hk_array *totals = NULL;
    int64_t bins = 0;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_TRY(hk_rows_along(stream, x, NULL, 0, &row));
    HK_REQUIRE(row.shape.ndim == 1, HK_ERROR_VALUE,
               "bincount needs 1 dimension, not the shape %s: ravel the array first",
               hk_format_shape(row.shape.ndim, row.shape.extents).text);
    HK_REQUIRE(minlength >= 0, HK_ERROR_VALUE, "minlength must not be negative");
    if (weights) HK_TRY(check_weights(stream, weights, row.length));
    if (row.length) HK_TRY(count_needed_bins(stream, row.elements, &bins));
    HK_TRY(hk_array_full(stream, HK_MEMORY_DEVICE, weights ? HK_FLOAT64 : HK_INT64, 1,
                         (int64_t[]){hk_max(bins, minlength)}, NULL, &totals));
    if (row.length)
        HK_TRY(weights ? add_weights(stream, &row, weights, totals)
                       : add_counts(stream, &row, bins, totals));
    *result = hk_array_retain(totals);
done:
    hk_array_release(totals);
    hk_array_release(row.elements);
    return status;
}
