/* The parts of an op's role that depend on where its operands come from. */
#include <stdlib.h>

#include "cpu/exec/decoder.h"
#include "cpu/hazards/hazards.h"

enum {
    FARTHEST = 512 /* ops that a value is followed over */,
    MOST_HOLDERS = 16,
    SWAP_GUESS = 1 /* an input */
};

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

/* Registers that hold a value, or something made of it. */
typedef struct holders {
    hk_slot slots[MOST_HOLDERS];
    uint32_t count;
} holders;

static void add_holder(holders *all, hk_slot slot) {
    if (all->count < MOST_HOLDERS) all->slots[all->count++] = slot;
}

static bool has_holder(const holders *all, const hk_slot *slots, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < all->count; k++)
            if (slots[i] == all->slots[k]) return true;
    return false;
}

/* `old = *p; do ... while (atomicCAS(p, old, ...) != old)` starts with a plain read, which is only
 * a guess. */
static void find_guess(hk_cpu_code *code, uint32_t entry, uint32_t swap) {
    holders guesses = {{code->ops[swap].slots[1 + SWAP_GUESS]}, 1};
    for (uint32_t i = swap; i-- > entry && swap - i < FARTHEST;) {
        const hk_op *op = &code->ops[i];
        hk_role *role = &code->sites[i].role;
        if (op->kind == HK_OP_BARRIER) return;
        if (op->outputs != 1 || !has_holder(&guesses, op->slots, 1)) continue;
        if (op->kind == HK_OP_LANES && role->moves) add_holder(&guesses, op->slots[1]);
        if (role->kind != HK_ROLE_LOAD) continue;
        if (role->is_argument)
            code->sites[swap].role.is_wrapped = true;
        else
            role->swaps = true;
    }
}

/* Whether what the op loads may decide a branch, here or in another function. */
static bool may_be_flag(const hk_cpu_code *code, uint32_t end, uint32_t load) {
    holders values = {0};
    for (uint32_t i = 0; i < code->ops[load].outputs; i++)
        add_holder(&values, code->ops[load].slots[i]);
    for (uint32_t i = load + 1; i < end && i - load < FARTHEST; i++) {
        const hk_op *op = &code->ops[i];
        const hk_role *role = &code->sites[i].role;
        if (!has_holder(&values, op->slots + op->outputs, op->inputs)) continue;
        if (op->kind == HK_OP_BRANCH || op->kind == HK_OP_SWITCH || role->is_argument) return true;
        for (uint32_t k = 0; k < op->outputs; k++)
            if (!has_holder(&values, op->slots + k, 1)) add_holder(&values, op->slots[k]);
    }
    return false;
}

/* Where nothing could be a flag, volatile accesses of different warps race like any others. */
static void find_volatile_data(hk_cpu_code *code, const hk_function *function) {
    for (uint32_t i = function->entry; i < function->end; i++) {
        const hk_role *role = &code->sites[i].role;
        if (code->ops[i].space == HK_PTX_GLOBAL) continue;
        if (role->strength == HK_INDIVISIBLE ||
            (role->strength && role->kind == HK_ROLE_LOAD && may_be_flag(code, function->end, i)))
            return;
    }
    for (uint32_t i = function->entry; i < function->end; i++)
        code->sites[i].role.is_data = code->sites[i].role.strength == HK_VOLATILE;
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
    find_volatile_data(code, function);
    free(registers);
    return HK_OK;
}
