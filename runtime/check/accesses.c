#include "check/accesses.h"

#include <stdlib.h>

#include "base/text.h"

enum { MATRIX_ROW_BYTES = 16, MATRIX_ROWS = 8, MBARRIER_BYTES = 8 };

bool hk_is_opcode(const hk_ptx_statement *statement, const char *names) {
    return statement->kind == HK_PTX_INSTRUCTION && hk_word_index(names, statement->name) >= 0;
}

hk_ptx_space hk_space_of(const hk_ptx_statement *statement) {
    hk_ptx_space space = HK_PTX_GENERIC;
    for (uint32_t i = 0; i < statement->modifier_count && !space; i++)
        space = hk_ptx_space_named(statement->modifiers[i]);
    return space;
}

hk_ptx_type hk_type_of(const hk_ptx_statement *statement) {
    hk_ptx_type type = HK_PTX_NO_TYPE;
    for (uint32_t i = statement->modifier_count; i-- > 0 && !type;)
        type = hk_ptx_type_named(statement->modifiers[i]);
    return type;
}

const hk_ptx_operand *hk_results_of(const hk_ptx_statement *statement, uint32_t *count) {
    const hk_ptx_operand *first = statement->operands;
    *count = 0;
    if (statement->kind != HK_PTX_INSTRUCTION || !statement->operand_count ||
        first->kind == HK_PTX_ADDRESS ||
        (first->kind == HK_PTX_NAME && hk_is_opcode(statement, "call brx nanosleep stackrestore")))
        return NULL;
    *count = first->items ? first->count : 1;
    return first->items ? first->items : first;
}

/* The 4 of .v4 or .x4; 1 if there is no such modifier. */
static uint32_t multiple(const hk_ptx_statement *statement, char letter) {
    for (uint32_t i = 0; i < statement->modifier_count; i++) {
        const char *word = statement->modifiers[i];
        if (word[0] == letter && word[1] >= '1' && word[1] <= '8' && !word[2])
            return (uint32_t)(word[1] - '0');
    }
    return 1;
}

/* The index of the first operand in brackets, or the count of operands. */
static uint32_t address_index(const hk_ptx_statement *statement) {
    uint32_t index = 0;
    while (index < statement->operand_count && statement->operands[index].kind != HK_PTX_ADDRESS)
        index++;
    return index;
}

static hk_memory_access *add(hk_accesses *accesses, const hk_ptx_statement *statement,
                             uint32_t index, hk_fault_access access, uint32_t size) {
    const hk_ptx_operand *brackets = &statement->operands[index];
    hk_memory_access *added = &accesses->items[accesses->count++];
    *added = (hk_memory_access){.address = brackets->items,
                                .space = hk_space_of(statement),
                                .access = access,
                                .alignment = size,
                                .size = size};
    accesses->is_unknown |= brackets->kind != HK_PTX_ADDRESS || brackets->count != 1 || !size;
    return added;
}

static void add_plain(hk_accesses *accesses, const hk_ptx_statement *statement, uint32_t index) {
    const hk_fault_access access = hk_is_opcode(statement, "ld ldu") ? HK_FAULT_READ
                                   : hk_is_opcode(statement, "st")   ? HK_FAULT_WRITE
                                                                     : HK_FAULT_ATOMIC;
    const uint32_t size = hk_ptx_type_bits(hk_type_of(statement)) / 8 * multiple(statement, 'v');
    add(accesses, statement, index, access, size);
}

/* cp.async [target], [source], size{, bytes to read or a predicate that reads none}{, policy} */
static void add_async_copy(hk_accesses *accesses, const hk_ptx_statement *statement) {
    const hk_ptx_operand *operands = statement->operands;
    const uint32_t size = (uint32_t)operands[2].value;
    const bool has_policy = hk_ptx_has_modifier(statement, "L2::cache_hint");
    hk_memory_access *source = add(accesses, statement, 1, HK_FAULT_READ, size);
    source->space = HK_PTX_GLOBAL;
    add(accesses, statement, 0, HK_FAULT_WRITE, size)->space = HK_PTX_SHARED;
    if (statement->operand_count - has_policy < 4) return;
    if (hk_register_bits(&operands[3]) == 1) {
        source->unless = &operands[3];
    } else {
        source->size = 0;
        source->count = &operands[3];
        source->bytes_per_count = 1;
    }
}

