/* The functions that take or put elements along one axis, or by flat position. */
#include <hotkiln/indexing.h>
#include <hotkiln/manipulation.h>
#include <hotkiln/views.h>
#include <inttypes.h>

#include "ops/common/output.h"
#include "ops/index/selection.h"
#include "ops/index/values.h"

/* x[:, ..., :, indices] */
static hk_status select_slices(hk_stream *stream, const hk_array *x, const hk_array *indices,
                               int32_t axis, hk_selection *selection) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_array(stream, x, "the array"));
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(hk_normalize_axis(axis, info->ndim, &axis));
    HK_TRY(hk_selection_add_pick(stream, selection, indices, axis, info->shape[axis],
                                 info->strides[axis]));
    const hk_array_info *given = hk_array_get_info(indices);
    selection->x = x;
    selection->first = axis;
    selection->rank = given->ndim;
    hk_axes_keep(&selection->axes, info, 0, axis);
    for (int32_t i = 0; i < given->ndim; i++) hk_axes_add(&selection->axes, given->shape[i], 0);
    hk_axes_keep(&selection->axes, info, axis + 1, info->ndim);
done:
    return status;
}

hk_status hk_take(hk_stream *stream, const hk_array *x, const hk_array *indices, int32_t axis,
                  hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_selection selection = {0};
    hk_array *taken = NULL;
    hk_shape shape;
    HK_BEGIN_RESULT(x, result);
    HK_TRY(select_slices(stream, x, indices, axis, &selection));
    HK_TRY(hk_selection_shape(&selection, &shape));
    if (out) HK_TRY(hk_check_out(stream, out, hk_array_get_info(x)->dtype, &shape));
    /* Not straight into `out`, which a bad index must leave as it was. */
    HK_TRY(hk_gather(stream, &selection, &taken));
    HK_TRY(hk_output_finish(stream, out, taken, result));
done:
    hk_array_release(taken);
    hk_selection_free(&selection);
    return status;
}

hk_status hk_compress(hk_stream *stream, const hk_array *condition, const hk_array *x, int32_t axis,
                      hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *indices = NULL;
    HK_BEGIN_RESULT(condition, result);
    int32_t ndim = hk_array_get_info(condition)->ndim;
    HK_REQUIRE(ndim == 1, HK_ERROR_VALUE, "the condition must have 1 dimension, not %d", ndim);
    HK_TRY(hk_flatnonzero(stream, condition, &indices));
    HK_TRY(hk_take(stream, x, indices, axis, out, result));
done:
    hk_array_release(indices);
    return status;
}

static hk_status select_along(hk_stream *stream, const hk_array *x, const hk_array *indices,
                              int32_t axis, hk_selection *selection) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_array(stream, x, "the array"));
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(hk_normalize_axis(axis, info->ndim, &axis));
    HK_TRY(hk_selection_add_pick(stream, selection, indices, axis, info->shape[axis],
                                 info->strides[axis]));
    const hk_array_info *given = hk_array_get_info(indices);
    HK_REQUIRE(given->ndim == info->ndim, HK_ERROR_VALUE,
               "the indices have %d dimensions, and must have the array's %d", given->ndim,
               info->ndim);
    selection->x = x;
    selection->rank = info->ndim;
    for (int32_t i = 0; i < info->ndim; i++) {
        bool is_stepped = i != axis && info->shape[i] != 1;
        HK_REQUIRE(!is_stepped || given->shape[i] == 1 || given->shape[i] == info->shape[i],
                   HK_ERROR_INDEX,
                   "the indices have %" PRId64 " elements along axis %d, and the array %" PRId64,
                   given->shape[i], i, info->shape[i]);
        hk_axes_add(&selection->axes, is_stepped ? info->shape[i] : given->shape[i],
                    is_stepped ? info->strides[i] : 0);
    }
done:
    return status;
}

