/* Norms, distances and dot products. */
#include <inttypes.h>
#include <math.h>

#include <hotkiln/pointwise.h>
#include <hotkiln/views.h>

#include "array/kinds.h"
#include "ops/common/declarations.h"
#include "ops/common/output.h"
#include "ops/reduce/engines.h"

static const char *norm_rule(double ord) {
    if (isinf(ord)) return ord > 0 ? "NormMax" : "NormMin";
    return ord == 0 ? "CountNonzero" : ord == 1 ? "Norm1" : ord == 2 ? "Norm2" : "NormP";
}

static hk_status norm_of(hk_stream *stream, hk_join join, const hk_array *const *inputs,
                         hk_reduced_axes axes, double ord, hk_array **result) {
    hk_status status = HK_OK;
    HK_REQUIRE(result, HK_ERROR_VALUE, "`result` is NULL");
    *result = NULL;
    hk_terms terms;
    HK_TRY(hk_builtin_terms(stream, join, inputs, &terms));
    HK_REQUIRE(!isnan(ord), HK_ERROR_VALUE, "the order of a norm is NaN");
    hk_dtype value = hk_inexact_dtype(terms.dtype);
    const hk_rule rule = {.name = norm_rule(ord),
                          .value = value,
                          .output = hk_real_dtype(value),
                          .parameter = ord,
                          .needs_elements = ord == -INFINITY ? "the norm of order -inf" : NULL};
    HK_TRY(hk_run_reduction(stream, &terms, &rule, axes, NULL, result, NULL));
done:
    return status;
}

hk_status hk_vector_norm(hk_stream *stream, const hk_array *x, const int32_t *axes,
                         int32_t axis_count, bool keepdims, double ord, hk_array **result) {
    return norm_of(stream, HK_JOIN_NONE, &x, (hk_reduced_axes){axes, axis_count, keepdims}, ord,
                   result);
}

hk_status hk_dist(hk_stream *stream, const hk_array *x, const hk_array *y, const int32_t *axes,
                  int32_t axis_count, bool keepdims, double ord, hk_array **result) {
    return norm_of(stream, HK_JOIN_DIFFERENCE, (const hk_array *[]){x, y},
                   (hk_reduced_axes){axes, axis_count, keepdims}, ord, result);
}

/* For each index of `axis`, the factor of at most 1 that brings its norm within `max_norm`. */
static hk_status find_factors(hk_stream *stream, const hk_terms *terms, double ord, int32_t axis,
                              double max_norm, hk_array **factors) {
    hk_status status = HK_OK;
    hk_array *norms = NULL;
    hk_array *ratios = NULL;
    int32_t others[HK_MAX_DIMS];
    for (int32_t i = 0; i < terms->shape.ndim - 1; i++) others[i] = i + (i >= axis);
    hk_dtype value = hk_inexact_dtype(terms->dtype);
    const hk_rule rule = {.name = norm_rule(ord),
                          .value = value,
                          .output = hk_working_dtype(hk_real_dtype(value)),
                          .parameter = ord};
    HK_TRY(hk_run_reduction(stream, terms, &rule,
                            (hk_reduced_axes){others, terms->shape.ndim - 1, true}, NULL, &norms,
                            NULL));
    const hk_operand divided[] = {hk_operand_real(max_norm), hk_operand_array(norms)};
    HK_TRY(hk_pointwise(stream, hk_operator_named("divide"), divided, 2, NULL, &ratios));
    const hk_operand capped[] = {hk_operand_array(ratios), hk_operand_real(1)};
    HK_TRY(hk_pointwise(stream, hk_operator_named("fmin"), capped, 2, NULL, factors));
done:
    hk_array_release(norms);
    hk_array_release(ratios);
    return status;
}

hk_status hk_renorm(hk_stream *stream, const hk_array *x, double ord, int32_t axis, double max_norm,
                    hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *factors = NULL;
    hk_array *made = NULL;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    hk_terms terms;
    HK_TRY(hk_builtin_terms(stream, HK_JOIN_NONE, &x, &terms));
    HK_TRY(hk_normalize_axis(axis, terms.shape.ndim, &axis));
    HK_REQUIRE(ord > 0, HK_ERROR_VALUE, "renorm needs an order above 0, not %g", ord);
    HK_REQUIRE(max_norm >= 0, HK_ERROR_VALUE, "max_norm must be 0 or more, not %g", max_norm);
    hk_dtype dtype = hk_inexact_dtype(terms.dtype);
    HK_TRY(out ? hk_check_out(stream, out, dtype, &terms.shape)
               : hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, terms.shape.ndim,
                                terms.shape.extents, &made));
    HK_TRY(find_factors(stream, &terms, ord, axis, max_norm, &factors));
    const hk_operand scaled[] = {hk_operand_array(x), hk_operand_array(factors)};
    HK_TRY(
        hk_pointwise(stream, hk_operator_named("multiply"), scaled, 2, out ? out : made, result));
done:
    hk_array_release(factors);
    hk_array_release(made);
    return status;
}

hk_status hk_vecdot(hk_stream *stream, const hk_array *x, const hk_array *y, int32_t axis,
                    bool conjugate, hk_array *out, hk_array **result) {
    static const int32_t last = -1;
    hk_status status = HK_OK;
    hk_array *moved[2] = {NULL, NULL};
    int64_t lengths[2] = {0, 0};
    HK_REQUIRE_ARG(result);
    *result = NULL;
    for (int i = 0; i < 2; i++) {
        const hk_array *operand = i ? y : x;
        HK_TRY(hk_require_numbers(stream, operand, i ? "y" : "x"));
        HK_REQUIRE(hk_array_get_info(operand)->ndim, HK_ERROR_VALUE,
                   "vecdot needs arrays of one dimension or more");
        HK_TRY(hk_moveaxis(operand, &axis, &last, 1, &moved[i]));
        const hk_array_info *info = hk_array_get_info(moved[i]);
        lengths[i] = info->shape[info->ndim - 1];
    }
    HK_REQUIRE(lengths[0] == lengths[1], HK_ERROR_VALUE,
               "the vectors must have one length, not %" PRId64 " and %" PRId64, lengths[0],
               lengths[1]);

    bool conjugates = conjugate && hk_is_complex(hk_array_get_info(x)->dtype);
    const hk_array *inputs[] = {moved[0], moved[1]};
    hk_terms terms;
    HK_TRY(hk_builtin_terms(stream, conjugates ? HK_JOIN_CONJUGATE_PRODUCT : HK_JOIN_PRODUCT,
                            inputs, &terms));
    /* Products of 16-bit floats are not rounded to 16 bits. */
    const hk_rule rule = {.name = terms.dtype == HK_BOOL ? "Max" : "Sum",
                          .value = hk_working_dtype(terms.dtype),
                          .output = terms.dtype};
    HK_TRY(hk_run_reduction(stream, &terms, &rule, (hk_reduced_axes){&last, 1, false}, out, result,
                            NULL));
done:
    hk_array_release(moved[0]);
    hk_array_release(moved[1]);
    return status;
}
