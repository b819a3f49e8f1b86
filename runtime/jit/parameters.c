#include "jit/parameters.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    hk_element element;
} number_classes[] = {
    {"__half", {HK_FLOAT16, 1, 2}},
    {"__half2", {HK_FLOAT16, 2, 4}},
    {"__nv_bfloat16", {HK_BFLOAT16, 1, 2}},
    {"__nv_bfloat162", {HK_BFLOAT16, 2, 4}},
    {"hk::f16", {HK_FLOAT16, 1, 2}},
    {"hk::bf16", {HK_BFLOAT16, 1, 2}},
    {"dim3", {HK_UINT32, 3, 4}},
};

static const struct {
    const char *stem;
    hk_dtype dtype;
} vector_stems[] = {
    {"char", HK_INT8},      {"uchar", HK_UINT8},      {"short", HK_INT16},   {"ushort", HK_UINT16},
    {"int", HK_INT32},      {"uint", HK_UINT32},      {"long", HK_INT64},    {"ulong", HK_UINT64},
    {"longlong", HK_INT64}, {"ulonglong", HK_UINT64}, {"float", HK_FLOAT32}, {"double", HK_FLOAT64},
};

static bool is_vector(const char *name, hk_element *element) {
    size_t length = strcspn(name, "1234");
    for (size_t i = 0; name[length] && i < HK_COUNT(vector_stems); i++) {
        const char *stem = vector_stems[i].stem;
        if (strlen(stem) != length || !hk_starts_with(name, stem)) continue;
        const char *suffix = name + length + 1;
        uint32_t lanes = (uint32_t)(name[length] - '0');
        uint32_t alignment =
            (uint32_t)hk_dtype_size(vector_stems[i].dtype) * (lanes % 2 ? 1 : lanes);
        if (alignment == 32 && strcmp(suffix, "_32a") != 0) {
            if (*suffix && strcmp(suffix, "_16a") != 0) return false;
            alignment = 16;
        } else if (alignment != 32 && *suffix) {
            return false;
        }
        *element = (hk_element){vector_stems[i].dtype, lanes, alignment};
        return true;
    }
    return false;
}

static bool is_complex(const char *name, hk_element *element) {
    static const char *const aligned_homes[] = {"hk::", "cuda::std::", "thrust::"};
    const char *tail = strstr(name, "::complex<");
    if (!tail || strchr(name, '<') < tail) return false;
    bool is_double = strcmp(tail, "::complex<double>") == 0;
    if (!is_double && strcmp(tail, "::complex<float>") != 0) return false;
    *element = (hk_element){is_double ? HK_COMPLEX128 : HK_COMPLEX64, 1, is_double ? 16 : 8};
    for (size_t i = 0; i < HK_COUNT(aligned_homes); i++)
        if (hk_starts_with(name, aligned_homes[i])) return true;
    element->alignment /= 2;
    return hk_starts_with(name, "pycuda::");
}

bool hk_element_of_class(const char *name, hk_element *element) {
    for (size_t i = 0; i < HK_COUNT(number_classes); i++) {
        if (strcmp(name, number_classes[i].name) != 0) continue;
        *element = number_classes[i].element;
        return true;
    }
    return is_vector(name, element) || is_complex(name, element);
}

static void describe_element(const hk_cxx_type *type, hk_parameter *parameter) {
    hk_element element = {HK_VOID, 1, 1};
    hk_element known = element;
    if (type->kind == HK_CXX_NUMBER || type->kind == HK_CXX_POINTER) {
        element.dtype = type->kind == HK_CXX_NUMBER ? type->dtype : HK_UINT64;
        element.alignment = (uint32_t)hk_dtype_size(element.dtype);
        parameter->is_plain_char = strcmp(type->plain, "char") == 0;
    } else if (type->kind == HK_CXX_NAMED && hk_element_of_class(type->plain, &known)) {
        element = known;
    } else if (type->kind == HK_CXX_NAMED) {
        parameter->is_record = true;
        element.alignment = 0;
    }
    parameter->dtype = element.dtype;
    parameter->lanes = element.lanes;
    parameter->alignment = element.alignment;
}

static bool describe_pointer(const hk_cxx_type *element, hk_parameter *parameter) {
    parameter->kind = HK_PARAMETER_POINTER;
    parameter->is_const = element->is_const;
    while (element->kind == HK_CXX_ARRAY) {
        element = element->target;
        parameter->is_const |= element->is_const;
    }
    describe_element(element, parameter);
    return parameter->size == sizeof(uint64_t);
}

/* A symbol does not tell an enum from a struct, but PTX passes only an enum as a number. */
static bool describe_enum(hk_parameter *parameter) {
    parameter->kind = HK_PARAMETER_SCALAR;
    parameter->is_record = false;
    parameter->is_enum = true;
    parameter->alignment = parameter->size;
    for (parameter->dtype = HK_INT8; parameter->dtype <= HK_INT64; parameter->dtype++)
        if (hk_dtype_size(parameter->dtype) == parameter->size) return true;
    return false;
}

static bool describe(const hk_cxx_type *type, uint32_t struct_alignment, hk_parameter *parameter) {
    if (type->kind == HK_CXX_POINTER) return describe_pointer(type->target, parameter);
    describe_element(type, parameter);
    if (parameter->is_record && !struct_alignment) return describe_enum(parameter);
    bool is_one_number = parameter->lanes == 1 && !parameter->is_record;
    parameter->kind = is_one_number ? HK_PARAMETER_SCALAR : HK_PARAMETER_STRUCT;
    if (struct_alignment) parameter->alignment = struct_alignment;
    return parameter->is_record ||
           (parameter->dtype != HK_VOID &&
            hk_dtype_size(parameter->dtype) * parameter->lanes == parameter->size);
}

hk_status hk_parameter_make(const hk_cxx_type *type, hk_image_parameter in_image, bool is_checked,
                            hk_arena *arena, hk_parameter *parameter) {
    const hk_parameter sized = {.kind = HK_PARAMETER_SIZED, .size = in_image.size, .lanes = 1};
    *parameter = sized;
    if (!is_checked || !type || type->is_unresolved ||
        !describe(type, in_image.alignment, parameter))
        *parameter = sized;
    hk_text spelling = {0};
    if (type)
        hk_text_appendf(&spelling, "%s%s", type->left, type->right);
    else
        hk_text_appendf(&spelling, "%u byte%s", in_image.size, in_image.size == 1 ? "" : "s");
    parameter->type = spelling.failed ? NULL : hk_arena_string(arena, spelling.data, spelling.size);
    hk_text_free(&spelling);
    return parameter->type ? HK_OK : hk_fail_host_memory();
}
