#include <hotkiln/elementwise.h>
#include <stdlib.h>
#include <string.h>

#include "array/view.h"
#include "base/alloc.h"
#include "base/options.h"
#include "ops/common/declarations.h"
#include "ops/common/output.h"
#include "sweep/sweep.h"

enum { OPERATION, PREAMBLE, TEXT_COUNT };

struct hk_elementwise {
    hk_refcount references;
    hk_declarations declarations;
    hk_arena strings;
    const char *name;
    hk_header texts[TEXT_COUNT];
    bool is_expression;
    bool has_index;
    bool has_count;
    hk_kernel_cache kernels;
};

void hk_elementwise_options_init_sized(hk_elementwise_options *options, size_t size) {
    const hk_elementwise_options defaults = {.struct_size = sizeof defaults};
    hk_options_write(options, size, &defaults, sizeof defaults);
}

static const char *keep(hk_elementwise *kernel, const char *text) {
    return hk_arena_string(&kernel->strings, text, strlen(text));
}

static hk_status read_operation(hk_elementwise *kernel, const char *operation) {
    hk_status status = HK_OK;
    const hk_declarations *declared = &kernel->declarations;
    const hk_declaration *first = &declared->items[declared->input_count];
    size_t output_count = hk_elementwise_output_count(kernel);
    HK_REQUIRE(output_count, HK_ERROR_VALUE, "declare at least one output, as in `T z`");
    kernel->is_expression =
        output_count == 1 && !first->is_raw && !hk_mentions(operation, first->name);
    for (size_t i = 0; !kernel->is_expression && i < output_count; i++)
        HK_REQUIRE(hk_mentions(operation, first[i].name), HK_ERROR_VALUE,
                   "the operation never sets the output `%s`", first[i].name);
    kernel->has_index = hk_mentions(operation, "i") && !hk_declares(declared, "i");
    kernel->has_count = hk_mentions(operation, "n") && !hk_declares(declared, "n");
done:
    return status;
}

hk_status hk_elementwise_create(const char *inputs, const char *outputs, const char *operation,
                                const hk_elementwise_options *options, hk_elementwise **kernel) {
    hk_status status = HK_OK;
    hk_elementwise *made = NULL;
    hk_elementwise_options chosen;
    hk_elementwise_options_init(&chosen);
    HK_REQUIRE_ARG(kernel);
    *kernel = NULL;
    HK_REQUIRE_ARG(inputs);
    HK_REQUIRE_ARG(outputs);
    HK_REQUIRE_ARG(operation);
    HK_TRY(hk_options_read(&chosen, options, "hk_elementwise_options"));
    made = malloc(sizeof *made);
    HK_REQUIRE_MEMORY(made);
    *made = (hk_elementwise){.references = 1, .kernels = HK_KERNEL_CACHE};
    made->name = keep(made, chosen.name ? chosen.name : "elementwise");
    made->texts[OPERATION] = (hk_header){"operation", keep(made, operation)};
    made->texts[PREAMBLE] =
        (hk_header){"preamble", keep(made, chosen.preamble ? chosen.preamble : "")};
    HK_REQUIRE_MEMORY(made->name && made->texts[OPERATION].text && made->texts[PREAMBLE].text);
    HK_TRY(hk_check_identifier(made->name, "the kernel's name"));
    HK_TRY(hk_declarations_parse(inputs, outputs, &made->declarations));
    HK_TRY(read_operation(made, operation));
    *kernel = hk_elementwise_retain(made);
done:
    hk_elementwise_release(made);
    return status;
}

hk_elementwise *hk_elementwise_retain(hk_elementwise *kernel) {
    if (kernel) hk_refcount_retain(&kernel->references);
    return kernel;
}

void hk_elementwise_release(hk_elementwise *kernel) {
    if (!kernel || !hk_refcount_release(&kernel->references)) return;
    hk_kernel_cache_free(&kernel->kernels);
    hk_arena_free(&kernel->strings);
    free(kernel);
}

size_t hk_elementwise_output_count(const hk_elementwise *kernel) {
    return kernel ? kernel->declarations.count - kernel->declarations.input_count : 0;
}

/* All that one call's source depends on, beside the kernel and the sweep. */
typedef struct call_types {
    uint8_t dtypes[HK_MAX_OPERANDS];
    bool is_scalar[HK_MAX_OPERANDS];
} call_types;

typedef struct typed_kernel {
    const hk_elementwise *kernel;
    const hk_dtype *dtypes;
    call_types key;
} typed_kernel;

