/* The distinct elements or slices of an array. */
#include <hotkiln/cumulative.h>
#include <hotkiln/indexing.h>
#include <hotkiln/sorting.h>

#include "array/view.h"
#include "base/error.h"
#include "ops/sort/engine.h"
#include "ops/sort/kernels.h"

/* What list_runs.cu reads. */
typedef struct sorted_elements {
    hk_sorted sorted; /* for slices: the unsorted slices, and their order */
    hk_dtype dtype;
    int64_t length;
    int64_t width;
    bool are_slices;
    bool equal_nan;
} sorted_elements;

typedef struct run_lists {
    hk_array *values, *first_indices, *inverse, *counts;
} run_lists;

static hk_status make_vector(hk_stream *stream, hk_dtype dtype, int64_t length, hk_array **vector) {
    return hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, 1, &length, vector);
}

static hk_status sort_elements(hk_stream *stream, const hk_array *x, bool with_indices,
                               sorted_elements *elements) {
    hk_key_rows rows = {0};
    hk_status status = hk_rows_along(stream, x, NULL, 0, &rows);
    if (status == HK_OK)
        status = hk_sort_rows(stream, &rows, false, with_indices, &elements->sorted);
    elements->length = rows.length;
    hk_array_release(rows.elements);
    return status;
}

static hk_status sort_slices(hk_stream *stream, const hk_array *x, int32_t axis,
                             sorted_elements *elements) {
    hk_status status = HK_OK;
    hk_key_rows rows = {0};
    hk_array *merged = NULL;
    int32_t others[HK_MAX_DIMS] = {0};
    int32_t other_count = hk_array_get_info(x)->ndim - 1;
    for (int32_t i = 0; i < other_count; i++) others[i] = i + (i >= axis);
    HK_TRY(hk_rows_along(stream, x, others, other_count, &rows));
    elements->sorted.values = rows.elements;
    elements->length = rows.count;
    elements->width = rows.length;
    for (int64_t run = 1; run == 1 || run < rows.count; run *= 2) {
        HK_TRY(make_vector(stream, HK_INT64, rows.count, &merged));
        HK_TRY(hk_launch_for_each(stream, &hk_merge_slices_family, rows.dtype, rows.count,
                                  HK_ARGS(hk_arg_elements(rows.elements), hk_arg_int(rows.count),
                                          hk_arg_int(rows.length), hk_arg_int(run),
                                          hk_arg_elements(elements->sorted.indices),
                                          hk_arg_elements(merged))));
        hk_array_release(elements->sorted.indices);
        elements->sorted.indices = merged;
        merged = NULL;
    }
done:
    hk_array_release(merged);
    return status;
}

static hk_status launch_runs(hk_stream *stream, const sorted_elements *elements,
                             hk_array *tile_counts, const hk_array *tile_starts,
                             const run_lists *lists) {
    return hk_builtin_launch(
        stream, &hk_list_runs_family,
        (hk_variant){{hk_key_dtype(elements->dtype), elements->are_slices}},
        (hk_geometry){hk_ceil_div(elements->length, SORT_RUN_TILE), SORT_THREADS, 0},
        HK_ARGS(hk_arg_elements(elements->sorted.values), hk_arg_elements(elements->sorted.indices),
                hk_arg_int(elements->length), hk_arg_int(elements->width),
                hk_arg_int(elements->equal_nan), hk_arg_elements(tile_counts),
                hk_arg_elements(tile_starts), hk_arg_elements(lists->values),
                hk_arg_elements(lists->first_indices), hk_arg_elements(lists->inverse),
                hk_arg_elements(lists->counts)));
}

/* Blocks for the total. */
static hk_status count_runs(hk_stream *stream, const sorted_elements *elements,
                            hk_array **tile_starts, int64_t *total) {
    hk_status status = HK_OK;
    hk_array *tile_counts = NULL;
    int64_t tiles = hk_ceil_div(elements->length, SORT_RUN_TILE);
    HK_TRY(make_vector(stream, HK_INT64, tiles, &tile_counts));
    HK_TRY(launch_runs(stream, elements, tile_counts, NULL, &(run_lists){0}));
    HK_TRY(hk_cumulative(stream, HK_REDUCE_SUM, tile_counts, 0, true, HK_VOID, NULL, tile_starts));
    const hk_array_info *starts = hk_array_get_info(*tile_starts);
    HK_TRY(hk_buffer_download(stream, starts->buffer,
                              hk_offset_of(starts) + hk_byte_count(HK_INT64, tiles), sizeof *total,
                              total));
done:
    hk_array_release(tile_counts);
    return status;
}

static void give(hk_array *array, hk_array **output) {
    if (output) *output = hk_array_retain(array);
}

hk_status hk_unique(hk_stream *stream, const hk_array *x, const int32_t *axis, bool equal_nan,
                    hk_array **values, hk_array **indices, hk_array **inverse, hk_array **counts) {
    hk_status status = HK_OK;
    hk_array **const outputs[] = {values, indices, inverse, counts};
    sorted_elements elements = {.equal_nan = equal_nan};
    run_lists lists = {0};
    hk_array *tile_starts = NULL;
    int32_t along = 0;
    int64_t total = 0;
    hk_clear_outputs(outputs, HK_COUNT(outputs));
    HK_TRY(hk_require_numbers(stream, x, "the array"));
    const hk_array_info *info = hk_array_get_info(x);
    if (axis) HK_TRY(hk_normalize_axis(*axis, info->ndim, &along));
    bool are_slices = axis && info->ndim > 1;
    elements.dtype = info->dtype;
    elements.are_slices = are_slices;
    HK_TRY(are_slices ? sort_slices(stream, x, along, &elements)
                      : sort_elements(stream, x, indices || inverse, &elements));
    HK_TRY(count_runs(stream, &elements, &tile_starts, &total));

    if (values && !are_slices) HK_TRY(make_vector(stream, info->dtype, total, &lists.values));
    if (indices || are_slices) HK_TRY(make_vector(stream, HK_INT64, total, &lists.first_indices));
    if (counts) HK_TRY(make_vector(stream, HK_INT64, total, &lists.counts));
    if (inverse)
        HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_INT64, axis ? 1 : info->ndim,
                              info->shape + along, &lists.inverse));
    HK_TRY(launch_runs(stream, &elements, NULL, tile_starts, &lists));
    if (values && are_slices)
        HK_TRY(hk_take(stream, x, lists.first_indices, along, NULL, &lists.values));
    give(lists.values, values);
    give(lists.first_indices, indices);
    give(lists.inverse, inverse);
    give(lists.counts, counts);
done:
    hk_array_release(lists.values);
    hk_array_release(lists.first_indices);
    hk_array_release(lists.inverse);
    hk_array_release(lists.counts);
    hk_array_release(tile_starts);
    hk_sorted_release(&elements.sorted);
    return status;
}
