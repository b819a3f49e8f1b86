/* Views that reorder, add, drop or narrow axes. */
#include <hotkiln/views.h>
#include <inttypes.h>

#include "builtin/builtin.h"
#include "ops/index/axes.h"

hk_status hk_slice(const hk_array *x, int32_t axis, int64_t start, int64_t stop, int64_t step,
                   hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {0};
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(hk_normalize_axis(axis, info->ndim, &axis));
    hk_axes_keep(&view, info, 0, axis);
    HK_TRY(hk_axes_add_slice(&view, info, axis, start, stop, step));
    hk_axes_keep(&view, info, axis + 1, info->ndim);
    HK_TRY(hk_axes_view(&view, x, result));
done:
    return status;
}

hk_status hk_slice_at(const hk_array *x, int32_t axis, int64_t index, hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {0};
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(hk_normalize_axis(axis, info->ndim, &axis));
    hk_axes_keep(&view, info, 0, axis);
    HK_TRY(hk_axes_fix(&view, info, axis, index));
    hk_axes_keep(&view, info, axis + 1, info->ndim);
    HK_TRY(hk_axes_view(&view, x, result));
done:
    return status;
}

/* Of an axis that has passed its check. */
static int32_t from_start(int32_t axis, int32_t ndim) { return axis < 0 ? axis + ndim : axis; }

hk_status hk_permute_dims(const hk_array *x, const int32_t *axes, int32_t axis_count,
                          hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {0};
    uint32_t given = 0;
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    HK_REQUIRE(!axes || axis_count == info->ndim, HK_ERROR_VALUE,
               "the order names %d axes, and the array has %d", axis_count, info->ndim);
    HK_TRY(hk_axis_mask(axes, axis_count, info->ndim, &given));
    for (int32_t place = 0; place < info->ndim; place++) {
        int32_t axis = from_start(axes ? axes[place] : -1 - place, info->ndim);
        hk_axes_keep(&view, info, axis, axis + 1);
    }
    HK_TRY(hk_axes_view(&view, x, result));
done:
    return status;
}

hk_status hk_swapaxes(const hk_array *x, int32_t axis1, int32_t axis2, hk_array **result) {
    hk_status status = HK_OK;
    int32_t order[HK_MAX_DIMS];
    HK_BEGIN_RESULT(x, result);
    int32_t ndim = hk_array_get_info(x)->ndim;
    HK_TRY(hk_normalize_axis(axis1, ndim, &axis1));
    HK_TRY(hk_normalize_axis(axis2, ndim, &axis2));
    for (int32_t axis = 0; axis < ndim; axis++)
        order[axis] = axis == axis1 ? axis2 : axis == axis2 ? axis1 : axis;
    HK_TRY(hk_permute_dims(x, order, ndim, result));
done:
    return status;
}

hk_status hk_moveaxis(const hk_array *x, const int32_t *sources, const int32_t *destinations,
                      int32_t axis_count, hk_array **result) {
    hk_status status = HK_OK;
    int32_t order[HK_MAX_DIMS] = {0};
    uint32_t moved = 0;
    uint32_t taken = 0;
    HK_BEGIN_RESULT(x, result);
    HK_REQUIRE_ARG(sources);
    HK_REQUIRE_ARG(destinations);
    int32_t ndim = hk_array_get_info(x)->ndim;
    HK_TRY(hk_axis_mask(sources, axis_count, ndim, &moved));
    HK_TRY(hk_axis_mask(destinations, axis_count, ndim, &taken));
    for (int32_t i = 0; i < axis_count; i++) order[from_start(destinations[i], ndim)] = sources[i];
    for (int32_t place = 0, axis = 0; place < ndim; place++) {
        if (taken >> place & 1) continue;
        while (moved >> axis & 1) axis++;
        order[place] = axis++;
    }
    HK_TRY(hk_permute_dims(x, order, ndim, result));
done:
    return status;
}

hk_status hk_squeeze(const hk_array *x, const int32_t *axes, int32_t axis_count,
                     hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {0};
    uint32_t chosen = 0;
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(hk_axis_mask(axes, axis_count, info->ndim, &chosen));
    for (int32_t axis = 0; axis < info->ndim; axis++) {
        bool is_chosen = chosen >> axis & 1;
        if (is_chosen && info->shape[axis] == 1) continue;
        HK_REQUIRE(!is_chosen || !axes, HK_ERROR_VALUE,
                   "axis %d has the extent %" PRId64 ", and only one of 1 can be squeezed", axis,
                   info->shape[axis]);
        hk_axes_keep(&view, info, axis, axis + 1);
    }
    HK_TRY(hk_axes_view(&view, x, result));
done:
    return status;
}

