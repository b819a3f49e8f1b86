/* The table of reductions, and the variance. */
#include <math.h>

#include <hotkiln/promotion.h>

#include "array/kinds.h"
#include "ops/reduce/engines.h"

/* Which dtypes a reduction computes in and gives. */
typedef enum typing { TOTAL, AVERAGE, OWN, POSITION, TRUTH, COUNT, REAL } typing;

static const struct reduction {
    const char *name;
    const char *rule;
    typing typing;
    hk_reduce_op if_exact; /* the same reduction of bools and integers */
    hk_reduce_op if_bool;
} REDUCTIONS[] = {
#define ROW(op, name, rule, typing, if_exact, if_bool)                                             \
    [HK_REDUCE_##op] = {name, rule, typing, HK_REDUCE_##if_exact, HK_REDUCE_##if_bool}
    ROW(SUM, "sum", "Sum", TOTAL, SUM, ANY),
    ROW(PROD, "prod", "Product", TOTAL, PROD, ALL),
    ROW(MEAN, "mean", "Mean", AVERAGE, MEAN, ANY),
    ROW(MIN, "min", "Min", OWN, MIN, ALL),
    ROW(MAX, "max", "Max", OWN, MAX, ANY),
    ROW(ARGMIN, "argmin", "ArgMin", POSITION, ARGMIN, ARGMIN),
    ROW(ARGMAX, "argmax", "ArgMax", POSITION, ARGMAX, ARGMAX),
    ROW(ALL, "all", "Min", TRUTH, ALL, ALL),
    ROW(ANY, "any", "Max", TRUTH, ANY, ANY),
    ROW(COUNT_NONZERO, "count_nonzero", "CountNonzero", COUNT, COUNT_NONZERO, COUNT_NONZERO),
    ROW(LOGSUMEXP, "logsumexp", "LogSumExp", REAL, LOGSUMEXP, LOGSUMEXP),
    ROW(NANSUM, "nansum", "NanSum", TOTAL, SUM, ANY),
    ROW(NANMEAN, "nanmean", "NanMean", AVERAGE, MEAN, ANY),
    ROW(NANMIN, "nanmin", "NanMin", OWN, MIN, ALL),
    ROW(NANMAX, "nanmax", "NanMax", OWN, MAX, ANY),
#undef ROW
};

static hk_status choose_rule(hk_reduce_op op, hk_dtype dtype, hk_dtype wanted, const hk_array *out,
                             hk_rule *rule) {
    hk_status status = HK_OK;
    HK_REQUIRE((size_t)op < HK_COUNT(REDUCTIONS), HK_ERROR_VALUE, "%d is no hk_reduce_op", op);
    const struct reduction *row = &REDUCTIONS[op];
    typing kind = row->typing;
    HK_REQUIRE(wanted == HK_VOID || kind == TOTAL || kind == AVERAGE, HK_ERROR_TYPE,
               "%s takes no dtype", row->name);
    HK_REQUIRE(kind != REAL || !hk_is_complex(dtype), HK_ERROR_TYPE,
               "%s takes real numbers, not %s", row->name, hk_dtype_name(dtype));

    hk_dtype value = kind == AVERAGE || kind == REAL  ? hk_inexact_dtype(dtype)
                     : kind == TRUTH || kind == COUNT ? HK_BOOL
                                                      : dtype;
    if (kind == TOTAL || kind == AVERAGE) HK_TRY(hk_total_dtype(value, wanted, out, &value));
    HK_REQUIRE(row->if_exact == op || hk_is_inexact(value) || !hk_is_inexact(dtype), HK_ERROR_TYPE,
               "%s in %s would lose the NaNs: give a floating dtype", row->name,
               hk_dtype_name(value));
    hk_reduce_op same = value == HK_BOOL ? row->if_bool : hk_is_inexact(value) ? op : row->if_exact;
    *rule = (hk_rule){.name = REDUCTIONS[same].rule,
                      .value = value,
                      .output = kind == POSITION || kind == COUNT ? HK_INT64 : value,
                      .needs_elements = kind == OWN || kind == POSITION ? row->name : NULL,
                      .takes_positions = kind == POSITION};
done:
    return status;
}

hk_status hk_reduce_terms(hk_stream *stream, const hk_terms *terms,
                          const hk_reduce_request *request, hk_array *out, hk_array **result) {
    hk_rule rule;
    *result = NULL;
    hk_status status = choose_rule(request->op, terms->dtype, request->dtype, out, &rule);
    if (status != HK_OK) return status;
    const hk_reduced_axes axes = {request->axes, request->axis_count, request->keepdims};
    return hk_run_reduction(stream, terms, &rule, axes, out, result, NULL);
}

hk_status hk_reduce(hk_stream *stream, hk_reduce_op op, const hk_array *x, const int32_t *axes,
                    int32_t axis_count, bool keepdims, hk_dtype dtype, hk_array *out,
                    hk_array **result) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    hk_terms terms;
    HK_TRY(hk_builtin_terms(stream, HK_JOIN_NONE, &x, &terms));
    const hk_reduce_request request = {op, axes, axis_count, keepdims, dtype};
    HK_TRY(hk_reduce_terms(stream, &terms, &request, out, result));
done:
    return status;
}

