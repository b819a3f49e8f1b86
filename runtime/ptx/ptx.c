/* Questions about a parsed module. */
#include "ptx/ptx.h"

#include <stdlib.h>
#include <string.h>

#define TYPE_ROW(name, spelling, bits) {spelling, bits},
static const struct {
    const char *spelling;
    uint32_t bits;
} types[] = {{"", 0}, HK_PTX_TYPES(TYPE_ROW)};

hk_ptx_type hk_ptx_type_named(const char *word) {
    for (size_t i = 1; i < HK_COUNT(types); i++)
        if (word[0] == types[i].spelling[0] && strcmp(word, types[i].spelling) == 0)
            return (hk_ptx_type)i;
    return HK_PTX_NO_TYPE;
}

bool hk_ptx_has_modifier(const hk_ptx_statement *statement, const char *word) {
    for (uint32_t i = 0; i < statement->modifier_count; i++)
        if (strcmp(statement->modifiers[i], word) == 0) return true;
    return false;
}

uint32_t hk_ptx_type_bits(hk_ptx_type type) { return types[type].bits; }

hk_ptx_space hk_ptx_space_named(const char *word) {
    static const struct {
        const char *spelling;
        hk_ptx_space space;
    } spaces[] = {
        {"reg", HK_PTX_REG},       {"global", HK_PTX_GLOBAL},      {"const", HK_PTX_CONST},
        {"shared", HK_PTX_SHARED}, {"local", HK_PTX_LOCAL},        {"shared::cta", HK_PTX_SHARED},
        {"param", HK_PTX_PARAM},   {"param::entry", HK_PTX_PARAM}, {"param::func", HK_PTX_PARAM}};
    for (size_t i = 0; i < HK_COUNT(spaces); i++)
        if (strcmp(word, spaces[i].spelling) == 0) return spaces[i].space;
    return HK_PTX_GENERIC;
}

hk_fault_space hk_ptx_fault_space(hk_ptx_space space) {
    static const hk_fault_space spaces[] = {[HK_PTX_GLOBAL] = HK_SPACE_GLOBAL,
                                            [HK_PTX_CONST] = HK_SPACE_CONSTANT,
                                            [HK_PTX_SHARED] = HK_SPACE_SHARED,
                                            [HK_PTX_LOCAL] = HK_SPACE_LOCAL,
                                            [HK_PTX_PARAM] = HK_SPACE_PARAMETER};
    return spaces[space];
}

static double constant_value(const hk_ptx_operand *constant) {
    uint32_t low = (uint32_t)constant->value;
    float single = 0;
    double value = 0;
    memcpy(&single, &low, sizeof single);
    memcpy(&value, &constant->value, sizeof value);
    if (constant->kind == HK_PTX_INTEGER) return (double)(int64_t)constant->value;
    return constant->kind == HK_PTX_FLOAT ? single : value;
}

bool hk_ptx_constant_bits(const hk_ptx_operand *constant, hk_ptx_type type, uint64_t *bits) {
    const hk_ptx_operand_kind kind = constant->kind;
    if (kind != HK_PTX_INTEGER && kind != HK_PTX_FLOAT && kind != HK_PTX_DOUBLE) return false;
    *bits = constant->value;
    if (type == HK_PTX_F64 && kind != HK_PTX_DOUBLE) {
        double value = constant_value(constant);
        memcpy(bits, &value, sizeof value);
    } else if (type == HK_PTX_F32 && kind != HK_PTX_FLOAT) {
        float value = (float)constant_value(constant);
        uint32_t word = 0;
        memcpy(&word, &value, sizeof word);
        *bits = word;
    } else if (kind != HK_PTX_INTEGER) {
        return hk_ptx_type_bits(type) == (kind == HK_PTX_FLOAT ? 32 : 64);
    }
    return true;
}

const char *hk_ptx_file_name(const hk_ptx_module *module, uint32_t number) {
    for (const hk_ptx_file *file = module->files; file; file = file->next)
        if (file->number == number) return file->name;
    return NULL;
}

const hk_ptx_location *hk_ptx_outermost(const hk_ptx_location *location) {
    while (location && location->inlined_at) location = location->inlined_at;
    return location;
}

void hk_ptx_module_free(hk_ptx_module *module) {
    if (!module) return;
    hk_arena_free(&module->arena);
    free(module);
}
