/* Views that give the elements another shape, or their bytes another dtype. */
#include <hotkiln/views.h>
#include <inttypes.h>
#include <string.h>

#include "array/kinds.h"
#include "array/view.h"
#include "ops/index/axes.h"

static hk_status read_shape(int32_t ndim, const int64_t *extents, hk_shape *shape) {
    if (ndim < 0 || ndim > HK_MAX_DIMS)
        return hk_fail(HK_ERROR_VALUE, "an array has 0 to %d dimensions, not %d", HK_MAX_DIMS,
                       ndim);
    if (ndim && !extents) return hk_fail(HK_ERROR_VALUE, "the shape is NULL");
    shape->ndim = ndim;
    for (int32_t axis = 0; axis < ndim; axis++) shape->extents[axis] = extents[axis];
    return HK_OK;
}

static hk_status resolve_shape(const hk_array_info *info, const hk_shape *shape, hk_axes *view) {
    int32_t open_axis = -1;
    int64_t known = 1;
    bool fits = true;
    for (int32_t axis = 0; axis < shape->ndim; axis++) {
        int64_t extent = shape->extents[axis];
        hk_axes_add(view, extent, 0);
        if (extent == -1 && open_axis < 0)
            open_axis = axis;
        else if (extent < 0)
            return hk_fail(HK_ERROR_VALUE, "the shape %s may have one -1, and no other negative",
                           hk_format_shape(shape->ndim, shape->extents).text);
        else
            fits &= !__builtin_mul_overflow(known, extent, &known);
    }
    if (!fits || (open_axis < 0 ? known != info->size : !known || info->size % known))
        return hk_fail(HK_ERROR_VALUE, "cannot reshape %" PRId64 " elements into the shape %s",
                       info->size, hk_format_shape(shape->ndim, shape->extents).text);
    if (open_axis >= 0) view->shape[open_axis] = info->size / known;
    return HK_OK;
}

hk_status hk_reshape(hk_stream *stream, const hk_array *x, int32_t ndim, const int64_t *shape,
                     hk_copy_mode copy, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *packed = NULL;
    hk_axes view = {0};
    hk_shape wanted;
    HK_BEGIN_RESULT(x, result);
    HK_REQUIRE((unsigned)copy <= HK_COPY_NEVER, HK_ERROR_VALUE, "%d is no hk_copy_mode", copy);
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(read_shape(ndim, shape, &wanted));
    HK_TRY(resolve_shape(info, &wanted, &view));
    if (copy == HK_COPY_ALWAYS || !hk_find_strides(info, &view)) {
        HK_REQUIRE(copy != HK_COPY_NEVER, HK_ERROR_VALUE,
                   "the array's strides allow no view of the shape %s: allow a copy",
                   hk_format_shape(view.ndim, view.shape).text);
        HK_TRY(hk_array_astype(stream, (hk_array *)x, info->dtype, true, &packed));
        (void)hk_find_strides(hk_array_get_info(packed), &view);
    }
    HK_TRY(hk_axes_view(&view, packed ? packed : x, result));
done:
    hk_array_release(packed);
    return status;
}

hk_status hk_broadcast_to(const hk_array *x, int32_t ndim, const int64_t *shape,
                          hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {.read_only = true};
    hk_shape wanted;
    HK_BEGIN_RESULT(x, result);
    HK_TRY(read_shape(ndim, shape, &wanted));
    for (int32_t axis = 0; axis < ndim; axis++) hk_axes_add(&view, wanted.extents[axis], 0);
    HK_TRY(hk_broadcast_strides(hk_array_get_info(x), &wanted, "the array", view.strides));
    HK_TRY(hk_axes_view(&view, x, result));
done:
    return status;
}

hk_status hk_broadcast_shapes(int32_t other_ndim, const int64_t *other, int32_t *ndim,
                              int64_t *shape) {
    hk_status status = HK_OK;
    hk_view checked;
    hk_shape wider;
    HK_REQUIRE_ARG(ndim);
    HK_REQUIRE_ARG(shape);
    HK_TRY(hk_view_init(&checked, HK_VOID, other_ndim, other, NULL));
    HK_TRY(read_shape(*ndim, shape, &wider));
    HK_TRY(hk_broadcast_with(&wider, other_ndim, other));
    *ndim = wider.ndim;
    memcpy(shape, wider.extents, (size_t)wider.ndim * sizeof *shape);
done:
    return status;
}

hk_status hk_view_as(const hk_array *x, hk_dtype dtype, hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {0};
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    int64_t old_size = (int64_t)hk_dtype_size(info->dtype);
    int64_t new_size = (int64_t)hk_dtype_size(dtype);
    HK_REQUIRE(new_size, HK_ERROR_TYPE, "%d is no hk_dtype", dtype);
    hk_axes_keep(&view, info, 0, info->ndim);
    if (new_size != old_size) {
        int32_t last = info->ndim - 1;
        HK_REQUIRE(last >= 0 && info->strides[last] == old_size, HK_ERROR_VALUE,
                   "a view of %s as %s needs a last axis that is contiguous: copy or reshape it",
                   hk_dtype_name(info->dtype), hk_dtype_name(dtype));
        int64_t bytes = info->shape[last] * old_size;
        HK_REQUIRE(bytes % new_size == 0, HK_ERROR_VALUE,
                   "the last axis has %" PRId64 " bytes, which is no whole number of %s elements",
                   bytes, hk_dtype_name(dtype));
        view.shape[last] = bytes / new_size;
        view.strides[last] = new_size;
    }
    HK_TRY(hk_axes_view_as(&view, x, dtype, result));
done:
    return status;
}

static hk_status view_part(const hk_array *x, int64_t part, hk_array **result) {
    const hk_array_info *info = hk_array_get_info(x);
    hk_dtype dtype = hk_real_dtype(info->dtype);
    hk_axes view = {.shift = part * (int64_t)hk_dtype_size(dtype)};
    hk_axes_keep(&view, info, 0, info->ndim);
    return hk_axes_view_as(&view, x, dtype, result);
}

hk_status hk_real(const hk_array *x, hk_array **result) {
    hk_status status = HK_OK;
    HK_BEGIN_RESULT(x, result);
    HK_TRY(view_part(x, 0, result));
done:
    return status;
}

hk_status hk_imag(hk_stream *stream, const hk_array *x, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *zero = NULL;
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    if (hk_is_complex(info->dtype)) return view_part(x, 1, result);
    HK_TRY(hk_require_numbers(stream, x, "the array"));
    HK_TRY(hk_array_full(stream, HK_MEMORY_DEVICE, info->dtype, 0, NULL, NULL, &zero));
    HK_TRY(hk_broadcast_to(zero, info->ndim, info->shape, result));
done:
    hk_array_release(zero);
    return status;
}
