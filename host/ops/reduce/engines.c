#include "ops/reduce/engines.h"

#include <string.h>

#include <hotkiln/promotion.h>

#include "array/kinds.h"
#include "ops/common/output.h"
#include "ops/reduce/plan.h"

hk_dtype hk_inexact_dtype(hk_dtype dtype) { return hk_is_inexact(dtype) ? dtype : HK_FLOAT64; }

size_t hk_working_size(hk_dtype dtype) { return (size_t)hk_max((int64_t)hk_dtype_size(dtype), 4); }

hk_status hk_total_dtype(hk_dtype dtype, hk_dtype wanted, const hk_array *out, hk_dtype *total) {
    hk_dtype held = out ? hk_array_get_info(out)->dtype : HK_VOID;
    if (wanted != HK_VOID)
        *total = wanted;
    else if (held != HK_VOID)
        *total = hk_promote_types(dtype, held);
    else
        *total = hk_is_inexact(dtype) ? dtype : hk_is_unsigned(dtype) ? HK_UINT64 : HK_INT64;
    return hk_is_number(*total) ? HK_OK : hk_fail(HK_ERROR_TYPE, "%d is no hk_dtype", wanted);
}

hk_status hk_terms_output_begin(hk_stream *stream, const hk_terms *terms, hk_array *out,
                                hk_dtype dtype, const hk_shape *shape, hk_array **written) {
    const hk_array *read[2 * HK_MAX_TERM_INPUTS];
    size_t count = 0;
    for (size_t i = 0; i < terms->input_count; i++) read[count++] = terms->inputs[i];
    for (size_t i = 0; i < terms->whole_count; i++) read[count++] = terms->whole_inputs[i];
    return hk_output_begin(stream, out, dtype, shape, read, count, written);
}

static hk_form form_of(const hk_rule *rule, size_t builtin_state_size) {
    return (hk_form){.rule = rule->name,
                     .value = (uint8_t)rule->value,
                     .output = (uint8_t)rule->output,
                     .state_size = (uint16_t)(rule->name ? builtin_state_size : rule->state_size)};
}

static hk_status run_passes(hk_stream *stream, const hk_terms *terms, const hk_rule *rule,
                            const hk_lines *lines, hk_array *output, hk_array *second) {
    hk_status status = HK_OK;
    hk_buffer *merged = NULL;
    hk_buffer *partials = NULL;
    /* The largest states are a variance's three values, and a value with a 64-bit position. */
    hk_form form = form_of(rule, (size_t)hk_max(3 * (int64_t)hk_working_size(rule->value), 16));
    reduce_job job = hk_plan_reduction(hk_stream_device(stream), terms, lines, &form);
    job.parameter = rule->parameter;
    for (;; job = hk_plan_merge(&form, &job)) {
        uint64_t states = job.grid.parts * (uint64_t)lines->count;
        if (job.grid.parts > 1)
            HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, states * form.state_size, &partials));
        const hk_geometry geometry = {.blocks = hk_blocks_of(&job.grid), .threads = REDUCE_THREADS};
        HK_TRY(hk_launch_on_lines(stream, &form, terms, lines, geometry,
                                  HK_ARGS(HK_BY_VALUE(job), hk_arg_buffer(merged, HK_VOID),
                                          hk_arg_buffer(partials, HK_VOID), hk_arg_elements(output),
                                          hk_arg_elements(second))));
        if (!partials) break;
        hk_buffer_release(merged);
        merged = partials;
        partials = NULL;
    }
done:
    hk_buffer_release(merged);
    hk_buffer_release(partials);
    return status;
}

static hk_shape reduced_shape(const hk_shape *shape, uint32_t mask, bool keepdims) {
    hk_shape reduced = {0};
    for (int32_t axis = 0; axis < shape->ndim; axis++)
        if (keepdims || !(mask >> axis & 1))
            reduced.extents[reduced.ndim++] = mask >> axis & 1 ? 1 : shape->extents[axis];
    return reduced;
}