hk_status hk_expand_dims(const hk_array *x, const int32_t *axes, int32_t axis_count,
                         hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {0};
    uint32_t added = 0;
    HK_BEGIN_RESULT(x, result);
    HK_REQUIRE_ARG(axes);
    const hk_array_info *info = hk_array_get_info(x);
    HK_REQUIRE(axis_count >= 0 && axis_count <= HK_MAX_DIMS - info->ndim, HK_ERROR_VALUE,
               "cannot add %d axes to %d: an array has at most %d", axis_count, info->ndim,
               HK_MAX_DIMS);
    HK_TRY(hk_axis_mask(axes, axis_count, info->ndim + axis_count, &added));
    for (int32_t place = 0, axis = 0; place < info->ndim + axis_count; place++) {
        int32_t kept = !(added >> place & 1);
        hk_axes_add(&view, kept ? info->shape[axis] : 1, kept ? info->strides[axis] : 0);
        axis += kept;
    }
    HK_TRY(hk_axes_view(&view, x, result));
done:
    return status;
}

hk_status hk_flip(const hk_array *x, const int32_t *axes, int32_t axis_count, hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {0};
    uint32_t flipped = 0;
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(hk_axis_mask(axes, axis_count, info->ndim, &flipped));
    for (int32_t axis = 0; axis < info->ndim; axis++) {
        if (flipped >> axis & 1)
            HK_TRY(hk_axes_add_slice(&view, info, axis, INT64_MAX, INT64_MIN, -1));
        else
            hk_axes_keep(&view, info, axis, axis + 1);
    }
    HK_TRY(hk_axes_view(&view, x, result));
done:
    return status;
}

hk_status hk_diagonal(const hk_array *x, int64_t offset, int32_t axis1, int32_t axis2,
                      hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {0};
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    HK_REQUIRE(info->ndim >= 2, HK_ERROR_VALUE, "a diagonal needs 2 dimensions or more, not %d",
               info->ndim);
    HK_TRY(hk_normalize_axis(axis1, info->ndim, &axis1));
    HK_TRY(hk_normalize_axis(axis2, info->ndim, &axis2));
    HK_REQUIRE(axis1 != axis2, HK_ERROR_VALUE, "a diagonal needs two axes, not axis %d twice",
               axis1);
    for (int32_t axis = 0; axis < info->ndim; axis++)
        if (axis != axis1 && axis != axis2) hk_axes_keep(&view, info, axis, axis + 1);
    offset = hk_max(-info->shape[axis1], hk_min(offset, info->shape[axis2]));
    int64_t row = hk_max(-offset, 0);
    int64_t column = hk_max(offset, 0);
    view.shift = row * info->strides[axis1] + column * info->strides[axis2];
    hk_axes_add(&view, hk_min(info->shape[axis1] - row, info->shape[axis2] - column),
                info->strides[axis1] + info->strides[axis2]);
    HK_TRY(hk_axes_view(&view, x, result));
done:
    return status;
}

hk_status hk_sliding_window_view(const hk_array *x, const int64_t *windows, const int32_t *axes,
                                 int32_t axis_count, hk_array **result) {
    hk_status status = HK_OK;
    hk_axes view = {.read_only = true};
    HK_BEGIN_RESULT(x, result);
    if (axis_count) HK_REQUIRE_ARG(windows);
    const hk_array_info *info = hk_array_get_info(x);
    HK_REQUIRE(axes ? axis_count >= 0 : axis_count == info->ndim, HK_ERROR_VALUE,
               "there are %d windows for %d dimensions: name their axes", axis_count, info->ndim);
    hk_axes_keep(&view, info, 0, info->ndim);
    for (int32_t i = 0; i < axis_count; i++) {
        int32_t axis = i;
        if (axes) HK_TRY(hk_normalize_axis(axes[i], info->ndim, &axis));
        HK_REQUIRE(windows[i] >= 0 && windows[i] <= view.shape[axis], HK_ERROR_VALUE,
                   "a window of %" PRId64 " does not fit axis %d, of extent %" PRId64, windows[i],
                   axis, view.shape[axis]);
        view.shape[axis] -= windows[i] - 1;
        hk_axes_add(&view, windows[i], info->strides[axis]);
    }
    HK_TRY(hk_axes_view(&view, x, result));
done:
    return status;
}
