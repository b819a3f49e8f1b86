/* Looking values up in a sorted array. */
#include <hotkiln/promotion.h>
#include <hotkiln/sorting.h>
#include <inttypes.h>

#include "array/kinds.h"
#include "base/error.h"
#include "ops/sort/kernels.h"
#include "ops/sort/rows.h"

static hk_status contiguous_as(hk_stream *stream, const hk_array *array, hk_dtype dtype,
                               hk_array **result) {
    return hk_array_astype(stream, (hk_array *)array, dtype, false, result);
}

/* `sorted` is contiguous, and has the dtype in which the two compare. */
static hk_status search(hk_stream *stream, const hk_array *sorted, const hk_array *values,
                        int wanted, bool mixed_signs, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *converted = NULL;
    hk_array *found = NULL;
    const hk_array_info *table = hk_array_get_info(sorted);
    const hk_array_info *info = hk_array_get_info(values);
    hk_dtype dtype = wanted == SORT_FIND_LEFT || wanted == SORT_FIND_RIGHT ? HK_INT64 : HK_BOOL;
    HK_TRY(contiguous_as(stream, values, table->dtype, &converted));
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, info->ndim, info->shape, &found));
    HK_TRY(hk_launch_for_each(stream, &hk_search_family, table->dtype, info->size,
                              HK_ARGS(hk_arg_elements(sorted), hk_arg_int(table->size),
                                      hk_arg_elements(converted), hk_arg_int(info->size),
                                      hk_arg_int(wanted), hk_arg_int(mixed_signs),
                                      hk_arg_elements(found))));
    *result = hk_array_retain(found);
done:
    hk_array_release(converted);
    hk_array_release(found);
    return status;
}

static hk_status apply_sorter(hk_stream *stream, const hk_array *unsorted, const hk_array *sorter,
                              hk_array **sorted) {
    hk_status status = HK_OK;
    hk_array *positions = NULL;
    hk_array *strayed = NULL;
    bool has_strayed = false;
    int64_t length = hk_array_get_info(unsorted)->size;
    HK_TRY(hk_require_numbers(stream, sorter, "sorter"));
    const hk_array_info *info = hk_array_get_info(sorter);
    HK_REQUIRE(hk_is_integer(info->dtype), HK_ERROR_TYPE, "sorter must hold integers, not %s",
               hk_dtype_name(info->dtype));
    HK_REQUIRE(info->ndim == 1 && info->size == length, HK_ERROR_VALUE,
               "sorter has the shape %s, but needs an index for each of %" PRId64 " elements",
               hk_format_shape(info->ndim, info->shape).text, length);
    HK_TRY(contiguous_as(stream, sorter, HK_INT64, &positions));
    HK_TRY(hk_array_full(stream, HK_MEMORY_DEVICE, HK_BOOL, 0, NULL, NULL, &strayed));
    HK_TRY(hk_pick_from_rows(stream, unsorted, length, positions, length, strayed, sorted));
    HK_TRY(hk_array_to_host(stream, strayed, sizeof has_strayed, &has_strayed));
    HK_REQUIRE(!has_strayed, HK_ERROR_VALUE,
               "sorter has an index out of range: each must be from 0 to %" PRId64, length - 1);
done:
    hk_array_release(positions);
    hk_array_release(strayed);
    return status;
}

hk_status hk_searchsorted(hk_stream *stream, const hk_array *sorted, const hk_array *values,
                          bool right, const hk_array *sorter, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *converted = NULL;
    hk_array *reordered = NULL;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_TRY(hk_require_numbers(stream, sorted, "the sorted array"));
    HK_TRY(hk_require_numbers(stream, values, "the array of values"));
    const hk_array_info *info = hk_array_get_info(sorted);
    HK_REQUIRE(info->ndim == 1, HK_ERROR_VALUE,
               "the sorted array must have 1 dimension, but has the shape %s",
               hk_format_shape(info->ndim, info->shape).text);
    hk_dtype dtype = hk_promote_types(info->dtype, hk_array_get_info(values)->dtype);
    HK_TRY(contiguous_as(stream, sorted, dtype, &converted));
    if (sorter) HK_TRY(apply_sorter(stream, converted, sorter, &reordered));
    HK_TRY(search(stream, sorter ? reordered : converted, values,
                  right ? SORT_FIND_RIGHT : SORT_FIND_LEFT, false, result));
done:
    hk_array_release(converted);
    hk_array_release(reordered);
    return status;
}

hk_status hk_isin(hk_stream *stream, const hk_array *x, const hk_array *candidates, bool invert,
                  hk_array **result) {
    hk_status status = HK_OK;
    hk_array *converted = NULL;
    hk_array *sorted = NULL;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_TRY(hk_require_numbers(stream, x, "the array"));
    HK_TRY(hk_require_numbers(stream, candidates, "the array of candidates"));
    hk_dtype own = hk_array_get_info(x)->dtype;
    hk_dtype other = hk_array_get_info(candidates)->dtype;
    hk_dtype dtype = hk_promote_types(own, other);
    /* uint64 and a signed integer promote to float64, in which unequal ones can match. */
    bool mixed_signs = hk_is_integer(own) && hk_is_integer(other) && !hk_is_integer(dtype);
    HK_TRY(contiguous_as(stream, candidates, mixed_signs ? HK_INT64 : dtype, &converted));
    HK_TRY(hk_sort(stream, converted, NULL, false, &sorted, NULL));
    HK_TRY(search(stream, sorted, x, invert ? SORT_FIND_ABSENT : SORT_FIND_PRESENT, mixed_signs,
                  result));
done:
    hk_array_release(converted);
    hk_array_release(sorted);
    return status;
}
