#include "ops/reduce/custom.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Parses `inputs` and `rest`, where `rest` may be a type with no name. */
static hk_status parse(const char *inputs, const char *rest, hk_declarations *parsed) {
    char *named = hk_format("%s result_", rest);
    if (!named) return hk_fail_host_memory();
    bool is_bare = !strchr(rest, ',') && hk_declarations_parse(inputs, named, parsed) == HK_OK;
    free(named);
    return is_bare ? HK_OK : hk_declarations_parse(inputs, rest, parsed);
}

/* The first declaration of a generic type, or else their count. */
static size_t find_letter(const hk_declarations *declared, char letter) {
    size_t i = 0;
    while (i < declared->count && declared->items[i].letter != letter) i++;
    return i;
}

static hk_status declare(hk_custom *custom, const char *inputs, const char *output,
                         const char *state) {
    hk_status status = HK_OK;
    const hk_declarations *declared = &custom->declared;
    HK_TRY(parse(inputs, output, &custom->declared));
    HK_REQUIRE(declared->count == declared->input_count + 1 &&
                   !declared->items[declared->input_count].is_raw,
               HK_ERROR_VALUE, "a reduction or scan has one output, which is not raw");
    if (state) HK_TRY(parse("", state, &custom->fields));
    for (size_t i = 0; i < custom->fields.count; i++) {
        const hk_declaration *field = &custom->fields.items[i];
        HK_REQUIRE(!field->is_raw, HK_ERROR_VALUE, "the state cannot be raw");
        HK_REQUIRE(!field->letter || find_letter(declared, field->letter) < declared->count,
                   HK_ERROR_VALUE, "the state has the type %c, which no input or output has",
                   field->letter);
    }
done:
    return status;
}

hk_status hk_custom_init(hk_custom *custom, const char *inputs, const char *output, const char *map,
                         const char *combine, const char *identity,
                         const hk_reduction_options *options) {
    hk_status status = HK_OK;
    hk_refcount_init(&custom->references);
    custom->cache = (hk_kernel_cache)HK_KERNEL_CACHE;
    HK_REQUIRE(inputs && output && map && combine, HK_ERROR_VALUE,
               "the inputs, the output, map and combine must not be NULL");
    HK_TRY(declare(custom, inputs, output, options->state));
    HK_REQUIRE(options->finish || custom->fields.count < 2, HK_ERROR_VALUE,
               "a state of several fields needs `finish`, to make the result of it");
    if (options->name) {
        HK_TRY(hk_check_identifier(options->name, "the kernel's name"));
        custom->name = hk_arena_string(&custom->strings, options->name, strlen(options->name));
        HK_REQUIRE_MEMORY(custom->name);
    }
    custom->has_identity = identity != NULL;
    const hk_header texts[HK_TEXTS] = {
        [HK_TEXT_PREAMBLE] = {"preamble", options->preamble ? options->preamble : ""},
        [HK_TEXT_MAP] = {"map", map},
        [HK_TEXT_COMBINE] = {"combine", combine},
        [HK_TEXT_IDENTITY] = {"identity", identity ? identity : ""},
        [HK_TEXT_FINISH] = {"finish", options->finish ? options->finish : "a"}};
    for (size_t i = 0; i < HK_TEXTS; i++) {
        const char *copy = hk_arena_string(&custom->strings, texts[i].text, strlen(texts[i].text));
        HK_REQUIRE_MEMORY(copy);
        custom->texts[i] = (hk_header){texts[i].name, copy};
    }
done:
    return status;
}

void hk_custom_free(hk_custom *custom) {
    hk_kernel_cache_free(&custom->cache);
    hk_arena_free(&custom->strings);
}

hk_dtype hk_custom_field_dtype(const hk_custom_call *call, size_t field) {
    const hk_declarations *declared = &call->custom->declared;
    const hk_declaration *own = &call->custom->fields.items[field];
    if (!call->custom->fields.count)
        return hk_working_dtype(call->key.dtypes[declared->input_count]);
    return hk_working_dtype(own->letter ? call->key.dtypes[find_letter(declared, own->letter)]
                                        : own->dtype);
}

