/* Copying arrays into parts of another: copyto, concat, stack and roll. */
#include <hotkiln/manipulation.h>
#include <hotkiln/promotion.h>
#include <hotkiln/views.h>
#include <stdlib.h>
#include <string.h>

#include "ops/common/output.h"
#include "ops/index/axes.h"
#include "ops/index/values.h"

static bool are_same_elements(const hk_array_info *a, const hk_array_info *b) {
    return a->address == b->address && a->dtype == b->dtype &&
           memcmp(a->strides, b->strides, (size_t)a->ndim * sizeof(int64_t)) == 0;
}

hk_status hk_copyto(hk_stream *stream, hk_array *target, const hk_array *source) {
    hk_status status = HK_OK;
    hk_array *spread = NULL;
    HK_TRY(hk_require_writable(stream, target, "the target array"));
    HK_TRY(hk_require_array(stream, source, "the value"));
    const hk_array_info *to = hk_array_get_info(target);
    const hk_shape shape = hk_shape_of(to);
    HK_TRY(hk_spread_values(source, &shape, &spread));
    /* Python ends x[a:b] += 1 by assigning the view to itself. */
    if (are_same_elements(to, hk_array_get_info(spread))) goto done;
    if (hk_may_overlap(to, hk_array_get_info(source))) { /* copied before it is repeated */
        hk_array_release(spread);
        spread = NULL;
        HK_TRY(hk_fit_values(stream, source, target, &shape, &spread));
    }
    HK_TRY(hk_array_assign(stream, target, spread));
done:
    hk_array_release(spread);
    return status;
}

static hk_status assign_from(hk_stream *stream, hk_array *target, int32_t axis, int64_t start,
                             const hk_array *source) {
    hk_array *part = NULL;
    int64_t stop = start + hk_array_get_info(source)->shape[axis];
    hk_status status = hk_slice(target, axis, start, stop, 1, &part);
    if (status == HK_OK) status = hk_array_assign(stream, part, source);
    hk_array_release(part);
    return status;
}

static hk_status require_arrays(const hk_stream *stream, const hk_array *const *arrays,
                                size_t count) {
    hk_status status = HK_OK;
    HK_REQUIRE(arrays && count, HK_ERROR_VALUE, "there must be at least one array to join");
    for (size_t i = 0; i < count; i++) HK_TRY(hk_require_array(stream, arrays[i], "an array"));
done:
    return status;
}

static hk_status joined_shape(const hk_array *const *arrays, size_t count, int32_t axis,
                              hk_shape *shape) {
    hk_status status = HK_OK;
    const hk_array_info *first = hk_array_get_info(arrays[0]);
    int64_t total = 0;
    *shape = hk_shape_of(first);
    for (size_t i = 0; i < count; i++) {
        const hk_array_info *info = hk_array_get_info(arrays[i]);
        if (info->ndim == first->ndim) shape->extents[axis] = info->shape[axis];
        HK_REQUIRE(hk_has_shape(info, shape), HK_ERROR_VALUE,
                   "array %zu has the shape %s and the first %s: they may differ only on axis %d",
                   i, hk_format_shape(info->ndim, info->shape).text,
                   hk_format_shape(first->ndim, first->shape).text, axis);
        HK_REQUIRE(!__builtin_add_overflow(total, info->shape[axis], &total), HK_ERROR_VALUE,
                   "the joined array is too large");
    }
    shape->extents[axis] = total;
done:
    return status;
}

/* Promotion is not associative: int8, uint8 and float16 give float16 if the float comes first. */
static hk_dtype joined_dtype(const hk_array *const *arrays, size_t count) {
    hk_dtype dtype = HK_VOID;
    for (size_t i = 0; i < count; i++)
        if (hk_array_get_info(arrays[i])->dtype > dtype)
            dtype = hk_array_get_info(arrays[i])->dtype;
    for (size_t i = 0; i < count; i++)
        dtype = hk_promote_types(dtype, hk_array_get_info(arrays[i])->dtype);
    return dtype;
}