hk_status hk_run_reduction(hk_stream *stream, const hk_terms *terms, const hk_rule *rule,
                           hk_reduced_axes axes, hk_array *out, hk_array **result,
                           hk_array **second) {
    hk_status status = HK_OK;
    hk_array *written = NULL;
    hk_array *other = NULL;
    const hk_shape *shape = &terms->shape;
    uint32_t mask = 0;
    /* As in NumPy, a lone axis of 0 or -1 is taken where there is none. */
    bool is_lone = axes.axes && axes.count == 1 && (axes.axes[0] == 0 || axes.axes[0] == -1);
    if (shape->ndim || !is_lone) HK_TRY(hk_axis_mask(axes.axes, axes.count, shape->ndim, &mask));

    int64_t output_strides[HK_MAX_DIMS];
    int64_t position_strides[HK_MAX_DIMS];
    hk_strides_within(shape, ~mask, output_strides);
    hk_strides_within(shape,
                      rule->takes_positions  ? mask
                      : terms->uses_position ? ~0U
                                             : 0,
                      position_strides);
    hk_lines lines;
    HK_TRY(hk_lines_init(&lines, terms, mask, output_strides, position_strides));
    HK_REQUIRE(lines.length || !rule->needs_elements, HK_ERROR_VALUE,
               "%s of no elements has no value: the shape is %s", rule->needs_elements,
               hk_format_shape(shape->ndim, shape->extents).text);

    const hk_shape reduced = reduced_shape(shape, mask, axes.keepdims);
    HK_TRY(hk_terms_output_begin(stream, terms, out, rule->output, &reduced, &written));
    if (second)
        HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, rule->value, reduced.ndim, reduced.extents,
                              &other));
    if (lines.count) HK_TRY(run_passes(stream, terms, rule, &lines, written, other));
    HK_TRY(hk_output_finish(stream, out, written, result));
    if (second) *second = hk_array_retain(other);
done:
    hk_array_release(written);
    hk_array_release(other);
    return status;
}

static hk_status launch_scan(hk_stream *stream, const hk_terms *terms, const hk_rule *rule,
                             const hk_lines *lines, hk_scan_kind kind, hk_array *output) {
    hk_status status = HK_OK;
    hk_buffer *cells = NULL;
    hk_form form = form_of(rule, hk_working_size(rule->value));
    form.is_exclusive = kind != HK_SCAN_INCLUSIVE;
    scan_job job = hk_plan_scan(terms, lines, hk_array_get_info(output)->address, &form);
    job.output_length += kind == HK_SCAN_WITH_INITIAL;
    uint64_t bytes = hk_scan_cells(&job, form.state_size) * sizeof(uint64_t);
    if (bytes) {
        HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, bytes, &cells));
        HK_TRY(hk_buffer_fill(stream, cells, 0, 0, bytes));
    }
    const hk_geometry geometry = {.blocks = hk_blocks_of(&job.grid), .threads = SCAN_THREADS};
    HK_TRY(hk_launch_on_lines(
        stream, &form, terms, lines, geometry,
        HK_ARGS(HK_BY_VALUE(job), hk_arg_buffer(cells, HK_VOID), hk_arg_elements(output))));
done:
    hk_buffer_release(cells);
    return status;
}

hk_status hk_run_scan(hk_stream *stream, const hk_terms *terms, const hk_rule *rule, int32_t axis,
                      hk_scan_kind kind, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *written = NULL;
    hk_terms lined = *terms;
    if (!lined.shape.ndim) lined.shape = (hk_shape){1, {1}};
    HK_TRY(hk_normalize_axis(axis, lined.shape.ndim, &axis));
    hk_shape shape = lined.shape;
    shape.extents[axis] += kind == HK_SCAN_WITH_INITIAL;

    int64_t output_strides[HK_MAX_DIMS];
    int64_t position_strides[HK_MAX_DIMS];
    hk_strides_within(&shape, ~0U, output_strides);
    hk_strides_within(&lined.shape, terms->uses_position ? ~0U : 0, position_strides);
    hk_lines lines;
    HK_TRY(hk_lines_init(&lines, &lined, 1U << axis, output_strides, position_strides));
    /* A walk keeps no stride for an axis of one element, but here it has two results. */
    lines.along.axes[0].strides[terms->input_count] = output_strides[axis];
    HK_TRY(hk_terms_output_begin(stream, terms, out, rule->output, &shape, &written));
    if (hk_array_get_info(written)->size)
        HK_TRY(launch_scan(stream, terms, rule, &lines, kind, written));
    HK_TRY(hk_output_finish(stream, out, written, result));
done:
    hk_array_release(written);
    return status;
}