/* Each of the first 8, 16 or 32 lanes gives the address of one row. */
static void add_matrix_rows(hk_accesses *accesses, const hk_ptx_statement *statement,
                            uint32_t index) {
    const hk_fault_access access = index ? HK_FAULT_READ : HK_FAULT_WRITE;
    add(accesses, statement, index, access, MATRIX_ROW_BYTES)->lanes =
        MATRIX_ROWS * multiple(statement, 'x');
    accesses->is_collective = true;
}

/* Reads a modifier such as m16n8k32. */
static bool read_shape(const hk_ptx_statement *statement, uint32_t mnk[3]) {
    for (uint32_t i = 0; i < statement->modifier_count; i++) {
        char *at = (char *)statement->modifiers[i];
        int axis = 0;
        for (; axis < 3 && *at == "mnk"[axis]; axis++)
            mnk[axis] = (uint32_t)strtoul(at + 1, &at, 10);
        if (axis == 3 && mnk[0] && mnk[1] && mnk[2]) return true;
    }
    return false;
}

/* A whole tile, from the start of its first line to the end of its last. */
static void add_tile(hk_accesses *accesses, const hk_ptx_statement *statement, uint32_t index) {
    uint32_t mnk[3] = {0};
    const uint32_t bits = hk_ptx_type_bits(hk_type_of(statement));
    const uint32_t stride = index ? 2 : statement->operand_count - 1;
    const bool has_stride = statement->operand_count > 2;
    accesses->is_unknown = !read_shape(statement, mnk) || !bits;
    const uint32_t rows = mnk[hk_ptx_has_modifier(statement, "b") ? 2 : 0];
    const uint32_t columns = mnk[hk_ptx_has_modifier(statement, "a") ? 2 : 1];
    const bool by_rows = hk_ptx_has_modifier(statement, "row");
    const uint32_t lines = by_rows ? rows : columns;
    const uint32_t line_bytes = (by_rows ? columns : rows) * bits / 8;
    hk_memory_access *tile = add(accesses, statement, index, index ? HK_FAULT_READ : HK_FAULT_WRITE,
                                 has_stride ? line_bytes : lines * line_bytes);
    tile->alignment = line_bytes < MATRIX_ROW_BYTES ? line_bytes : MATRIX_ROW_BYTES;
    accesses->is_collective = true;
    if (!has_stride) return;
    tile->count = &statement->operands[stride];
    tile->bytes_per_count = (lines - 1) * bits / 8;
    accesses->is_unknown |= bits < 8;
}

static bool reaches_other_blocks(const hk_ptx_statement *statement) {
    return hk_ptx_has_modifier(statement, "shared::cluster") ||
           hk_ptx_has_modifier(statement, "bulk") ||
           (hk_ptx_has_modifier(statement, "async") && !hk_is_opcode(statement, "cp"));
}

hk_accesses hk_accesses_of(const hk_ptx_statement *statement) {
    hk_accesses accesses = {0};
    const uint32_t index = address_index(statement);
    if (index == statement->operand_count ||
        hk_is_opcode(statement, "prefetch prefetchu applypriority createpolicy fence"))
        return accesses;
    if (hk_is_opcode(statement, "ld ldu st atom red"))
        add_plain(&accesses, statement, index);
    else if (hk_is_opcode(statement, "mbarrier") || hk_ptx_has_modifier(statement, "mbarrier"))
        add(&accesses, statement, index, HK_FAULT_ATOMIC, MBARRIER_BYTES);
    else if (hk_is_opcode(statement, "cp") && statement->operand_count >= 3)
        add_async_copy(&accesses, statement);
    else if (hk_is_opcode(statement, "ldmatrix stmatrix") && hk_ptx_has_modifier(statement, "m8n8"))
        add_matrix_rows(&accesses, statement, index);
    else if (hk_is_opcode(statement, "wmma"))
        add_tile(&accesses, statement, index);
    if (!accesses.count || accesses.is_unknown || reaches_other_blocks(statement))
        return (hk_accesses){.is_unknown = true};
    return accesses;
}
