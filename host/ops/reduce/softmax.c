#include "array/kinds.h"
#include "ops/common/output.h"
#include "ops/reduce/engines.h"
#include "ops/reduce/plan.h"

/* The peak and the sum of each line, as the parts of a complex number. */
static hk_status summarize(hk_stream *stream, const hk_terms *terms, hk_dtype dtype, int32_t axis,
                           hk_array **summaries) {
    const hk_rule rule = {.name = "PeakAndSum",
                          .value = dtype,
                          .output = dtype == HK_FLOAT64 ? HK_COMPLEX128 : HK_COMPLEX64};
    return hk_run_reduction(stream, terms, &rule, (hk_reduced_axes){&axis, 1, false}, NULL,
                            summaries, NULL);
}

static hk_status launch(hk_stream *stream, const hk_terms *terms, int32_t axis, bool is_logarithm,
                        hk_array *output) {
    hk_status status = HK_OK;
    hk_array *summaries = NULL;
    const hk_array_info *info = hk_array_get_info(output);
    int64_t output_strides[HK_MAX_DIMS];
    int64_t summary_strides[HK_MAX_DIMS];
    hk_strides_within(&terms->shape, ~0U, output_strides);
    hk_strides_within(&terms->shape, ~(1U << axis), summary_strides);
    hk_lines lines;
    HK_TRY(hk_lines_init(&lines, terms, 1U << axis, output_strides, summary_strides));

    hk_form form = {.value = (uint8_t)info->dtype,
                    .output = (uint8_t)info->dtype,
                    .state_size = (uint16_t)hk_working_size(info->dtype),
                    .is_logarithm = is_logarithm};
    hk_geometry geometry = {0};
    const reduce_grid grid =
        hk_plan_softmax(terms, &lines, info->address, &form, &geometry.threads);
    geometry.blocks = hk_blocks_of(&grid);
    if (grid.parts > 1) HK_TRY(summarize(stream, terms, info->dtype, axis, &summaries));
    HK_TRY(hk_launch_on_lines(
        stream, &form, terms, &lines, geometry,
        HK_ARGS(HK_BY_VALUE(grid), hk_arg_elements(summaries), hk_arg_elements(output))));
done:
    hk_array_release(summaries);
    return status;
}

static hk_status softmax(hk_stream *stream, const hk_array *x, int32_t axis, bool is_logarithm,
                         hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *written = NULL;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    hk_terms terms;
    HK_TRY(hk_builtin_terms(stream, HK_JOIN_NONE, &x, &terms));
    HK_REQUIRE(!hk_is_complex(terms.dtype), HK_ERROR_TYPE, "softmax takes real numbers, not %s",
               hk_dtype_name(terms.dtype));
    HK_TRY(hk_normalize_axis(axis, (int32_t)hk_max(terms.shape.ndim, 1), &axis));
    HK_TRY(hk_terms_output_begin(stream, &terms, out, hk_inexact_dtype(terms.dtype), &terms.shape,
                                 &written));
    if (hk_array_get_info(x)->size) HK_TRY(launch(stream, &terms, axis, is_logarithm, written));
    HK_TRY(hk_output_finish(stream, out, written, result));
done:
    hk_array_release(written);
    return status;
}

hk_status hk_softmax(hk_stream *stream, const hk_array *x, int32_t axis, hk_array *out,
                     hk_array **result) {
    return softmax(stream, x, axis, false, out, result);
}

hk_status hk_log_softmax(hk_stream *stream, const hk_array *x, int32_t axis, hk_array *out,
                         hk_array **result) {
    return softmax(stream, x, axis, true, out, result);
}
