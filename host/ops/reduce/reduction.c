/* The public handles of users' reductions and scans. */
#include <stdlib.h>

#include "base/options.h"
#include "ops/reduce/custom.h"

struct hk_reduction {
    hk_custom custom;
};

struct hk_scan {
    hk_custom custom;
    bool is_exclusive;
};

void hk_reduction_options_init_sized(hk_reduction_options *options, size_t size) {
    const hk_reduction_options defaults = {0};
    hk_options_write(options, size, &defaults, sizeof defaults);
}

hk_status hk_reduction_create(const char *inputs, const char *output, const char *map,
                              const char *combine, const char *identity,
                              const hk_reduction_options *options, hk_reduction **kernel) {
    hk_status status = HK_OK;
    hk_reduction *made = NULL;
    hk_reduction_options read;
    hk_reduction_options_init(&read);
    HK_REQUIRE_ARG(kernel);
    *kernel = NULL;
    HK_TRY(hk_options_read(&read, options, "hk_reduction_options"));
    made = calloc(1, sizeof *made);
    HK_REQUIRE_MEMORY(made);
    HK_TRY(hk_custom_init(&made->custom, inputs, output, map, combine, identity, &read));
    *kernel = hk_reduction_retain(made);
done:
    hk_reduction_release(made);
    return status;
}

hk_reduction *hk_reduction_retain(hk_reduction *kernel) {
    if (kernel) hk_refcount_retain(&kernel->custom.references);
    return kernel;
}

void hk_reduction_release(hk_reduction *kernel) {
    if (!kernel || !hk_refcount_release(&kernel->custom.references)) return;
    hk_custom_free(&kernel->custom);
    free(kernel);
}

hk_status hk_reduction_apply(hk_stream *stream, hk_reduction *kernel, const hk_operand *inputs,
                             size_t input_count, int64_t size, const int32_t *axes,
                             int32_t axis_count, bool keepdims, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_REQUIRE_ARG(kernel);
    hk_custom_call call;
    HK_TRY(hk_custom_bind(&kernel->custom, stream, inputs, input_count, size, out, &call));
    HK_TRY(hk_run_reduction(stream, &call.terms, &call.rule,
                            (hk_reduced_axes){axes, axis_count, keepdims}, out, result, NULL));
done:
    return status;
}

void hk_scan_options_init_sized(hk_scan_options *options, size_t size) {
    const hk_scan_options defaults = {0};
    hk_options_write(options, size, &defaults, sizeof defaults);
}

hk_status hk_scan_create(const char *inputs, const char *output, const char *map,
                         const char *combine, const char *identity, const hk_scan_options *options,
                         hk_scan **kernel) {
    hk_status status = HK_OK;
    hk_scan *made = NULL;
    hk_scan_options read;
    hk_scan_options_init(&read);
    HK_REQUIRE_ARG(kernel);
    *kernel = NULL;
    HK_TRY(hk_options_read(&read, options, "hk_scan_options"));
    HK_REQUIRE(identity || !read.exclusive, HK_ERROR_VALUE,
               "an exclusive scan starts with the identity: give one");
    made = calloc(1, sizeof *made);
    HK_REQUIRE_MEMORY(made);
    made->is_exclusive = read.exclusive;
    const hk_reduction_options shared = {
        .name = read.name, .preamble = read.preamble, .state = read.state, .finish = read.finish};
    HK_TRY(hk_custom_init(&made->custom, inputs, output, map, combine, identity, &shared));
    *kernel = hk_scan_retain(made);
done:
    hk_scan_release(made);
    return status;
}

hk_scan *hk_scan_retain(hk_scan *kernel) {
    if (kernel) hk_refcount_retain(&kernel->custom.references);
    return kernel;
}

void hk_scan_release(hk_scan *kernel) {
    if (!kernel || !hk_refcount_release(&kernel->custom.references)) return;
    hk_custom_free(&kernel->custom);
    free(kernel);
}

hk_status hk_scan_apply(hk_stream *stream, hk_scan *kernel, const hk_operand *inputs,
                        size_t input_count, int64_t size, int32_t axis, hk_array *out,
                        hk_array **result) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_REQUIRE_ARG(kernel);
    hk_custom_call call;
    HK_TRY(hk_custom_bind(&kernel->custom, stream, inputs, input_count, size, out, &call));
    HK_TRY(hk_run_scan(stream, &call.terms, &call.rule, axis,
                       kernel->is_exclusive ? HK_SCAN_EXCLUSIVE : HK_SCAN_INCLUSIVE, out, result));
done:
    return status;
}
