#include <hotkiln/cumulative.h>

#include "ops/reduce/engines.h"

static const char *rule_for(hk_reduce_op op, hk_dtype dtype, bool include_initial) {
    if (op == HK_REDUCE_MIN || (op == HK_REDUCE_PROD && dtype == HK_BOOL)) return "Min";
    if (op == HK_REDUCE_MAX || dtype == HK_BOOL) return "Max";
    if (op == HK_REDUCE_PROD) return "Product";
    return include_initial ? "Sum" : "RunningSum";
}

hk_status hk_cumulative(hk_stream *stream, hk_reduce_op op, const hk_array *x, int32_t axis,
                        bool include_initial, hk_dtype dtype, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    hk_terms terms;
    HK_TRY(hk_builtin_terms(stream, HK_JOIN_NONE, &x, &terms));
    hk_dtype value = terms.dtype;
    if (op == HK_REDUCE_SUM || op == HK_REDUCE_PROD) {
        HK_TRY(hk_total_dtype(terms.dtype, dtype, out, &value));
    } else {
        HK_REQUIRE(op == HK_REDUCE_MIN || op == HK_REDUCE_MAX, HK_ERROR_VALUE,
                   "only sums, products, minima and maxima are cumulative");
        HK_REQUIRE(!include_initial && dtype == HK_VOID, HK_ERROR_VALUE,
                   "a cumulative minimum or maximum has no initial value and takes no dtype");
    }
    const hk_rule rule = {
        .name = rule_for(op, value, include_initial), .value = value, .output = value};
    HK_TRY(hk_run_scan(stream, &terms, &rule, axis,
                       include_initial ? HK_SCAN_WITH_INITIAL : HK_SCAN_INCLUSIVE, out, result));
done:
    return status;
}
