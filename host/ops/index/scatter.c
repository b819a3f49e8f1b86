/* Assigning and adding to a selection, with the same result on every run. */
#include <hotkiln/views.h>

#include "array/kinds.h"
#include "ops/index/kernels.h"
#include "ops/index/selection.h"
#include "ops/index/values.h"
#include "ops/sort/engine.h"

/* Up to this many possible keys for each key given, every one has a slot of its own. */
enum { MOST_SLOTS_PER_KEY = 4 };

/* Checks all that can fail before anything is written. `fitted` stays NULL if nothing is chosen. */
static hk_status prepare(hk_stream *stream, hk_selection *selection, const hk_array *values,
                         hk_array **fitted) {
    hk_status status = HK_OK;
    hk_array *spread = NULL;
    hk_shape shape;
    HK_TRY(hk_require_writable(stream, selection->x, "the target array"));
    HK_TRY(hk_selection_shape(selection, &shape));
    HK_TRY(hk_fit_values(stream, values, selection->x, &shape, &spread));
    bool is_ready = selection->is_in_range && selection->is_distinct && selection->pick_count == 1;
    if (!is_ready) HK_TRY(hk_selection_locate(stream, selection));
    if (hk_array_get_info(spread)->size) *fitted = hk_array_retain(spread);
done:
    hk_array_release(spread);
    return status;
}

static bool differ_by_place(const hk_selection *selection, const hk_array_info *values) {
    for (int32_t axis = selection->first; axis < selection->first + selection->rank; axis++)
        if (values->shape[axis] > 1 && values->strides[axis]) return true;
    return false;
}

/* Puts each key that a later one repeats out of range. */
static hk_status keep_last(hk_stream *stream, const hk_pick *keys) {
    hk_status status = HK_OK;
    hk_array *table = NULL;
    const hk_array_info *info = hk_array_get_info(keys->indices);
    bool is_hashed = keys->extent > MOST_SLOTS_PER_KEY * info->size;
    int bits = is_hashed ? 64 - __builtin_clzll(2 * (uint64_t)info->size - 1) : 0;
    int64_t slots = is_hashed ? INT64_C(1) << bits : keys->extent;
    HK_TRY(hk_array_full(stream, HK_MEMORY_DEVICE, info->dtype, 1, &slots, NULL, &table));
    for (int launch = 0; launch < 2; launch++)
        HK_TRY(hk_builtin_launch(
            stream, &hk_keep_last_family, (hk_variant){{info->dtype == HK_INT64}},
            hk_blocks_for(info->size, INDEX_THREADS),
            HK_ARGS(hk_arg_memory(keys->indices), hk_arg_int(info->size), hk_arg_memory(table),
                    hk_arg_int(bits), hk_arg_int(launch == 0), hk_arg_int(keys->extent))));
done:
    hk_array_release(table);
    return status;
}

hk_status hk_scatter(hk_stream *stream, hk_selection *selection, const hk_array *values) {
    hk_status status = HK_OK;
    hk_array *fitted = NULL;
    HK_TRY(prepare(stream, selection, values, &fitted));
    if (!fitted) goto done;
    if (!selection->is_distinct && differ_by_place(selection, hk_array_get_info(fitted)))
        HK_TRY(keep_last(stream, &selection->picks[0]));
    HK_TRY(hk_selection_move(stream, selection, MOVE_SCATTER, fitted, NULL));
done:
    hk_array_release(fitted);
    return status;
}

/* Rows of values with their keys in order. */
typedef struct sorted_rows {
    hk_array *keys;
    hk_array *order; /* each key's row, or NULL for its own */
    hk_array *values;
} sorted_rows;

static void free_rows(sorted_rows *rows) {
    hk_array_release(rows->keys);
    hk_array_release(rows->order);
    hk_array_release(rows->values);
}

