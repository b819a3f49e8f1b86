/* Norms, distances and dot products. */
#include <inttypes.h>
#include <math.h>

#include <hotkiln/views.h>

#include "array/kinds.h"
#include "ops/common/declarations.h"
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
