#include "ops/index/subscripts.h"

#include <hotkiln/views.h>
#include <inttypes.h>

static bool is_mask(const hk_array *array) { return hk_array_get_info(array)->dtype == HK_BOOL; }

/* How many of the array's axes an item indexes. An ellipsis takes those that the others leave. */
static int32_t axes_taken(const hk_subscript *item) {
    if (item->kind == HK_SUBSCRIPT_ARRAY)
        return is_mask(item->array) ? hk_array_get_info(item->array)->ndim : 1;
    return item->kind == HK_SUBSCRIPT_SLICE || item->kind == HK_SUBSCRIPT_INTEGER;
}

static hk_status count_spare_axes(const hk_stream *stream, int32_t ndim, const hk_subscript *items,
                                  int32_t count, int32_t *spare) {
    hk_status status = HK_OK;
    int32_t taken = 0;
    int32_t ellipses = 0;
    HK_REQUIRE(count >= 0 && count <= 2 * HK_MAX_DIMS + 1, HK_ERROR_INDEX,
               "an index has 0 to %d items, not %d", 2 * HK_MAX_DIMS + 1, count);
    HK_REQUIRE(items || !count, HK_ERROR_VALUE, "the subscripts are NULL");
    for (const hk_subscript *item = items; count--; item++) {
        HK_REQUIRE((unsigned)item->kind <= HK_SUBSCRIPT_ARRAY, HK_ERROR_VALUE,
                   "%d is no hk_subscript_kind", item->kind);
        if (item->kind == HK_SUBSCRIPT_ARRAY)
            HK_TRY(hk_require_array(stream, item->array, "the array of indices"));
        taken += axes_taken(item);
        ellipses += item->kind == HK_SUBSCRIPT_ELLIPSIS;
    }
    HK_REQUIRE(ellipses <= 1, HK_ERROR_INDEX, "an index can only have a single ellipsis");
    HK_REQUIRE(taken <= ndim, HK_ERROR_INDEX,
               "too many indices: the array has %d dimensions, and %d were indexed", ndim, taken);
    *spare = ndim - taken;
done:
    return status;
}

static hk_status add_array(hk_subscripts *subscripts, const hk_array *array, int32_t axis) {
    hk_status status = HK_OK;
    const int64_t *shape = hk_array_get_info(subscripts->x)->shape + axis;
    const hk_array_info *given = hk_array_get_info(array);
    for (int32_t i = 0; is_mask(array) && i < given->ndim; i++)
        HK_REQUIRE(given->shape[i] == shape[i], HK_ERROR_INDEX,
                   "the mask has %" PRId64 " elements along axis %d, and the array %" PRId64,
                   given->shape[i], axis + i, shape[i]);
    HK_REQUIRE(subscripts->array_count < HK_MAX_DIMS, HK_ERROR_INDEX,
               "an index may hold at most %d arrays", HK_MAX_DIMS);
    subscripts->arrays[subscripts->array_count++] = (struct hk_placed_array){array, axis};
done:
    return status;
}

hk_status hk_subscripts_read(const hk_stream *stream, const hk_array *x, const hk_subscript *items,
                             int32_t count, hk_subscripts *subscripts) {
    hk_status status = HK_OK;
    int32_t spare = 0;
    int32_t axis = 0;
    int32_t groups = 0; /* of neighbouring arrays and integers */
    bool follows_one = false;
    *subscripts = (hk_subscripts){.x = x};
    hk_axes *view = &subscripts->view;
    HK_TRY(hk_require_array(stream, x, "the array"));
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(count_spare_axes(stream, info->ndim, items, count, &spare));
    subscripts->is_one_element = !spare;
    for (const hk_subscript *item = items; count--; item++) {
        bool picks = item->kind == HK_SUBSCRIPT_ARRAY || item->kind == HK_SUBSCRIPT_INTEGER;
        if (picks && !follows_one) subscripts->place = groups++ ? 0 : view->ndim;
        follows_one = picks;
        subscripts->is_one_element &= item->kind == HK_SUBSCRIPT_INTEGER;
        switch (item->kind) {
        case HK_SUBSCRIPT_SLICE:
            HK_TRY(hk_axes_add_slice(view, info, axis, item->start, item->stop, item->step));
            break;
        case HK_SUBSCRIPT_INTEGER: HK_TRY(hk_axes_fix(view, info, axis, item->start)); break;
        case HK_SUBSCRIPT_NEW_AXIS: hk_axes_add(view, 1, 0); break;
        case HK_SUBSCRIPT_ARRAY: HK_TRY(add_array(subscripts, item->array, axis)); break;
        case HK_SUBSCRIPT_ELLIPSIS:
            hk_axes_keep(view, info, axis, axis + spare);
            axis += spare;
            break;
        }
        axis += axes_taken(item);
    }
    hk_axes_keep(view, info, axis, info->ndim);
    HK_REQUIRE(view->ndim <= HK_MAX_DIMS, HK_ERROR_INDEX,
               "the result would have %d dimensions, and an array has at most %d", view->ndim,
               HK_MAX_DIMS);
done:
    return status;
}