/* `target` has an axis for the keys, then those of one row. */
static hk_status sum_runs(hk_stream *stream, const hk_selection *selection, const hk_axes *target,
                          const sorted_rows *rows) {
    hk_status status = HK_OK;
    sorted_rows carried = {0};
    const hk_array_info *values = hk_array_get_info(rows->values);
    hk_dtype key_dtype = hk_array_get_info(rows->keys)->dtype;
    int64_t row_count = values->shape[0];
    if (row_count > RUN_PIECE) {
        hk_shape shape = hk_shape_of(values);
        shape.extents[0] = hk_ceil_div(row_count, RUN_PIECE);
        HK_TRY(hk_empty_vector(stream, key_dtype, shape.extents[0], &carried.keys));
        HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, values->dtype, shape.ndim, shape.extents,
                              &carried.values));
    }

    const int64_t row_numbers[HK_MAX_DIMS] = {1};
    int64_t value_strides[HK_MAX_DIMS] = {0};
    int64_t column_numbers[HK_MAX_DIMS] = {0};
    int64_t columns = 1;
    for (int32_t axis = values->ndim - 1; axis > 0; axis--) {
        value_strides[axis] = values->strides[axis];
        column_numbers[axis] = columns;
        columns *= values->shape[axis];
    }
    hk_walk walk;
    hk_packed_walk packed;
    hk_walk_init(&walk, HK_WALK_C_ORDER, values->ndim, values->shape, 4,
                 (const int64_t *[]){target->strides, value_strides, row_numbers, column_numbers});
    uint8_t max_rank = hk_coarse_rank_class(walk.rank);
    bool is_wide = hk_needs_wide_index(values->size);
    hk_dtype dtype = hk_is_integer(values->dtype) ? hk_carrier_dtype(values->dtype) : values->dtype;
    HK_TRY(hk_builtin_launch(
        stream, &hk_sum_runs_family, (hk_variant){{dtype, key_dtype, max_rank, is_wide}},
        hk_blocks_for(values->size, INDEX_THREADS),
        HK_ARGS(hk_arg_memory(selection->x), hk_arg_int(hk_start_of(selection->x) + target->shift),
                hk_arg_int(selection->picks[0].stride), hk_arg_memory(rows->values),
                hk_arg_int(hk_start_of(rows->values)), hk_arg_int(values->strides[0]),
                hk_arg_memory(rows->keys), hk_arg_memory(rows->order), hk_arg_int(row_count),
                hk_arg_int(columns), hk_arg_walk(&walk, max_rank, is_wide, &packed),
                hk_arg_memory(carried.keys), hk_arg_memory(carried.values))));
    if (carried.keys) HK_TRY(sum_runs(stream, selection, target, &carried));
done:
    free_rows(&carried);
    return status;
}

static hk_status add_in_order(hk_stream *stream, const hk_selection *selection,
                              const hk_array *values) {
    hk_status status = HK_OK;
    sorted_rows rows = {0};
    hk_array *keys = NULL;
    hk_array *by_place = NULL;
    hk_axes target = {.shift = selection->axes.shift};
    hk_axes moved = {0};
    const hk_array_info *info = hk_array_get_info(values);
    int32_t end = selection->first + selection->rank;
    hk_axes_add(&target, hk_selection_places(selection), 0);
    hk_axes_keep(&moved, info, selection->first, end);
    for (int32_t axis = 0; axis < info->ndim; axis++) {
        if (axis >= selection->first && axis < end) continue;
        hk_axes_add(&target, info->shape[axis], selection->axes.strides[axis]);
        hk_axes_keep(&moved, info, axis, axis + 1);
    }
    HK_TRY(hk_axes_view(&moved, values, &by_place));
    HK_TRY(
        hk_reshape(stream, by_place, target.ndim, target.shape, HK_COPY_IF_NEEDED, &rows.values));
    HK_TRY(hk_flatten(stream, selection->picks[0].indices, &keys));
    if (selection->is_distinct)
        rows.keys = hk_array_retain(keys);
    else
        HK_TRY(hk_sort_below(stream, keys, selection->picks[0].extent, &rows.keys, &rows.order));
    HK_TRY(sum_runs(stream, selection, &target, &rows));
done:
    hk_array_release(by_place);
    hk_array_release(keys);
    free_rows(&rows);
    return status;
}

hk_status hk_scatter_add(hk_stream *stream, hk_selection *selection, const hk_array *values) {
    hk_status status = HK_OK;
    hk_array *fitted = NULL;
    HK_TRY(hk_require_addable(stream, values, selection->x));
    HK_TRY(prepare(stream, selection, values, &fitted));
    if (!fitted) goto done;
    /* The order of integer additions does not show, and these sizes have atomics. */
    hk_dtype dtype = hk_array_get_info(fitted)->dtype;
    if (hk_is_integer(dtype) && hk_dtype_size(dtype) >= 4)
        HK_TRY(hk_selection_move(stream, selection, MOVE_ADD, fitted, NULL));
    else
        HK_TRY(add_in_order(stream, selection, fitted));
done:
    hk_array_release(fitted);
    return status;
}
