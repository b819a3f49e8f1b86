#include <hotkiln/cumulative.h>
#include <hotkiln/manipulation.h>
#include <hotkiln/pointwise.h>
#include <hotkiln/views.h>

#include "array/checks.h"
#include "base/error.h"

/* x between the ends that are given. One of no dimensions is repeated along the other axes. */
static hk_status extend(hk_stream *stream, const hk_array *x, int32_t axis, const hk_array *prepend,
                        const hk_array *append, hk_array **extended) {
    hk_status status = HK_OK;
    const hk_array *given[] = {prepend, x, append};
    const char *const names[] = {"prepend", "x", "append"};
    hk_array *repeated[] = {NULL, NULL, NULL};
    const hk_array *parts[3];
    size_t count = 0;
    hk_shape end = hk_shape_of(hk_array_get_info(x));
    end.extents[axis] = 1;
    for (size_t i = 0; i < HK_COUNT(given); i++) {
        if (!given[i]) continue;
        HK_TRY(hk_require_numbers(stream, given[i], names[i]));
        if (!hk_array_get_info(given[i])->ndim)
            HK_TRY(hk_broadcast_to(given[i], end.ndim, end.extents, &repeated[i]));
        parts[count++] = repeated[i] ? repeated[i] : given[i];
    }
    HK_TRY(hk_concat(stream, parts, count, axis, HK_VOID, NULL, extended));
done:
    for (size_t i = 0; i < HK_COUNT(repeated); i++) hk_array_release(repeated[i]);
    return status;
}

/* Replaces `*values` with their differences. */
static hk_status take_differences(hk_stream *stream, int32_t axis, hk_array **values) {
    hk_status status = HK_OK;
    hk_array *later = NULL;
    hk_array *earlier = NULL;
    bool is_bool = hk_array_get_info(*values)->dtype == HK_BOOL;
    HK_TRY(hk_slice(*values, axis, 1, INT64_MAX, 1, &later));
    HK_TRY(hk_slice(*values, axis, 0, -1, 1, &earlier));
    hk_array_release(*values);
    const hk_operand operands[] = {hk_operand_array(later), hk_operand_array(earlier)};
    HK_TRY(hk_pointwise(stream, hk_operator_named(is_bool ? "not_equal" : "subtract"), operands, 2,
                        NULL, values));
done:
    hk_array_release(later);
    hk_array_release(earlier);
    return status;
}

hk_status hk_diff(hk_stream *stream, const hk_array *x, int32_t axis, int64_t n,
                  const hk_array *prepend, const hk_array *append, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *values = NULL;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_TRY(hk_require_numbers(stream, x, "x"));
    HK_REQUIRE(n >= 0, HK_ERROR_VALUE, "the order of a difference must not be negative");
    HK_REQUIRE(hk_array_get_info(x)->ndim, HK_ERROR_VALUE,
               "diff needs an array of one dimension or more");
    HK_TRY(hk_normalize_axis(axis, hk_array_get_info(x)->ndim, &axis));
    if (n && (prepend || append))
        HK_TRY(extend(stream, x, axis, prepend, append, &values));
    else
        HK_TRY(hk_slice(x, axis, 0, INT64_MAX, 1, &values));

    const hk_array_info *info = hk_array_get_info(values);
    if (!info->size || n >= info->shape[axis]) { /* nothing is left to compute */
        HK_TRY(hk_slice(values, axis, n, INT64_MAX, 1, result));
        goto done;
    }
    for (int64_t i = 0; i < n; i++) HK_TRY(take_differences(stream, axis, &values));
    *result = hk_array_retain(values);
done:
    hk_array_release(values);
    return status;
}
