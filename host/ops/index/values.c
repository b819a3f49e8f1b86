#include "ops/index/values.h"

#include <hotkiln/promotion.h>
#include <hotkiln/views.h>

#include "ops/index/axes.h"

hk_status hk_spread_values(const hk_array *values, const hk_shape *shape, hk_array **spread) {
    hk_array_info trimmed = *hk_array_get_info(values);
    for (; trimmed.ndim > shape->ndim && trimmed.shape[0] == 1; trimmed.ndim--) {
        trimmed.shape++;
        trimmed.strides++;
    }
    hk_axes view = {.read_only = true};
    for (int32_t axis = 0; axis < shape->ndim; axis++) hk_axes_add(&view, shape->extents[axis], 0);
    hk_status status = hk_broadcast_strides(&trimmed, shape, "the value", view.strides);
    return status == HK_OK ? hk_axes_view(&view, values, spread) : status;
}

hk_status hk_fit_values(hk_stream *stream, const hk_array *values, const hk_array *target,
                        const hk_shape *shape, hk_array **fitted) {
    hk_status status = HK_OK;
    hk_array *copy = NULL;
    HK_TRY(hk_require_array(stream, values, "the value"));
    const hk_array_info *from = hk_array_get_info(values);
    const hk_array_info *to = hk_array_get_info(target);
    if (from->dtype != to->dtype || hk_may_overlap(from, to))
        HK_TRY(hk_array_astype(stream, (hk_array *)values, to->dtype, true, &copy));
    HK_TRY(hk_spread_values(copy ? copy : values, shape, fitted));
done:
    hk_array_release(copy);
    return status;
}

hk_status hk_require_addable(const hk_stream *stream, const hk_array *values,
                             const hk_array *target) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_numbers(stream, target, "the target array"));
    HK_TRY(hk_require_numbers(stream, values, "the value"));
    hk_dtype from = hk_array_get_info(values)->dtype;
    hk_dtype to = hk_array_get_info(target)->dtype;
    HK_REQUIRE(hk_can_cast(from, to, HK_CASTING_SAME_KIND), HK_ERROR_TYPE,
               "cannot add %s values to an array of %s: convert them with astype",
               hk_dtype_name(from), hk_dtype_name(to));
done:
    return status;
}

hk_status hk_flatten(hk_stream *stream, const hk_array *x, hk_array **flat) {
    return hk_reshape(stream, x, 1, (const int64_t[]){-1}, HK_COPY_IF_NEEDED, flat);
}