hk_status hk_take_along_axis(hk_stream *stream, const hk_array *x, const hk_array *indices,
                             int32_t axis, hk_array **result) {
    hk_status status = HK_OK;
    hk_selection selection = {0};
    HK_BEGIN_RESULT(x, result);
    HK_TRY(select_along(stream, x, indices, axis, &selection));
    HK_TRY(hk_gather(stream, &selection, result));
done:
    hk_selection_free(&selection);
    return status;
}

hk_status hk_put_along_axis(hk_stream *stream, hk_array *x, const hk_array *indices,
                            const hk_array *values, int32_t axis) {
    hk_selection selection = {0};
    hk_status status = select_along(stream, x, indices, axis, &selection);
    if (status == HK_OK) status = hk_scatter(stream, &selection, values);
    hk_selection_free(&selection);
    return status;
}

hk_status hk_add_along_axis(hk_stream *stream, hk_array *x, const hk_array *indices,
                            const hk_array *values, int32_t axis) {
    hk_selection selection = {0};
    hk_status status = select_along(stream, x, indices, axis, &selection);
    if (status == HK_OK) status = hk_scatter_add(stream, &selection, values);
    hk_selection_free(&selection);
    return status;
}

/* `are_places` says that the indices are in range and distinct. */
static hk_status put_flat(hk_stream *stream, hk_array *x, const hk_array *indices,
                          const hk_array *values, bool are_places) {
    hk_status status = HK_OK;
    hk_selection selection = {.is_in_range = are_places, .is_distinct = are_places};
    hk_array *flat = NULL;
    hk_array *cycled = NULL;
    hk_array *restored = NULL;
    HK_TRY(hk_require_writable(stream, x, "the target array"));
    HK_TRY(hk_require_array(stream, values, "the value"));
    HK_TRY(hk_flatten(stream, x, &flat));
    HK_TRY(select_slices(stream, flat, indices, 0, &selection));
    const hk_array_info *given = hk_array_get_info(indices);
    int64_t value_count = hk_array_get_info(values)->size;
    HK_REQUIRE(value_count || !given->size || !are_places, HK_ERROR_VALUE,
               "there are no values to place");
    if (!value_count) goto done;
    if (value_count == given->size)
        HK_TRY(hk_reshape(stream, values, given->ndim, given->shape, HK_COPY_IF_NEEDED, &cycled));
    else if (value_count > 1)
        HK_TRY(hk_resize(stream, values, given->ndim, given->shape, &cycled));
    HK_TRY(hk_scatter(stream, &selection, cycled ? cycled : values));
    const hk_array_info *info = hk_array_get_info(x);
    if (hk_array_get_info(flat)->buffer == info->buffer) goto done;
    HK_TRY(hk_reshape(stream, flat, info->ndim, info->shape, HK_COPY_NEVER, &restored));
    HK_TRY(hk_array_assign(stream, x, restored));
done:
    hk_selection_free(&selection);
    hk_array_release(restored);
    hk_array_release(cycled);
    hk_array_release(flat);
    return status;
}

hk_status hk_put(hk_stream *stream, hk_array *x, const hk_array *indices, const hk_array *values) {
    return put_flat(stream, x, indices, values, false);
}

hk_status hk_place(hk_stream *stream, hk_array *x, const hk_array *mask, const hk_array *values) {
    hk_status status = HK_OK;
    hk_array *places = NULL;
    HK_REQUIRE_ARG(x);
    HK_REQUIRE_ARG(mask);
    int64_t size = hk_array_get_info(x)->size;
    int64_t mask_size = hk_array_get_info(mask)->size;
    HK_REQUIRE(size == mask_size, HK_ERROR_VALUE,
               "the mask has %" PRId64 " elements, and the array %" PRId64, mask_size, size);
    HK_TRY(hk_flatnonzero(stream, mask, &places));
    HK_TRY(put_flat(stream, x, places, values, true));
done:
    hk_array_release(places);
    return status;
}