static void write_variable(const typed_kernel *typed, size_t i, size_t *scalars, hk_text *text) {
    const hk_declaration *declared = &typed->kernel->declarations.items[i];
    const char *constness = i < typed->kernel->declarations.input_count ? "const " : "";
    const char *type = hk_device_type_name(typed->dtypes[i]);
    if (declared->is_raw) {
        hk_text_appendf(text, "    %s%s *const %s = (%s%s *)hk_%zu;\n", constness, type,
                        declared->name, constness, type, i);
        return;
    }
    bool is_scalar = typed->key.is_scalar[i];
    hk_text_appendf(text, "    %s%s %s = hk::convert<%s>(%s%zu);\n", constness,
                    hk_device_type_name(hk_working_dtype(typed->dtypes[i])), declared->name, type,
                    is_scalar ? "hk_given.s" : "hk_", is_scalar ? (*scalars)++ : i);
}

static void write_signature(const typed_kernel *typed, hk_text *text) {
    const hk_declarations *declared = &typed->kernel->declarations;
    hk_text_append(text, "template <class hk_first");
    for (size_t i = 0; i < declared->count; i++)
        if (!typed->key.is_scalar[i]) hk_text_appendf(text, ", class hk_type%zu", i);
    hk_text_append(text, ">\n__device__ __forceinline__ void hk_apply(const hk_first &hk_given");
    for (size_t i = 0; i < declared->count; i++)
        if (!typed->key.is_scalar[i]) hk_text_appendf(text, ", hk_type%zu &hk_%zu", i, i);
    hk_text_append(text, typed->kernel->has_index ? ", const hk::i64 i) {\n" : ", hk::i64) {\n");
}

static void write_body(const void *context, hk_text *text) {
    const typed_kernel *typed = context;
    const hk_elementwise *kernel = typed->kernel;
    const hk_declarations *declared = &kernel->declarations;
    size_t scalars = 0;
    hk_text_append(text, "#include \"array/convert.cuh\"\n#include \"lib/complex_math.cuh\"\n");
    hk_declarations_write_letters(declared, typed->dtypes, text);
    hk_text_append(text, "#include \"preamble\"\n");
    write_signature(typed, text);
    for (size_t i = 0; i < declared->count; i++) write_variable(typed, i, &scalars, text);
    if (kernel->has_count) hk_text_appendf(text, "    const hk::i64 n = hk_given.s%zu;\n", scalars);
    /* In a lambda, a `return` still lets the outputs be stored. */
    hk_text_append(text, "    [&] {\n");
    if (kernel->is_expression)
        hk_text_appendf(text,
                        "    const auto hk_value =\n#include \"operation\"\n    ;\n"
                        "    %s = hk::convert<%s>(hk_value);\n",
                        declared->items[declared->input_count].name,
                        hk_device_type_name(typed->dtypes[declared->input_count]));
    else
        hk_text_append(text, "#include \"operation\"\n    ;\n");
    hk_text_append(text, "    }();\n");
    for (size_t i = declared->input_count; i < declared->count; i++)
        if (!declared->items[i].is_raw)
            hk_text_appendf(text, "    hk_%zu = hk::convert<hk_type%zu>(hk::convert<%s>(%s));\n", i,
                            i, hk_device_type_name(typed->dtypes[i]), declared->items[i].name);
    hk_text_append(text, "}\n");
}

static hk_status check_raw(const hk_declaration *declared, const hk_array *array, hk_dtype dtype) {
    const hk_array_info *info = hk_array_get_info(array);
    if (info && info->contiguous && info->dtype == dtype) return HK_OK;
    return hk_fail(info && info->dtype == dtype ? HK_ERROR_VALUE : HK_ERROR_TYPE,
                   "`%s` is raw, so it must be given a contiguous array of %s", declared->name,
                   hk_dtype_name(dtype));
}

static hk_status add_inputs(typed_kernel *typed, const hk_operand *inputs, hk_sweep *sweep) {
    hk_status status = HK_OK;
    const hk_declarations *declared = &typed->kernel->declarations;
    for (size_t i = 0; i < declared->input_count; i++) {
        const hk_array *array = hk_is_scalar(&inputs[i]) ? NULL : inputs[i].array;
        const hk_array_info *info = hk_array_get_info(array);
        bool is_raw = declared->items[i].is_raw;
        typed->key.is_scalar[i] = !array;
        if (is_raw)
            HK_TRY(check_raw(&declared->items[i], array, typed->dtypes[i]));
        else if (array)
            HK_TRY(hk_broadcast_with(&sweep->shape, info->ndim, info->shape));
        else
            HK_TRY(hk_scalars_add(&sweep->scalars, &inputs[i], typed->dtypes[i]));
        if (array) hk_sweep_add(sweep, is_raw ? HK_SWEEP_RAW_INPUT : HK_SWEEP_INPUT, info);
    }
done:
    return status;
}

