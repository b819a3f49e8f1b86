/* The parts of an op's role that depend on where its operands come from. */
#include <stdlib.h>

#include "cpu/exec/decoder.h"
#include "cpu/hazards/hazards.h"

enum { SWAP_DISTANCE = 512 /* ops */, MOST_COPIES = 8, SWAP_GUESS = 1 /* an input */ };

/* Bounds checks repeat statements, so uses are told apart by their lines. */
typedef struct uses {
    const hk_source_line *line;
    bool any, several;
} uses;

typedef struct register_uses {
    uses writes, reads;
} register_uses;

static void note_uses(const hk_op *op, const hk_source_line *line, register_uses *registers) {
    for (uint32_t i = 0; i < op->outputs + op->inputs; i++) {
        if (op->slots[i] & HK_SLOT_CONSTANT) continue;
        register_uses *used = &registers[op->slots[i] / HK_BANKS];
        uses *side = i < op->outputs ? &used->writes : &used->reads;
        *side = (uses){line, true, side->several || (side->any && side->line != line)};
    }
}

static void find_joined_inputs(const hk_op *op, const register_uses *registers, hk_role *role) {
    role->has_carried_input = true;
    for (uint32_t i = op->outputs; i < op->outputs + op->inputs; i++) {
        if (op->slots[i] & HK_SLOT_CONSTANT) continue;
        const register_uses *used = &registers[op->slots[i] / HK_BANKS];
        role->has_joined_input |= used->writes.several;
        role->has_carried_input &= !used->writes.several || used->reads.several;
    }
}

/* `old = *p; do ... while (atomicCAS(p, old, ...) != old)` starts with a plain read, which is only
 * a guess. */
static void find_guess(hk_cpu_code *code, uint32_t entry, uint32_t swap) {
    hk_slot copies[MOST_COPIES] = {code->ops[swap].slots[1 + SWAP_GUESS]};
    uint32_t count = 1;
    for (uint32_t i = swap; i-- > entry && swap - i < SWAP_DISTANCE;) {
        const hk_op *op = &code->ops[i];
        hk_role *role = &code->sites[i].role;
        bool feeds = false;
        if (op->kind == HK_OP_BARRIER) return;
        for (uint32_t k = 0; op->outputs == 1 && k < count; k++) feeds |= op->slots[0] == copies[k];
        if (feeds && role->kind == HK_ROLE_LOAD) role->swaps = true;
        if (feeds && op->kind == HK_OP_LANES && role->moves && count < MOST_COPIES)
            copies[count++] = op->slots[1];
    }
}

hk_status hk_trace_operands(hk_decoder *decoder) {
    hk_cpu_code *code = decoder->code;
    const hk_function *function = decoder->function;
    register_uses *registers = calloc(decoder->register_count, sizeof *registers);
    if (!registers) return hk_fail_host_memory();
    for (uint32_t i = function->entry; i < function->end; i++)
        note_uses(&code->ops[i], code->sites[i].source, registers);
    for (uint32_t i = function->entry; i < function->end; i++) {
        hk_role *role = &code->sites[i].role;
        if (role->kind) find_joined_inputs(&code->ops[i], registers, role);
        if (role->kind == HK_ROLE_ATOMIC && role->swaps) find_guess(code, function->entry, i);
    }
    free(registers);
    return HK_OK;
}
