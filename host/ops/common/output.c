#include "ops/common/output.h"

#include <hotkiln/promotion.h>

#include "base/error.h"

hk_status hk_check_out(const hk_stream *stream, const hk_array *out, hk_dtype dtype,
                       const hk_shape *shape) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_writable(stream, out, "out"));
    const hk_array_info *info = hk_array_get_info(out);
    HK_REQUIRE(hk_has_shape(info, shape), HK_ERROR_VALUE, "out has the shape %s, and the result %s",
               hk_format_shape(info->ndim, info->shape).text,
               hk_format_shape(shape->ndim, shape->extents).text);
    HK_REQUIRE(dtype == info->dtype || hk_can_cast(dtype, info->dtype, HK_CASTING_SAME_KIND),
               HK_ERROR_TYPE,
               "the result is %s, which out's %s cannot hold: convert it with astype",
               hk_dtype_name(dtype), hk_dtype_name(info->dtype));
done:
    return status;
}

hk_status hk_strided_output(hk_stream *stream, hk_array *out, hk_dtype dtype, const hk_shape *shape,
                            hk_array **written) {
    if (!out)
        return hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, shape->ndim, shape->extents,
                              written);
    hk_status status = hk_check_out(stream, out, dtype, shape);
    *written = status == HK_OK ? hk_array_retain(out) : NULL;
    return status;
}

hk_status hk_broadcast_with_out(hk_shape *shape, const hk_array *out) {
    const hk_array_info *info = hk_array_get_info(out);
    return info ? hk_broadcast_with(shape, info->ndim, info->shape) : HK_OK;
}

void hk_hand_over(hk_status status, hk_array *const *written, size_t count, hk_array **results) {
    for (size_t i = 0; i < count; i++) {
        if (status != HK_OK) hk_array_release(written[i]);
        if (results) results[i] = status == HK_OK ? written[i] : NULL;
    }
}

hk_status hk_output_begin(hk_stream *stream, hk_array *out, hk_dtype dtype, const hk_shape *shape,
                          const hk_array *const *inputs, size_t input_count, hk_array **written) {
    *written = NULL;
    if (out) {
        hk_status status = hk_check_out(stream, out, dtype, shape);
        if (status != HK_OK) return status;
        const hk_array_info *info = hk_array_get_info(out);
        bool is_direct = info->contiguous && info->dtype == dtype;
        for (size_t i = 0; is_direct && i < input_count; i++)
            is_direct = !inputs[i] || !hk_may_overlap(info, hk_array_get_info(inputs[i]));
        if (is_direct) *written = hk_array_retain(out);
    }
    if (*written) return HK_OK;
    return hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, shape->ndim, shape->extents, written);
}

hk_status hk_output_finish(hk_stream *stream, hk_array *out, hk_array *written, hk_array **result) {
    hk_status status = out ? hk_array_assign(stream, out, written) : HK_OK;
    *result = status == HK_OK ? hk_array_retain(out ? out : written) : NULL;
    return status;
}
