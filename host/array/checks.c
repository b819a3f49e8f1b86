#include "array/checks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

hk_shape hk_shape_of(const hk_array_info *info) {
    hk_shape shape = {.ndim = info->ndim};
    memcpy(shape.extents, info->shape, (size_t)info->ndim * sizeof(int64_t));
    return shape;
}

bool hk_has_shape(const hk_array_info *info, const hk_shape *shape) {
    return info->ndim == shape->ndim &&
           memcmp(info->shape, shape->extents, (size_t)info->ndim * sizeof(int64_t)) == 0;
}

hk_shape_text hk_format_shape(int32_t ndim, const int64_t *extents) {
    hk_shape_text shape = {"("};
    size_t length = 1;
    for (int32_t axis = 0; axis < ndim && axis < HK_MAX_DIMS; axis++)
        length += (size_t)snprintf(shape.text + length, sizeof shape.text - length, "%s%" PRId64,
                                   axis ? ", " : "", extents[axis]);
    (void)snprintf(shape.text + length, sizeof shape.text - length, "%s", ndim == 1 ? ",)" : ")");
    return shape;
}

hk_status hk_broadcast_with(hk_shape *shape, int32_t ndim, const int64_t *extents) {
    hk_shape wider = {.ndim = ndim > shape->ndim ? ndim : shape->ndim};
    for (int32_t back = 1; back <= wider.ndim; back++) {
        int64_t had = back <= shape->ndim ? shape->extents[shape->ndim - back] : 1;
        int64_t other = back <= ndim ? extents[ndim - back] : 1;
        if (had != other && had != 1 && other != 1)
            return hk_fail(HK_ERROR_VALUE,
                           "the shapes %s and %s do not broadcast together: counted from the end, "
                           "their extents must be equal or 1",
                           hk_format_shape(shape->ndim, shape->extents).text,
                           hk_format_shape(ndim, extents).text);
        wider.extents[wider.ndim - back] = had == 1 ? other : had;
    }
    *shape = wider;
    return HK_OK;
}

hk_status hk_broadcast_strides(const hk_array_info *info, const hk_shape *shape, const char *what,
                               int64_t strides[HK_MAX_DIMS]) {
    int32_t added = shape->ndim - info->ndim;
    bool fits = added >= 0;
    for (int32_t axis = 0; fits && axis < shape->ndim; axis++) {
        int64_t extent = axis < added ? 1 : info->shape[axis - added];
        fits = extent == 1 || extent == shape->extents[axis];
        strides[axis] = extent == 1 ? 0 : info->strides[axis - added];
    }
    if (fits) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "%s has the shape %s, which does not broadcast to %s", what,
                   hk_format_shape(info->ndim, info->shape).text,
                   hk_format_shape(shape->ndim, shape->extents).text);
}

hk_status hk_normalize_axis(int32_t axis, int32_t ndim, int32_t *normalized) {
    if (axis < -ndim || axis >= ndim)
        return hk_fail(HK_ERROR_AXIS, "axis %d is out of range for an array of %d dimensions", axis,
                       ndim);
    *normalized = axis < 0 ? axis + ndim : axis;
    return HK_OK;
}

hk_status hk_axis_mask(const int32_t *axes, int32_t count, int32_t ndim, uint32_t *mask) {
    hk_status status = HK_OK;
    *mask = axes ? 0 : (uint32_t)((UINT64_C(1) << ndim) - 1);
    HK_REQUIRE(!axes || count >= 0, HK_ERROR_VALUE, "the count of axes is negative");
    for (int32_t i = 0; axes && i < count; i++) {
        int32_t axis = 0;
        HK_TRY(hk_normalize_axis(axes[i], ndim, &axis));
        HK_REQUIRE(!(*mask >> axis & 1), HK_ERROR_VALUE, "axis %d is given twice", axis);
        *mask |= 1U << axis;
    }
done:
    return status;
}

hk_status hk_require_array(const hk_stream *stream, const hk_array *array, const char *what) {
    if (!stream || !array)
        return hk_fail(HK_ERROR_VALUE, "%s is NULL", stream ? what : "the stream");
    const hk_device *own = hk_array_get_info(array)->device;
    const hk_device *device = hk_stream_device(stream);
    if (own == device) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "%s is on %s but the stream is on %s: keep them on one device",
                   what, hk_device_get_properties(own)->id, hk_device_get_properties(device)->id);
}

hk_status hk_require_numbers(const hk_stream *stream, const hk_array *array, const char *what) {
    hk_status status = hk_require_array(stream, array, what);
    if (status != HK_OK || hk_array_get_info(array)->dtype != HK_VOID) return status;
    return hk_fail(HK_ERROR_TYPE, "%s holds untyped bytes, which have no value", what);
}

hk_status hk_require_writable(const hk_stream *stream, const hk_array *array, const char *what) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_array(stream, array, what));
    const hk_array_info *info = hk_array_get_info(array);
    HK_REQUIRE(!info->read_only, HK_ERROR_VALUE, "%s is read-only: write to a copy", what);
    for (int32_t axis = 0; axis < info->ndim; axis++)
        HK_REQUIRE(info->strides[axis] != 0, HK_ERROR_VALUE,
                   "%s repeats its elements along axis %d: write to a copy", what, axis);
done:
    return status;
}

static void find_span(const hk_array_info *info, uint64_t *start, uint64_t *end) {
    *start = info->address;
    *end = info->address + hk_dtype_size(info->dtype);
    for (int32_t axis = 0; axis < info->ndim; axis++) {
        int64_t reach = (info->shape[axis] - 1) * info->strides[axis];
        *(reach < 0 ? start : end) += (uint64_t)reach;
    }
}

bool hk_may_overlap(const hk_array_info *a, const hk_array_info *b) {
    uint64_t starts[2];
    uint64_t ends[2];
    if (!a->size || !b->size) return false;
    find_span(a, &starts[0], &ends[0]);
    find_span(b, &starts[1], &ends[1]);
    return starts[0] < ends[1] && starts[1] < ends[0];
}