/* As the compiler lays it out. Without an identity, a flag follows it. */
static hk_status measure_state(const hk_custom_call *call, size_t *state_size) {
    int64_t size = 0;
    int64_t alignment = 1;
    for (size_t i = 0; i < call->custom->fields.count || !i; i++) {
        int64_t own = (int64_t)hk_dtype_size(hk_custom_field_dtype(call, i));
        size = hk_round_up(size, own) + own;
        alignment = hk_max(alignment, own);
    }
    size = hk_round_up(size, alignment);
    *state_size = (size_t)hk_max(size + (call->custom->has_identity ? 0 : alignment), 4);
    if (size <= HK_MAX_STATE_BYTES) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "the state has %" PRId64 " bytes, and may have %d", size,
                   HK_MAX_STATE_BYTES);
}

static hk_status bind_input(hk_custom_call *call, size_t index, const hk_operand *input) {
    hk_status status = HK_OK;
    hk_terms *terms = &call->terms;
    const hk_declaration *declared = &call->custom->declared.items[index];
    hk_dtype dtype = call->key.dtypes[index];
    const hk_array_info *info = hk_is_scalar(input) ? NULL : hk_array_get_info(input->array);
    if (declared->is_raw) {
        HK_REQUIRE(info && info->dtype == dtype, HK_ERROR_TYPE,
                   "`%s` is raw, so it must be an array of %s", declared->name,
                   hk_dtype_name(dtype));
        HK_REQUIRE(info->contiguous, HK_ERROR_VALUE,
                   "`%s` is raw, so it must be contiguous: pass a copy", declared->name);
        call->whole_arrays[terms->whole_count++] = input->array;
    } else if (info) {
        HK_TRY(hk_broadcast_with(&terms->shape, info->ndim, info->shape));
        call->arrays[terms->input_count++] = input->array;
    } else {
        HK_TRY(hk_scalar_convert(input, dtype,
                                 &call->scalars[terms->scalars_size / sizeof(hk_element)]));
        terms->scalars_size += sizeof(hk_element);
        call->key.scalars |= 1U << index;
    }
done:
    return status;
}

static hk_status settle_size(hk_custom_call *call, int64_t size) {
    hk_status status = HK_OK;
    hk_terms *terms = &call->terms;
    HK_REQUIRE(size >= -1, HK_ERROR_VALUE, "the size is negative");
    HK_REQUIRE(size >= 0 || terms->input_count || !terms->whole_count, HK_ERROR_VALUE,
               "raw inputs have no shape to work over: give the size");
    HK_REQUIRE(size < 0 || !terms->shape.ndim, HK_ERROR_VALUE,
               "the inputs have the shape %s, so leave the size out",
               hk_format_shape(terms->shape.ndim, terms->shape.extents).text);
    if (size >= 0) terms->shape = (hk_shape){1, {size}};
    uint64_t count = 1;
    for (int32_t axis = 0; axis < terms->shape.ndim; axis++)
        count *= (uint64_t)terms->shape.extents[axis];
    memcpy(call->scalars[0].bytes, &count, sizeof count);
done:
    return status;
}

hk_status hk_custom_bind(hk_custom *custom, const hk_stream *stream, const hk_operand *inputs,
                         size_t input_count, int64_t size, hk_array *out, hk_custom_call *call) {
    hk_status status = HK_OK;
    memset(call, 0, sizeof *call);
    call->custom = custom;
    call->terms =
        (hk_terms){.inputs = call->arrays,
                   .source = {.kernel = custom->name,
                              .write = hk_custom_write,
                              .context = call,
                              .texts = custom->texts,
                              .text_count = HK_TEXTS},
                   .cache = &custom->cache,
                   .key = &call->key,
                   .key_size = sizeof call->key,
                   .scalars = call->scalars,
                   .scalars_size = sizeof(hk_element),
                   .whole_inputs = call->whole_arrays,
                   .uses_position = !hk_declares(&custom->declared, "i") &&
                                    (hk_mentions(custom->texts[HK_TEXT_MAP].text, "i") ||
                                     hk_mentions(custom->texts[HK_TEXT_PREAMBLE].text, "define"))};
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_declarations_resolve(&custom->declared, stream, inputs, input_count, &out,
                                   call->key.dtypes));
    for (size_t i = 0; i < input_count; i++) HK_TRY(bind_input(call, i, &inputs[i]));
    HK_TRY(settle_size(call, size));
    call->rule.output = call->key.dtypes[input_count];
    call->rule.needs_elements = custom->has_identity ? NULL : "without an identity, a reduction";
    HK_TRY(measure_state(call, &call->rule.state_size));
done:
    return status;
}
