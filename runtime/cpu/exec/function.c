/* Decoding a function: finds each instruction's decoder, and joins branches to their labels. */
#include <stdlib.h>

#include "cpu/exec/decoder.h"
#include "cpu/hazards/hazards.h"

enum { MOST_REGISTERS = 1 << 23 }; /* temporaries included, so that a slot's offset fits */
enum { MOST_INLINED = 64 };        /* a longer chain loses the calls just inside the outermost */

static const hk_opcode *const tables[] = {
    hk_move_opcodes,     hk_integer_opcodes,    hk_bit_opcodes,      hk_float_opcodes,
    hk_compare_opcodes,  hk_convert_opcodes,    hk_memory_opcodes,   hk_atomic_opcodes,
    hk_control_opcodes,  hk_collective_opcodes, hk_video_opcodes,    hk_matrix_opcodes,
    hk_fragment_opcodes, hk_async_copy_opcodes, hk_mbarrier_opcodes, hk_alloca_opcodes,
    hk_library_opcodes};

/* The row for the instruction's name and first type, or else any row of that name. */
static const hk_opcode *search_tables(const hk_decoder *decoder) {
    const hk_opcode *namesake = NULL;
    for (size_t i = 0; i < HK_COUNT(tables); i++) {
        if (tables[i] == hk_library_opcodes && !decoder->unit->is_library) continue;
        for (const hk_opcode *row = tables[i]; row->name; row++) {
            if (strcmp(row->name, decoder->statement->name) != 0) continue;
            if (hk_type_in(decoder->type, row->types)) return row;
            namesake = row;
        }
    }
    return namesake;
}

static const hk_opcode *find_opcode(hk_decoder *decoder) {
    /* A module has one copy of each name. */
    const uintptr_t key[] = {(uintptr_t)decoder->statement->name, decoder->type};
    const hk_opcode *row = hk_map_get(&decoder->linker->opcodes, key, sizeof key);
    if (row) return row;
    row = search_tables(decoder);
    hk_decoder_check(decoder, hk_map_put(&decoder->linker->opcodes, key, sizeof key, (void *)row));
    return row;
}

static const char *file_name(hk_decoder *decoder, uint32_t number) {
    char *copy = hk_map_get(&decoder->unit->files, &number, sizeof number);
    const char *name = copy ? NULL : hk_ptx_file_name(decoder->unit->module, number);
    if (!name) return copy;
    copy = hk_arena_string(&decoder->code->arena, name, strlen(name));
    hk_decoder_check(decoder, copy ? hk_map_put(&decoder->unit->files, &number, sizeof number, copy)
                                   : hk_fail_host_memory());
    return copy;
}

/* Lines that recur share one copy, and so do the calls that they were inlined through. */
static const hk_source_line *source_line(hk_decoder *decoder, hk_source_line line) {
    hk_map *lines = &decoder->linker->source_lines;
    hk_source_line *copy = hk_map_get(lines, &line, sizeof line);
    if (copy) return copy;
    copy = hk_decoder_alloc(decoder, 1, sizeof *copy);
    if (!copy) return NULL;
    *copy = line;
    hk_decoder_check(decoder, hk_map_put(lines, &line, sizeof line, copy));
    return copy;
}

static const hk_source_line *inlining_chain(hk_decoder *decoder, const hk_ptx_location *location) {
    const hk_ptx_location *steps[MOST_INLINED];
    const hk_source_line *chain = NULL;
    size_t count = 0;
    for (; location; location = location->inlined_at) {
        if (count == MOST_INLINED) count--;
        if (location->line) steps[count++] = location;
    }
    while (count--) {
        const char *file = file_name(decoder, steps[count]->file);
        if (file)
            chain = source_line(decoder, (hk_source_line){file, steps[count]->line, NULL, chain});
    }
    return chain;
}

/* Line 0 is code of the compiler's own, which is put down to the line before it. */
static void note_site(hk_decoder *decoder) {
    const hk_ptx_location *innermost = decoder->statement->location;
    const hk_ptx_location *location = hk_ptx_outermost(innermost);
    decoder->site.ptx_line = decoder->unit->is_library ? 0 : decoder->statement->ptx_line;
    if (!location || !location->line || innermost == decoder->location) return;
    decoder->location = innermost;
    decoder->site.source = inlining_chain(decoder, innermost);
    decoder->site.file = file_name(decoder, location->file);
    decoder->site.line = location->line;
}

