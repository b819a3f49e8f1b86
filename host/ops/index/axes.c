#include "ops/index/axes.h"

#include <inttypes.h>
#include <stdio.h>

#include "array/view.h"

static int64_t clamp_bound(int64_t bound, int64_t extent, bool backwards) {
    if (bound < 0) bound += extent;
    if (bound < 0) return backwards ? -1 : 0;
    return bound < extent ? bound : extent - backwards;
}

hk_status hk_axes_add_slice(hk_axes *axes, const hk_array_info *info, int32_t axis, int64_t start,
                            int64_t stop, int64_t step) {
    if (!step) return hk_fail(HK_ERROR_VALUE, "the step of a slice must not be 0");
    start = clamp_bound(start, info->shape[axis], step < 0);
    stop = clamp_bound(stop, info->shape[axis], step < 0);
    int64_t count = 0;
    if (step > 0 && start < stop) count = (stop - start - 1) / step + 1;
    if (step < 0 && start > stop) count = (stop - start + 1) / step + 1;
    if (count) axes->shift += start * info->strides[axis];
    hk_axes_add(axes, count, count > 1 ? step * info->strides[axis] : 0);
    return HK_OK;
}

hk_status hk_fail_index(const char *index, int32_t axis, int64_t extent) {
    return hk_fail(HK_ERROR_INDEX, "index %s is out of bounds for axis %d with size %" PRId64,
                   index, axis, extent);
}

hk_status hk_axes_fix(hk_axes *axes, const hk_array_info *info, int32_t axis, int64_t index) {
    int64_t extent = info->shape[axis];
    if (index < -extent || index >= extent) {
        char text[24];
        (void)snprintf(text, sizeof text, "%" PRId64, index);
        return hk_fail_index(text, axis, extent);
    }
    axes->shift += (index < 0 ? index + extent : index) * info->strides[axis];
    return HK_OK;
}

hk_status hk_axes_view_as(const hk_axes *axes, const hk_array *x, hk_dtype dtype,
                          hk_array **result) {
    const hk_array_info *info = hk_array_get_info(x);
    bool is_empty = false;
    for (int32_t axis = 0; axis < axes->ndim && axis < HK_MAX_DIMS; axis++)
        is_empty |= !axes->shape[axis];
    uint64_t offset = hk_offset_of(info) + (uint64_t)(is_empty ? 0 : axes->shift);
    return hk_array_from_buffer(info->buffer, offset, dtype, axes->ndim, axes->shape, axes->strides,
                                info->read_only || axes->read_only, result);
}

hk_status hk_axes_view(const hk_axes *axes, const hk_array *x, hk_array **result) {
    return hk_axes_view_as(axes, x, hk_array_get_info(x)->dtype, result);
}

/* From the last axis on, each new axis takes its share of a run of evenly spaced elements. */
bool hk_find_strides(const hk_array_info *info, hk_axes *reshaped) {
    int32_t next = info->ndim - 1;
    int64_t run = 1;
    int64_t stride = 0;
    for (int32_t axis = reshaped->ndim - 1; info->size && axis >= 0; axis--) {
        int64_t extent = reshaped->shape[axis];
        for (; run % extent != 0 && next >= 0; next--) {
            if (info->shape[next] == 1) continue;
            if (run == 1) stride = info->strides[next];
            if (info->strides[next] != stride * run) return false;
            run *= info->shape[next];
        }
        reshaped->strides[axis] = stride;
        stride *= extent;
        run /= extent;
    }
    return true;
}