hk_status hk_reduce_with_indices(hk_stream *stream, hk_reduce_op op, const hk_array *x,
                                 const int32_t *axes, int32_t axis_count, bool keepdims,
                                 hk_array **values, hk_array **indices) {
    hk_status status = HK_OK;
    if (values) *values = NULL;
    if (indices) *indices = NULL;
    HK_REQUIRE_ARG(values);
    HK_REQUIRE_ARG(indices);
    HK_REQUIRE(op == HK_REDUCE_MIN || op == HK_REDUCE_MAX, HK_ERROR_VALUE,
               "only HK_REDUCE_MIN and HK_REDUCE_MAX have indices");
    hk_terms terms;
    hk_rule rule;
    HK_TRY(hk_builtin_terms(stream, HK_JOIN_NONE, &x, &terms));
    HK_TRY(choose_rule(op == HK_REDUCE_MIN ? HK_REDUCE_ARGMIN : HK_REDUCE_ARGMAX, terms.dtype,
                       HK_VOID, NULL, &rule));
    HK_TRY(hk_run_reduction(stream, &terms, &rule, (hk_reduced_axes){axes, axis_count, keepdims},
                            NULL, indices, values));
done:
    return status;
}

static hk_status spread(hk_stream *stream, const char *name, const hk_array *x,
                        hk_reduced_axes axes, double correction, hk_dtype dtype, hk_array *out,
                        hk_array **result) {
    hk_status status = HK_OK;
    HK_REQUIRE(result, HK_ERROR_VALUE, "`result` is NULL");
    *result = NULL;
    hk_terms terms;
    HK_TRY(hk_builtin_terms(stream, HK_JOIN_NONE, &x, &terms));
    HK_REQUIRE(!isnan(correction), HK_ERROR_VALUE, "the correction is NaN");
    hk_rule rule = {.name = name, .parameter = correction};
    HK_TRY(hk_total_dtype(hk_inexact_dtype(terms.dtype), dtype, out, &rule.value));
    HK_REQUIRE(hk_is_inexact(rule.value) &&
                   hk_can_cast(terms.dtype, rule.value, HK_CASTING_SAME_KIND),
               HK_ERROR_TYPE, "the variance of %s cannot be computed in %s: give a %s dtype",
               hk_dtype_name(terms.dtype), hk_dtype_name(rule.value),
               hk_is_complex(terms.dtype) ? "complex" : "floating");
    rule.output = dtype == HK_VOID ? hk_real_dtype(rule.value) : dtype;
    HK_TRY(hk_run_reduction(stream, &terms, &rule, axes, out, result, NULL));
done:
    return status;
}

hk_status hk_var(hk_stream *stream, const hk_array *x, const int32_t *axes, int32_t axis_count,
                 bool keepdims, double correction, hk_dtype dtype, hk_array *out,
                 hk_array **result) {
    return spread(stream, "Variance", x, (hk_reduced_axes){axes, axis_count, keepdims}, correction,
                  dtype, out, result);
}

hk_status hk_std(hk_stream *stream, const hk_array *x, const int32_t *axes, int32_t axis_count,
                 bool keepdims, double correction, hk_dtype dtype, hk_array *out,
                 hk_array **result) {
    return spread(stream, "Deviation", x, (hk_reduced_axes){axes, axis_count, keepdims}, correction,
                  dtype, out, result);
}
