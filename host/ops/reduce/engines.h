/* The two engines, which run any rule over any terms. */
#ifndef HK_OPS_REDUCE_ENGINES_H
#define HK_OPS_REDUCE_ENGINES_H

#include "ops/reduce/terms.h"

typedef struct hk_rule {
    const char *name;  /* as hk_form's */
    hk_dtype value;    /* that terms are rounded to; HK_VOID leaves them as they are */
    hk_dtype output;   /* of the result */
    size_t state_size; /* 0 for a built-in rule */
    double parameter;
    const char *needs_elements; /* what messages call it, if it has no value for none */
    bool takes_positions;       /* within a line */
} hk_rule;

typedef struct hk_reduced_axes {
    const int32_t *axes;
    int32_t count;
    bool keepdims;
} hk_reduced_axes;

/* If `second` is given, it gets the rule's other result, of the dtype `value`. */
hk_status hk_run_reduction(hk_stream *stream, const hk_terms *terms, const hk_rule *rule,
                           hk_reduced_axes axes, hk_array *out, hk_array **result,
                           hk_array **second);

typedef enum hk_scan_kind {
    HK_SCAN_INCLUSIVE,
    HK_SCAN_EXCLUSIVE,
    HK_SCAN_WITH_INITIAL /* exclusive, and then the total */
} hk_scan_kind;

/* Terms of no dimensions count as one line of one. */
hk_status hk_run_scan(hk_stream *stream, const hk_terms *terms, const hk_rule *rule, int32_t axis,
                      hk_scan_kind kind, hk_array *out, hk_array **result);

/* What the kernels of either write, as hk_output_begin. */
hk_status hk_terms_output_begin(hk_stream *stream, const hk_terms *terms, hk_array *out,
                                hk_dtype dtype, const hk_shape *shape, hk_array **written);

/* NumPy's dtype for a sum or product of `dtype`, given `wanted` and `out`. */
hk_status hk_total_dtype(hk_dtype dtype, hk_dtype wanted, const hk_array *out, hk_dtype *total);

/* Bools and integers become float64. */
hk_dtype hk_inexact_dtype(hk_dtype dtype);

/* Of the type that kernels compute in. */
size_t hk_working_size(hk_dtype dtype);

#endif