static hk_status settle_shape(const hk_elementwise *kernel, int64_t size, hk_array *const *outs,
                              hk_sweep *sweep) {
    hk_status status = HK_OK;
    const hk_declarations *declared = &kernel->declarations;
    hk_shape *shape = &sweep->shape;
    bool has_raw = false;
    bool has_shape = false;
    for (int32_t i = 0; i < sweep->count; i++)
        has_shape |= sweep->operands[i].role == HK_SWEEP_INPUT;
    for (size_t i = 0; i < declared->count; i++) {
        has_raw |= declared->items[i].is_raw;
        if (!outs || i < declared->input_count || declared->items[i].is_raw) continue;
        has_shape |= outs[i - declared->input_count] != NULL;
        HK_TRY(hk_broadcast_with_out(shape, outs[i - declared->input_count]));
    }
    HK_REQUIRE(size >= -1, HK_ERROR_VALUE, "size must not be negative");
    HK_REQUIRE(size >= 0 || has_shape || !has_raw, HK_ERROR_VALUE,
               "raw arrays give the kernel no shape: pass size");
    HK_REQUIRE(size < 0 || !shape->ndim, HK_ERROR_VALUE,
               "the operands have the shape %s, so leave size out",
               hk_format_shape(shape->ndim, shape->extents).text);
    if (size >= 0) *shape = (hk_shape){1, {size}};
done:
    return status;
}

static hk_status add_outputs(hk_stream *stream, const typed_kernel *typed, hk_array *const *outs,
                             hk_sweep *sweep, hk_array **written) {
    hk_status status = HK_OK;
    const hk_declarations *declared = &typed->kernel->declarations;
    for (size_t i = declared->input_count, place = 0; i < declared->count; i++, place++) {
        hk_array *out = outs ? outs[place] : NULL;
        bool is_raw = declared->items[i].is_raw;
        if (is_raw) {
            HK_TRY(check_raw(&declared->items[i], out, typed->dtypes[i]));
            HK_TRY(hk_require_writable(stream, out, "out"));
            written[place] = hk_array_retain(out);
        } else {
            HK_TRY(
                hk_strided_output(stream, out, typed->dtypes[i], &sweep->shape, &written[place]));
        }
        hk_sweep_add(sweep,
                     is_raw ? HK_SWEEP_RAW_OUTPUT
                     : out  ? HK_SWEEP_UPDATED
                            : HK_SWEEP_OUTPUT,
                     hk_array_get_info(written[place]));
    }
done:
    return status;
}

static hk_status add_index_and_count(const hk_elementwise *kernel, hk_sweep *sweep) {
    hk_view view;
    hk_status status = hk_view_init(&view, HK_UINT8, sweep->shape.ndim, sweep->shape.extents, NULL);
    if (status != HK_OK) return status;
    hk_sweep_add(sweep, HK_SWEEP_INDEX, NULL);
    const hk_operand count = hk_operand_int(view.size);
    return kernel->has_count ? hk_scalars_add(&sweep->scalars, &count, HK_INT64) : HK_OK;
}

hk_status hk_elementwise_apply(hk_stream *stream, hk_elementwise *kernel, const hk_operand *inputs,
                               size_t input_count, int64_t size, hk_array *const *outs,
                               hk_array **results) {
    hk_status status = HK_OK;
    hk_array *written[HK_MAX_OPERANDS] = {0};
    hk_dtype dtypes[HK_MAX_OPERANDS];
    typed_kernel typed = {.kernel = kernel, .dtypes = dtypes};
    hk_sweep sweep;
    hk_sweep_init(&sweep);
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(kernel);
    HK_REQUIRE_ARG(results);
    HK_TRY(
        hk_declarations_resolve(&kernel->declarations, stream, inputs, input_count, outs, dtypes));
    for (size_t i = 0; i < kernel->declarations.count; i++) typed.key.dtypes[i] = dtypes[i];
    HK_TRY(add_inputs(&typed, inputs, &sweep));
    HK_TRY(settle_shape(kernel, size, outs, &sweep));
    HK_TRY(add_outputs(stream, &typed, outs, &sweep, written));
    HK_TRY(add_index_and_count(kernel, &sweep));
    const hk_sweep_body body = {.source = {.kernel = kernel->name,
                                           .write = write_body,
                                           .context = &typed,
                                           .texts = kernel->texts,
                                           .text_count = TEXT_COUNT},
                                .cache = &kernel->kernels,
                                .key = &typed.key,
                                .key_size = sizeof typed.key};
    HK_TRY(hk_sweep_run(stream, &sweep, &body));
done:
    hk_hand_over(status, written, hk_elementwise_output_count(kernel), results);
    return status;
}
