#include "ops/sort/engine.h"

#include "base/error.h"
#include "ops/sort/kernels.h"

void hk_sorted_release(hk_sorted *sorted) {
    hk_array_release(sorted->values);
    hk_array_release(sorted->indices);
    *sorted = (hk_sorted){0};
}

hk_sort_task hk_sort_task_for(const hk_key_rows *rows, bool descending, bool with_indices) {
    return (hk_sort_task){.dtype = hk_key_dtype(rows->dtype),
                          .rows = rows->count,
                          .length = rows->length,
                          .digits = (int32_t)hk_dtype_size(rows->dtype),
                          .descending = descending,
                          .with_indices = with_indices};
}

static hk_arg part_of(hk_buffer *buffer, uint64_t offset, uint64_t size) {
    hk_arg arg = hk_arg_buffer(buffer, HK_VOID);
    arg.value.u += offset;
    arg.size = size;
    return arg;
}

static hk_status run_sweeps(hk_stream *stream, const hk_sort_task *task, const hk_sort_plan *plan,
                            const hk_array *keys, const hk_sorted *sorted) {
    hk_status status = HK_OK;
    hk_buffer *counters = NULL;
    hk_buffer *spare_keys = NULL;
    hk_buffer *spare_indices = NULL;
    uint64_t size = (uint64_t)(task->rows * task->length);
    uint64_t offset_size = plan->wide ? 8 : 4;
    if (task->digits > 1) {
        HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, size * hk_dtype_size(task->dtype),
                                &spare_keys));
        if (task->with_indices)
            HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, size * offset_size, &spare_indices));
    }

    uint64_t histogram_bytes = (uint64_t)(task->rows * task->digits) * SORT_RADIX * offset_size;
    uint64_t word_bytes = (uint64_t)plan->geometry.blocks * SORT_RADIX * offset_size;
    uint64_t ticket_bytes = (uint64_t)task->digits * sizeof(uint32_t);
    HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, histogram_bytes + word_bytes + ticket_bytes,
                            &counters));
    HK_TRY(hk_buffer_fill(stream, counters, 0, 0, hk_buffer_size(counters)));
    const hk_arg histograms = part_of(counters, 0, histogram_bytes);
    const hk_arg words = part_of(counters, histogram_bytes, word_bytes);
    const hk_arg tickets = part_of(counters, histogram_bytes + word_bytes, ticket_bytes);

    hk_arg from = hk_arg_elements(keys);
    hk_arg from_indices = hk_arg_elements(NULL);
    HK_TRY(hk_builtin_launch(
        stream, &hk_count_digits_family, (hk_variant){{task->dtype, task->digits, plan->wide}},
        (hk_geometry){task->rows * (int64_t)plan->counted.per_row, SORT_THREADS, 0},
        HK_ARGS(from, HK_BY_VALUE(plan->counted), hk_arg_int(task->descending), histograms)));

    const hk_variant variant = {{task->dtype, task->descending, task->with_indices, plan->wide,
                                 plan->items, plan->resident_blocks}};
    for (int32_t sweep = 0; sweep < task->digits; sweep++) {
        /* The results and the spares take turns, so that the last sweep writes the results. */
        bool to_spares = (task->digits - sweep) % 2 == 0;
        hk_arg to =
            to_spares ? hk_arg_buffer(spare_keys, HK_VOID) : hk_arg_elements(sorted->values);
        hk_arg to_indices =
            to_spares ? hk_arg_buffer(spare_indices, HK_VOID) : hk_arg_elements(sorted->indices);
        HK_TRY(hk_builtin_launch(stream, &hk_sweep_family, variant, plan->geometry,
                                 HK_ARGS(from, from_indices, to, to_indices,
                                         HK_BY_VALUE(plan->tiles), hk_arg_int(sweep),
                                         hk_arg_int(task->digits), histograms, words, tickets)));
        from = to;
        from_indices = to_indices;
    }
done:
    hk_buffer_release(counters);
    hk_buffer_release(spare_keys);
    hk_buffer_release(spare_indices);
    return status;
}

hk_status hk_run_sort(hk_stream *stream, const hk_sort_task *task, const hk_sort_plan *plan,
                      const hk_array *keys, const hk_sorted *sorted) {
    if (plan->method == HK_SORT_SWEEPS) return run_sweeps(stream, task, plan, keys, sorted);
    bool is_tiny = plan->method == HK_SORT_TINY;
    return hk_builtin_launch(stream, is_tiny ? &hk_sort_tiny_family : &hk_sort_in_block_family,
                             (hk_variant){{task->dtype}}, plan->geometry,
                             HK_ARGS(hk_arg_elements(keys), hk_arg_int(task->length),
                                     hk_arg_int(is_tiny ? task->rows : task->digits),
                                     hk_arg_int(task->descending), hk_arg_elements(sorted->values),
                                     hk_arg_elements(sorted->indices)));
}

hk_status hk_sorted_allocate(hk_stream *stream, const hk_key_rows *rows, int64_t width,
                             bool with_indices, hk_sorted *sorted) {
    hk_status status = hk_rows_allocate(stream, rows, rows->dtype, width, &sorted->values);
    if (status != HK_OK || !with_indices) return status;
    return hk_rows_allocate(stream, rows, HK_INT64, width, &sorted->indices);
}

static hk_status sort_as(hk_stream *stream, const hk_key_rows *rows, const hk_sort_task *task,
                         hk_sorted *sorted) {
    hk_status status = hk_sorted_allocate(stream, rows, rows->length, task->with_indices, sorted);
    if (status != HK_OK || !rows->count || !rows->length) return status;
    const hk_sort_plan plan = hk_plan_sort(hk_properties_of(stream), task);
    return hk_run_sort(stream, task, &plan, rows->elements, sorted);
}

hk_status hk_sort_rows(hk_stream *stream, const hk_key_rows *rows, bool descending,
                       bool with_indices, hk_sorted *sorted) {
    const hk_sort_task task = hk_sort_task_for(rows, descending, with_indices);
    return sort_as(stream, rows, &task, sorted);
}

hk_status hk_sort_rows_below(hk_stream *stream, const hk_key_rows *rows, uint64_t limit,
                             bool with_indices, hk_sorted *sorted) {
    hk_sort_task task = hk_sort_task_for(rows, false, with_indices);
    while (task.digits > 1 && (limit - 1) >> 8 * (task.digits - 1) == 0) task.digits--;
    return sort_as(stream, rows, &task, sorted);
}

hk_status hk_sort_below(hk_stream *stream, const hk_array *keys, uint64_t limit, hk_array **values,
                        hk_array **indices) {
    hk_status status = HK_OK;
    hk_array **const outputs[] = {values, indices};
    hk_key_rows rows = {0};
    hk_sorted sorted = {0};
    hk_clear_outputs(outputs, HK_COUNT(outputs));
    HK_TRY(hk_rows_along(stream, keys, NULL, 0, &rows));
    HK_TRY(hk_sort_rows_below(stream, &rows, limit, indices, &sorted));
    HK_TRY(hk_rows_restore(stream, &rows, sorted.values, rows.length, values));
    HK_TRY(hk_rows_restore(stream, &rows, sorted.indices, rows.length, indices));
done:
    hk_sorted_release(&sorted);
    hk_array_release(rows.elements);
    return hk_settle_outputs(status, outputs, HK_COUNT(outputs));
}