hk_status hk_concat(hk_stream *stream, const hk_array *const *arrays, size_t count, int32_t axis,
                    hk_dtype dtype, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *joined = NULL;
    hk_shape shape;
    HK_BEGIN_RESULT(stream, result);
    HK_TRY(require_arrays(stream, arrays, count));
    int32_t ndim = hk_array_get_info(arrays[0])->ndim;
    HK_REQUIRE(ndim, HK_ERROR_VALUE, "0-dimensional arrays cannot be concatenated: stack them");
    HK_TRY(hk_normalize_axis(axis, ndim, &axis));
    HK_TRY(joined_shape(arrays, count, axis, &shape));
    if (dtype == HK_VOID) dtype = joined_dtype(arrays, count);
    HK_TRY(hk_output_begin(stream, out, dtype, &shape, arrays, count, &joined));
    for (size_t i = 0; i < count; i++) {
        hk_dtype own = hk_array_get_info(arrays[i])->dtype;
        HK_REQUIRE(own == dtype || hk_can_cast(own, dtype, HK_CASTING_SAME_KIND), HK_ERROR_TYPE,
                   "array %zu is %s, which %s cannot hold: convert it with astype", i,
                   hk_dtype_name(own), hk_dtype_name(dtype));
    }
    int64_t start = 0;
    for (size_t i = 0; i < count; i++) {
        HK_TRY(assign_from(stream, joined, axis, start, arrays[i]));
        start += hk_array_get_info(arrays[i])->shape[axis];
    }
    HK_TRY(hk_output_finish(stream, out, joined, result));
done:
    hk_array_release(joined);
    return status;
}

hk_status hk_stack(hk_stream *stream, const hk_array *const *arrays, size_t count, int32_t axis,
                   hk_dtype dtype, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_array **expanded = NULL;
    HK_BEGIN_RESULT(stream, result);
    HK_TRY(require_arrays(stream, arrays, count));
    expanded = calloc(count, sizeof(hk_array *));
    HK_REQUIRE_MEMORY(expanded);
    const hk_shape shape = hk_shape_of(hk_array_get_info(arrays[0]));
    for (size_t i = 0; i < count; i++) {
        const hk_array_info *info = hk_array_get_info(arrays[i]);
        HK_REQUIRE(hk_has_shape(info, &shape), HK_ERROR_VALUE,
                   "array %zu has the shape %s and the first %s: stacked arrays must have one", i,
                   hk_format_shape(info->ndim, info->shape).text,
                   hk_format_shape(shape.ndim, shape.extents).text);
        HK_TRY(hk_expand_dims(arrays[i], &axis, 1, &expanded[i]));
    }
    HK_TRY(hk_concat(stream, (const hk_array *const *)expanded, count, axis, dtype, out, result));
done:
    for (size_t i = 0; expanded && i < count; i++) hk_array_release(expanded[i]);
    free(expanded);
    return status;
}

/* Replaces `*x` by an array whose last `shift` positions along the axis come first. */
static hk_status roll_axis(hk_stream *stream, hk_array **x, int32_t axis, int64_t shift) {
    hk_status status = HK_OK;
    hk_array *parts[2] = {0};
    hk_array *rolled = NULL;
    HK_TRY(hk_slice(*x, axis, -shift, INT64_MAX, 1, &parts[0]));
    HK_TRY(hk_slice(*x, axis, 0, -shift, 1, &parts[1]));
    HK_TRY(hk_concat(stream, (const hk_array *const *)parts, 2, axis, HK_VOID, NULL, &rolled));
    hk_array_release(*x);
    *x = rolled;
done:
    hk_array_release(parts[0]);
    hk_array_release(parts[1]);
    return status;
}

hk_status hk_roll(hk_stream *stream, const hk_array *x, const int64_t *shifts, const int32_t *axes,
                  int32_t axis_count, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *rolled = NULL;
    int64_t totals[HK_MAX_DIMS] = {0};
    hk_copy_mode copy = HK_COPY_ALWAYS;
    HK_BEGIN_RESULT(x, result);
    HK_REQUIRE(axis_count >= 0, HK_ERROR_VALUE, "the count of axes is negative");
    if (axis_count) HK_REQUIRE_ARG(shifts);
    if (axes)
        rolled = hk_array_retain((hk_array *)x);
    else
        HK_TRY(hk_flatten(stream, x, &rolled));
    const hk_shape shape = hk_shape_of(hk_array_get_info(rolled));
    for (int32_t i = 0; i < axis_count; i++) {
        int32_t axis = 0;
        if (axes) HK_TRY(hk_normalize_axis(axes[i], shape.ndim, &axis));
        int64_t extent = shape.extents[axis];
        if (extent) totals[axis] = (totals[axis] + shifts[i] % extent + extent) % extent;
    }
    for (int32_t axis = 0; axis < shape.ndim; axis++) {
        if (!totals[axis]) continue;
        HK_TRY(roll_axis(stream, &rolled, axis, totals[axis]));
        copy = HK_COPY_NEVER;
    }
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(hk_reshape(stream, rolled, info->ndim, info->shape, copy, result));
done:
    hk_array_release(rolled);
    return status;
}
