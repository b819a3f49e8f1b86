#include "array/view.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"

/* Leaves room to add a few such sizes. */
static const int64_t MAX_BYTES = INT64_MAX / 4;

/* As in NumPy, an axis of extent 0 counts as 1 here, so an empty array has usable strides. */
static hk_status lay_out_contiguously(hk_view *view, const int64_t *shape) {
    int64_t stride = (int64_t)hk_dtype_size(view->dtype);
    for (int32_t axis = view->ndim - 1; axis >= 0; axis--) {
        int64_t extent = shape[axis];
        if (extent < 0)
            return hk_fail(HK_ERROR_VALUE, "axis %d has the negative extent %" PRId64, axis,
                           extent);
        view->shape[axis] = extent;
        view->strides[axis] = stride;
        if (__builtin_mul_overflow(stride, extent ? extent : 1, &stride) || stride > MAX_BYTES)
            return hk_fail(HK_ERROR_VALUE,
                           "the array is too large: its shape needs 2^61 bytes or more");
        view->size *= extent;
    }
    return HK_OK;
}

static hk_status apply_strides(hk_view *view, const int64_t *strides) {
    for (int32_t axis = 0; axis < view->ndim; axis++) {
        int64_t reach = 0;
        bool is_stepped = view->size > 0 && view->shape[axis] > 1;
        if (!is_stepped) continue; /* its stride means nothing, so it keeps the contiguous one */
        if (__builtin_mul_overflow(strides[axis], view->shape[axis] - 1, &reach) ||
            reach < -MAX_BYTES || llabs(reach) > MAX_BYTES - (int64_t)view->span)
            return hk_fail(HK_ERROR_VALUE, "the strides reach over 2^61 bytes or more");
        view->contiguous &= strides[axis] == view->strides[axis];
        view->strides[axis] = strides[axis];
        view->span += (uint64_t)llabs(reach);
        if (reach < 0) view->before += (uint64_t)-reach;
    }
    return HK_OK;
}

hk_status hk_view_init(hk_view *view, hk_dtype dtype, int32_t ndim, const int64_t *shape,
                       const int64_t *strides) {
    hk_status status = HK_OK;
    view->dtype = dtype;
    view->ndim = ndim;
    view->size = 1;
    view->before = 0;
    view->contiguous = true;
    HK_REQUIRE(hk_dtype_size(dtype), HK_ERROR_TYPE, "%d is no hk_dtype", dtype);
    HK_REQUIRE(ndim >= 0 && ndim <= HK_MAX_DIMS, HK_ERROR_VALUE,
               "an array has 0 to %d dimensions, not %d", HK_MAX_DIMS, ndim);
    HK_REQUIRE(shape || !ndim, HK_ERROR_VALUE, "the shape of an array of %d dimensions is NULL",
               ndim);
    HK_TRY(lay_out_contiguously(view, shape));
    view->span = hk_byte_count(dtype, strides && view->size ? 1 : view->size);
    if (strides) HK_TRY(apply_strides(view, strides));
done:
    return status;
}