static void refuse_leftovers(hk_decoder *decoder) {
    const hk_ptx_statement *statement = decoder->statement;
    for (uint32_t i = 0; i < statement->modifier_count; i++)
        if (!(decoder->modifiers_taken >> i & 1))
            hk_refuse(decoder, "the modifier .%s is not supported here", statement->modifiers[i]);
    if (decoder->operands_taken < statement->operand_count)
        hk_refuse(decoder, "it has too many operands");
}

static void decode_unguarded(hk_decoder *decoder) {
    decoder->modifiers_taken = 0;
    decoder->operands_taken = 0;
    decoder->first_op = decoder->code->op_count;
    decoder->type = hk_take_type(decoder, HK_ANY_TYPE);
    decoder->opcode = find_opcode(decoder);
    if (!decoder->opcode)
        hk_refuse(decoder, "the instruction is not supported");
    else if (!hk_type_in(decoder->type, decoder->opcode->types))
        hk_refuse(decoder, decoder->type ? "the type is not supported" : "it needs a known type");
    else
        decoder->opcode->decode(decoder);
    refuse_leftovers(decoder);
    if (decoder->code->finds_hazards) hk_give_roles(decoder);
}

/* A guard becomes a branch around the instruction, so no op needs a predicate. Until the labels are
 * resolved, a target is the number of a statement. */
static void decode_instruction(hk_decoder *decoder) {
    const hk_ptx_statement *statement = decoder->statement;
    note_site(decoder);
    if (statement->guard && strcmp(statement->name, "bra") != 0)
        hk_emit_branch(decoder, statement->number + 1, false);
    decode_unguarded(decoder);
    if (decoder->register_count > MOST_REGISTERS) hk_refuse(decoder, "the function is too long");
}

static void resolve_labels(hk_decoder *decoder, const uint32_t *first_ops) {
    for (uint32_t i = decoder->function->entry; i < decoder->function->end; i++) {
        hk_op *op = &decoder->code->ops[i];
        if (op->kind == HK_OP_JUMP || op->kind == HK_OP_BRANCH) op->target = first_ops[op->target];
        for (uint32_t k = 0; op->kind == HK_OP_SWITCH && k < op->mode; k++)
            op->targets[k] = first_ops[op->targets[k]];
    }
}

hk_status hk_decode_function(hk_linker *linker, const hk_symbol *function) {
    hk_status status = HK_OK;
    const hk_ptx_function *source = function->source;
    hk_cpu_code *code = linker->code;
    hk_decoder decoder = {.linker = linker,
                          .code = code,
                          .unit = function->unit,
                          .source = source,
                          .function = function->function,
                          .register_count = HK_FIRST_REGISTER + source->register_count};
    uint32_t *first_ops = calloc(source->statement_count + 1, sizeof *first_ops);
    const hk_ptx_statement **order =
        calloc(source->statement_count + 1, sizeof(hk_ptx_statement *));
    HK_REQUIRE_MEMORY(first_ops && order);
    HK_TRY(hk_order_statements(source, order));
    decoder.room_taken = hk_temporary(&decoder, false);
    decoder.carry = hk_temporary(&decoder, false);
    decoder.zero = hk_constant(&decoder, 0, true) & ~(hk_slot)HK_SLOT_WIDE;
    decoder.function->entry = code->op_count;
    hk_prepare_alloca(&decoder);
    for (uint32_t i = 0; order[i]; i++) {
        const hk_ptx_statement *next = order[i];
        decoder.statement = next;
        first_ops[next->number] = code->op_count;
        if (next->kind == HK_PTX_INSTRUCTION) decode_instruction(&decoder);
        if (hk_falls_through(next) && next->next != order[i + 1])
            hk_emit(&decoder, HK_OP_JUMP, 0, 0)->target = next->number + 1;
        HK_TRY(decoder.status);
    }
    first_ops[source->statement_count] = code->op_count;
    if (code->finds_hazards && source->is_kernel) decoder.site.role.kind = HK_ROLE_EXIT;
    hk_emit(&decoder, source->is_kernel ? HK_OP_EXIT : HK_OP_RETURN, 0, 0);
    HK_TRY(decoder.status);
    decoder.function->end = code->op_count;
    resolve_labels(&decoder, first_ops);
    if (code->finds_hazards) HK_TRY(hk_trace_operands(&decoder));
    HK_TRY(hk_allocate_registers(code->ops, decoder.function, decoder.register_count));
done:
    free(first_ops);
    free(order);
    return status;
}
