/* Finding keys of given ranks with fewer passes than a sort takes. */
#include "ops/sort/select.h"

#include "base/error.h"
#include "ops/sort/kernels.h"

/* A column for each rank. */
static hk_status search_ranks(hk_stream *stream, const hk_key_rows *rows, bool descending,
                              const sort_ranks *ranks, hk_sorted *found) {
    hk_status status = HK_OK;
    hk_buffer *histograms = NULL;
    hk_buffer *searches = NULL;
    const hk_sort_task task = hk_sort_task_for(rows, descending, true);
    const sort_pieces pieces = hk_plan_selection(hk_properties_of(stream), &task);
    const hk_geometry counting = {rows->count * (int64_t)pieces.per_row, SORT_THREADS, 0};
    const hk_geometry narrowing = {rows->count * (int64_t)ranks->count, SORT_THREADS, 0};
    HK_TRY(hk_sorted_allocate(stream, rows, (int64_t)ranks->count, true, found));
    HK_TRY(hk_buffer_create(
        stream, HK_MEMORY_DEVICE,
        (uint64_t)counting.blocks * ranks->count * SORT_RADIX * sizeof(uint32_t), &histograms));
    HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE,
                            (uint64_t)narrowing.blocks * SORT_SEARCH_BYTES, &searches));
    for (int32_t digit = task.digits - 1; digit >= 0; digit--) {
        HK_TRY(hk_builtin_launch(
            stream, &hk_count_admitted_family, (hk_variant){{task.dtype, ranks->count}}, counting,
            HK_ARGS(hk_arg_elements(rows->elements), HK_BY_VALUE(pieces), hk_arg_int(descending),
                    hk_arg_int(digit), hk_arg_buffer(searches, HK_VOID),
                    hk_arg_buffer(histograms, HK_VOID))));
        HK_TRY(hk_builtin_launch(
            stream, &hk_narrow_family, (hk_variant){{task.dtype}}, narrowing,
            HK_ARGS(hk_arg_elements(rows->elements), HK_BY_VALUE(pieces), hk_arg_int(descending),
                    hk_arg_int(digit), HK_BY_VALUE(*ranks), hk_arg_buffer(histograms, HK_VOID),
                    hk_arg_buffer(searches, HK_VOID), hk_arg_elements(found->values),
                    hk_arg_elements(found->indices))));
    }
done:
    hk_buffer_release(histograms);
    hk_buffer_release(searches);
    return status;
}

hk_status hk_select_ranks(hk_stream *stream, const hk_key_rows *rows, bool with_indices,
                          sort_ranks *ranks, hk_sorted *found) {
    const hk_sort_task task = hk_sort_task_for(rows, false, with_indices);
    if (!hk_selection_beats_sort(&task))
        return hk_sort_rows(stream, rows, false, with_indices, found);
    hk_status status = search_ranks(stream, rows, false, ranks, found);
    for (uint64_t i = 0; i < ranks->count; i++) ranks->at[i] = i;
    return status;
}

/* The winners of a row's pieces make a shorter row, in which equals are still in order. */
static hk_status select_few(hk_stream *stream, const hk_key_rows *rows, int64_t k, bool descending,
                            hk_sorted *first) {
    hk_status status = HK_OK;
    hk_sort_task task = hk_sort_task_for(rows, descending, true);
    hk_sorted earlier = {.values = hk_array_retain(rows->elements)};
    for (;;) {
        const hk_top_plan plan = hk_plan_top(hk_properties_of(stream), &task, k);
        task.length = (int64_t)plan.pieces.per_row * k;
        HK_TRY(hk_sorted_allocate(stream, rows, task.length, true, first));
        HK_TRY(hk_builtin_launch(
            stream, &hk_top_k_family, (hk_variant){{task.dtype}}, plan.geometry,
            HK_ARGS(hk_arg_elements(earlier.values), hk_arg_elements(earlier.indices),
                    HK_BY_VALUE(plan.pieces), hk_arg_int(k), hk_arg_int(descending),
                    hk_arg_elements(first->values), hk_arg_elements(first->indices))));
        if (task.length == k) break;
        hk_sorted_release(&earlier);
        earlier = *first;
        *first = (hk_sorted){0};
    }
done:
    hk_sorted_release(&earlier);
    return status;
}

/* The ascending positions of each row's first `k` keys. */
static hk_status list_winners(hk_stream *stream, const hk_key_rows *rows, int64_t k,
                              bool descending, hk_sorted *positions) {
    hk_status status = HK_OK;
    hk_sorted kth = {0};
    hk_array *listed = NULL;
    hk_key_rows unordered = {.dtype = HK_INT64, .count = rows->count, .length = k};
    const sort_pieces pieces = hk_cut_rows(rows->length, SORT_WINNERS_TILE);
    HK_TRY(search_ranks(stream, rows, descending, &(sort_ranks){1, {(uint64_t)k - 1}}, &kth));
    HK_TRY(hk_array_full(stream, HK_MEMORY_DEVICE, HK_UINT64, 1, &rows->count, NULL, &listed));
    HK_TRY(hk_rows_allocate(stream, rows, HK_INT64, k, &unordered.elements));
    HK_TRY(hk_builtin_launch(
        stream, &hk_list_winners_family, (hk_variant){{hk_key_dtype(rows->dtype)}},
        (hk_geometry){rows->count * (int64_t)pieces.per_row, SORT_THREADS, 0},
        HK_ARGS(hk_arg_elements(rows->elements), HK_BY_VALUE(pieces), hk_arg_int(descending),
                hk_arg_elements(kth.indices), hk_arg_int(k), hk_arg_elements(listed),
                hk_arg_elements(unordered.elements))));
    HK_TRY(hk_sort_rows_below(stream, &unordered, (uint64_t)rows->length, false, positions));
done:
    hk_sorted_release(&kth);
    hk_array_release(listed);
    hk_array_release(unordered.elements);
    return status;
}

static hk_status select_many(hk_stream *stream, const hk_key_rows *rows, int64_t k, bool descending,
                             hk_sorted *first) {
    hk_status status = HK_OK;
    hk_sorted positions = {0};
    hk_sorted sorted = {0};
    hk_key_rows winners = {.dtype = rows->dtype, .count = rows->count, .length = k};
    HK_TRY(list_winners(stream, rows, k, descending, &positions));
    HK_TRY(hk_pick_from_rows(stream, rows->elements, rows->length, positions.values, k, NULL,
                             &winners.elements));
    HK_TRY(hk_sort_rows(stream, &winners, descending, true, &sorted));
    HK_TRY(
        hk_pick_from_rows(stream, positions.values, k, sorted.indices, k, NULL, &first->indices));
    first->values = hk_array_retain(sorted.values);
done:
    hk_sorted_release(&positions);
    hk_sorted_release(&sorted);
    hk_array_release(winners.elements);
    return status;
}

hk_status hk_select_first(hk_stream *stream, const hk_key_rows *rows, int64_t k, bool descending,
                          bool with_indices, hk_sorted *first) {
    if (!rows->count || !k) return hk_sorted_allocate(stream, rows, k, with_indices, first);
    const hk_sort_task task = hk_sort_task_for(rows, descending, with_indices);
    switch (hk_choose_top_method(hk_properties_of(stream), &task, k)) {
    case HK_TOP_FEW: return select_few(stream, rows, k, descending, first);
    case HK_TOP_MANY: return select_many(stream, rows, k, descending, first);
    default: return hk_sort_rows(stream, rows, descending, with_indices, first);
    }
}
