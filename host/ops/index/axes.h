/* A view in the making: a list of axes over another array's memory. */
#ifndef HK_OPS_INDEX_AXES_H
#define HK_OPS_INDEX_AXES_H

#include "array/checks.h"
#include "base/error.h"

typedef struct hk_axes {
    int32_t ndim; /* may pass HK_MAX_DIMS, which hk_axes_view then refuses */
    int64_t shape[HK_MAX_DIMS];
    int64_t strides[HK_MAX_DIMS];
    int64_t shift; /* bytes from the array's first element to the view's */
    bool read_only;
} hk_axes;

static inline void hk_axes_add(hk_axes *axes, int64_t extent, int64_t stride) {
    if (axes->ndim < HK_MAX_DIMS) {
        axes->shape[axes->ndim] = extent;
        axes->strides[axes->ndim] = stride;
    }
    axes->ndim++;
}

/* Adds the array's own axes from `first` up to `end`. */
static inline void hk_axes_keep(hk_axes *axes, const hk_array_info *info, int32_t first,
                                int32_t end) {
    for (int32_t axis = first; axis < end; axis++)
        hk_axes_add(axes, info->shape[axis], info->strides[axis]);
}

hk_status hk_axes_add_slice(hk_axes *axes, const hk_array_info *info, int32_t axis, int64_t start,
                            int64_t stop, int64_t step);

/* Moves to one position along an axis that the view leaves out. */
hk_status hk_axes_fix(hk_axes *axes, const hk_array_info *info, int32_t axis, int64_t index);

hk_status hk_axes_view(const hk_axes *axes, const hk_array *x, hk_array **result);
hk_status hk_axes_view_as(const hk_axes *axes, const hk_array *x, hk_dtype dtype,
                          hk_array **result);

/* The strides that give the elements another shape of the same size, if any do. */
bool hk_find_strides(const hk_array_info *info, hk_axes *reshaped);

/* `index` is text, since it may be of any integer type. */
hk_status hk_fail_index(const char *index, int32_t axis, int64_t extent);

/* Clears `*result`, and refuses a NULL for it or for the array. */
#define HK_BEGIN_RESULT(array, result)                                                             \
    do {                                                                                           \
        HK_REQUIRE_ARG(result);                                                                    \
        *(result) = NULL;                                                                          \
        HK_REQUIRE_ARG(array);                                                                     \
    } while (0)

#endif
