/* Reading an instruction's modifiers and operands, and refusing it. */
#include "cpu/exec/decoder.h"

void hk_decoder_check(hk_decoder *decoder, hk_status status) {
    if (decoder->status == HK_OK) decoder->status = status;
}

void hk_refuse(hk_decoder *decoder, const char *format, ...) {
    if (decoder->status != HK_OK) return;
    const hk_ptx_statement *statement = decoder->statement;
    hk_text message = {0};
    if (decoder->site.file)
        hk_text_appendf(&message, "%s:%u: ", decoder->site.file, decoder->site.line);
    hk_text_appendf(&message, "the CPU device cannot run `%s", statement->name);
    for (uint32_t i = 0; i < statement->modifier_count; i++)
        hk_text_appendf(&message, ".%s", statement->modifiers[i]);
    hk_text_appendf(&message, "` (PTX line %u, in %s): ", statement->ptx_line,
                    decoder->source->name);
    va_list arguments;
    va_start(arguments, format);
    hk_text_vappendf(&message, format, arguments);
    va_end(arguments);
    decoder->status = hk_fail(HK_ERROR_COMPILE, "%s", hk_text_string(&message));
    hk_text_free(&message);
}

void *hk_decoder_alloc(hk_decoder *decoder, size_t count, size_t size) {
    void *memory = hk_arena_alloc(&decoder->code->arena, count, size);
    if (!memory) hk_decoder_check(decoder, hk_fail_host_memory());
    return memory;
}

void hk_needs_target(hk_decoder *decoder, uint32_t target) {
    if (decoder->unit->module->target < target)
        hk_refuse(decoder, "it requires .target sm_%u or higher, and the PTX is for sm_%u", target,
                  decoder->unit->module->target);
}

/* NULL if that modifier has been taken. */
static const char *untaken(const hk_decoder *decoder, uint32_t index) {
    return decoder->modifiers_taken >> index & 1 ? NULL : decoder->statement->modifiers[index];
}

int hk_take_any(hk_decoder *decoder, const char *words) {
    for (uint32_t i = 0; i < decoder->statement->modifier_count; i++) {
        const int found = untaken(decoder, i) ? hk_word_index(words, untaken(decoder, i)) : -1;
        if (found < 0) continue;
        decoder->modifiers_taken |= 1U << i;
        return found;
    }
    return -1;
}

bool hk_take_modifier(hk_decoder *decoder, const char *words) {
    return hk_take_any(decoder, words) >= 0;
}

uint32_t hk_take_one(hk_decoder *decoder, const char *words) {
    const int found = hk_take_any(decoder, words);
    if (found < 0) hk_refuse(decoder, "it needs one of the modifiers: %s", words);
    return found < 0 ? 0 : (uint32_t)found;
}

hk_ptx_type hk_take_type(hk_decoder *decoder, uint32_t set) {
    hk_ptx_type type = HK_PTX_NO_TYPE;
    for (uint32_t i = 0; i < decoder->statement->modifier_count && !type; i++) {
        if (untaken(decoder, i)) type = hk_ptx_type_named(untaken(decoder, i));
        if (type) decoder->modifiers_taken |= 1U << i;
    }
    if (hk_type_in(type, set)) return type;
    hk_refuse(decoder, "its types are not supported");
    return (hk_ptx_type)__builtin_ctz(set);
}

hk_ptx_space hk_take_space(hk_decoder *decoder) {
    for (uint32_t i = 0; i < decoder->statement->modifier_count; i++) {
        if (!untaken(decoder, i)) continue;
        const hk_ptx_space space = hk_ptx_space_named(untaken(decoder, i));
        if (space <= HK_PTX_REG) continue;
        decoder->modifiers_taken |= 1U << i;
        return space;
    }
    return HK_PTX_GENERIC;
}

static const hk_ptx_operand missing = {.kind = HK_PTX_INTEGER};

const hk_ptx_operand *hk_operand(hk_decoder *decoder, uint32_t index) {
    decoder->operands_taken = HK_MAX(decoder->operands_taken, index + 1);
    if (index < decoder->statement->operand_count) return &decoder->statement->operands[index];
    hk_refuse(decoder, "it has too few operands");
    return &missing;
}

const hk_ptx_operand *hk_item(hk_decoder *decoder, const hk_ptx_operand *vector, uint32_t index,
                              uint32_t count) {
    if (vector->kind == HK_PTX_VECTOR && vector->count == count) return &vector->items[index];
    if (vector->kind != HK_PTX_VECTOR && count == 1) return vector;
    hk_refuse(decoder, "an operand must be a vector of %u", count);
    return &missing;
}

uint64_t hk_immediate(hk_decoder *decoder, uint32_t index) {
    const hk_ptx_operand *operand = hk_operand(decoder, index);
    if (operand->kind == HK_PTX_INTEGER) return operand->value;
    hk_refuse(decoder, "operand %u must be an integer constant", index + 1);
    return 0;
}