const hk_array *hk_subscripts_element_mask(const hk_subscripts *subscripts) {
    const hk_array *first = subscripts->arrays[0].array;
    return subscripts->array_count == 1 && !subscripts->view.ndim && is_mask(first) ? first : NULL;
}

hk_status hk_subscripts_masked_view(const hk_subscripts *subscripts, hk_array **view) {
    const struct hk_placed_array *mask = &subscripts->arrays[0];
    hk_axes axes = {.shift = subscripts->view.shift};
    hk_axes_keep(&axes, hk_array_get_info(subscripts->x), mask->axis,
                 mask->axis + hk_array_get_info(mask->array)->ndim);
    return hk_axes_view(&axes, subscripts->x, view);
}

/* One pick if the masked axes are evenly spaced, or else one for each. */
static hk_status pick_by_mask(hk_stream *stream, const struct hk_placed_array *mask,
                              hk_selection *selection) {
    hk_status status = HK_OK;
    hk_array *places = NULL;
    hk_array_info masked = *hk_array_get_info(mask->array);
    masked.strides = hk_array_get_info(selection->x)->strides + mask->axis;
    hk_axes flat = {.ndim = 1, .shape = {masked.size}};
    if (hk_find_strides(&masked, &flat)) {
        HK_TRY(hk_flatnonzero(stream, mask->array, &places));
        HK_TRY(hk_selection_add_pick(stream, selection, places, mask->axis, masked.size,
                                     flat.strides[0]));
        goto done;
    }
    HK_TRY(hk_nonzero(stream, mask->array, &places));
    for (int32_t i = 0; status == HK_OK && i < masked.ndim; i++) {
        hk_array *row = NULL;
        HK_TRY(hk_slice_at(places, 0, i, &row));
        status = hk_selection_add_pick(stream, selection, row, mask->axis + i, masked.shape[i],
                                       masked.strides[i]);
        hk_array_release(row);
    }
done:
    hk_array_release(places);
    return status;
}

hk_status hk_subscripts_select(hk_stream *stream, const hk_subscripts *subscripts,
                               hk_selection *selection) {
    hk_status status = HK_OK;
    hk_shape shape = {0};
    const hk_array_info *info = hk_array_get_info(subscripts->x);
    const hk_axes *view = &subscripts->view;
    selection->x = subscripts->x;
    selection->is_in_range = true;
    for (int32_t i = 0; i < subscripts->array_count; i++) {
        const struct hk_placed_array *placed = &subscripts->arrays[i];
        selection->is_in_range &= is_mask(placed->array);
        if (is_mask(placed->array))
            HK_TRY(pick_by_mask(stream, placed, selection));
        else
            HK_TRY(hk_selection_add_pick(stream, selection, placed->array, placed->axis,
                                         info->shape[placed->axis], info->strides[placed->axis]));
    }
    selection->is_distinct = selection->is_in_range && subscripts->array_count == 1;
    for (int32_t i = 0; i < selection->pick_count; i++) {
        const hk_array_info *indices = hk_array_get_info(selection->picks[i].indices);
        HK_REQUIRE(hk_broadcast_with(&shape, indices->ndim, indices->shape) == HK_OK,
                   HK_ERROR_INDEX, "the arrays of indices do not match: %s", hk_last_error());
    }
    selection->first = subscripts->place;
    selection->rank = shape.ndim;
    selection->axes.shift = view->shift;
    for (int32_t axis = 0; axis <= view->ndim; axis++) {
        for (int32_t i = 0; axis == subscripts->place && i < shape.ndim; i++)
            hk_axes_add(&selection->axes, shape.extents[i], 0);
        if (axis < view->ndim)
            hk_axes_add(&selection->axes, view->shape[axis], view->strides[axis]);
    }
done:
    return status;
}
