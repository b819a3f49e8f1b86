/* Decoding branches, calls and barriers. */
#include "cpu/exec/decoder.h"

void hk_emit_branch(hk_decoder *decoder, uint32_t statement, bool wanted) {
    hk_ptx_operand guard = *decoder->statement->guard;
    const bool on_true = wanted != guard.negated;
    guard.negated = false;
    const hk_slot predicate = hk_read(decoder, &guard, HK_PTX_PRED);
    hk_op *op = hk_emit(decoder, HK_OP_BRANCH, 0, 1);
    op->slots[0] = predicate;
    op->mode = hk_truth(!on_true);
    op->target = statement;
}

static uint32_t label_number(hk_decoder *decoder, const hk_ptx_operand *operand) {
    if (operand->label && operand->label->kind == HK_PTX_LABEL) return operand->label->number;
    hk_refuse(decoder, "`%s` is not a label in scope",
              operand->name ? operand->name : "its target");
    return 0;
}

static void decode_branch(hk_decoder *decoder) {
    const uint32_t target = label_number(decoder, hk_operand(decoder, 0));
    hk_take_modifier(decoder, "uni");
    if (decoder->statement->guard)
        hk_emit_branch(decoder, target, true);
    else
        hk_emit(decoder, HK_OP_JUMP, 0, 0)->target = target;
}

static void decode_switch(hk_decoder *decoder) {
    hk_take_one(decoder, "idx");
    hk_take_modifier(decoder, "uni");
    const hk_slot index = hk_source(decoder, 0, HK_PTX_U32);
    const hk_ptx_statement *table = hk_operand(decoder, 1)->label;
    if (!table || table->kind != HK_PTX_TARGETS) {
        hk_refuse(decoder, "it needs a .branchtargets list");
        return;
    }
    uint32_t *targets = hk_decoder_alloc(decoder, table->operand_count, sizeof *targets);
    for (uint32_t i = 0; targets && i < table->operand_count; i++)
        targets[i] = label_number(decoder, &table->operands[i]);
    hk_op *op = hk_emit(decoder, HK_OP_SWITCH, 0, 1);
    op->slots[0] = index;
    op->targets = targets;
    op->mode = table->operand_count;
}

static hk_cpu_range argument_place(hk_decoder *decoder, const hk_ptx_operand *argument) {
    const hk_symbol *symbol = hk_symbol_of(decoder, argument);
    if (symbol && symbol->space == HK_PTX_LOCAL)
        return (hk_cpu_range){symbol->address, symbol->variable->size};
    hk_refuse(decoder, "arguments and results must be .param variables");
    return (hk_cpu_range){0};
}

/* The operand at `*next` if it is a list, or else an empty list. */
static const hk_ptx_operand *take_list(hk_decoder *decoder, uint32_t *next) {
    static const hk_ptx_operand empty = {.kind = HK_PTX_LIST};
    if (*next >= decoder->statement->operand_count ||
        decoder->statement->operands[*next].kind != HK_PTX_LIST)
        return &empty;
    return hk_operand(decoder, (*next)++);
}

static void decode_call(hk_decoder *decoder) {
    uint32_t next = 0;
    const hk_ptx_operand *results = take_list(decoder, &next);
    const hk_ptx_operand *target = hk_operand(decoder, next++);
    const hk_ptx_operand *arguments = take_list(decoder, &next);
    const hk_symbol *callee = hk_symbol_of(decoder, target);
    hk_call *call = hk_decoder_alloc(decoder, 1, sizeof *call);
    hk_cpu_range *places = hk_decoder_alloc(decoder, arguments->count, sizeof *places);
    if (!call || !places) return;
    hk_take_modifier(decoder, "uni");
    *call = (hk_call){
        decoder->function, callee ? callee->function : NULL, {places, arguments->count, {0}}};
    for (uint32_t i = 0; i < arguments->count; i++)
        places[i] = argument_place(decoder, &arguments->items[i]);
    if (results->count > 1) hk_refuse(decoder, "a call has at most one result");
    if (results->count) call->arguments.result = argument_place(decoder, results->items);

    hk_slot pointer = decoder->zero;
    if (!call->callee) {
        pointer = hk_read(decoder, target, HK_PTX_U64);
        hk_operand(decoder, next); /* its prototype, or the functions that it may be */
    } else if (call->callee->is_kernel) {
        hk_refuse(decoder, "`%s` is a kernel", target->name);
    } else if (call->callee->signature.parameter_count != arguments->count) {
        hk_refuse(decoder, "`%s` takes %u arguments", target->name,
                  call->callee->signature.parameter_count);
    }
    hk_op *op = hk_emit(decoder, HK_OP_CALL, 0, 1);
    op->slots[0] = pointer;
    op->call = call;
}

static void decode_exit(hk_decoder *decoder) { hk_emit(decoder, HK_OP_EXIT, 0, 0); }

static void decode_return(hk_decoder *decoder) {
    hk_take_modifier(decoder, "uni");
    hk_emit(decoder, decoder->source->is_kernel ? HK_OP_EXIT : HK_OP_RETURN, 0, 0);
}

static bool trap(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    return hk_warp_fault(warp, op, hk_first_lane(lanes), HK_FAULT_TRAP,
                         "the kernel executed a trap%s",
                         op->mode && !hk_grid_of(warp)->launch->cooperative
                             ? ": grid.sync() needs a cooperative launch"
                             : "");
}

/* Cooperative groups trap just after they find no workspace in the environment registers. */
static void decode_trap(hk_decoder *decoder) {
    hk_emit_action(decoder, trap, NULL, 0, 0)->mode = decoder->read_workspace;
    decoder->read_workspace = false;
}

static void decode_sleep(hk_decoder *decoder) {
    hk_source(decoder, 0, HK_PTX_U32);
    hk_emit_poll(decoder, true);
}

static void only_meet(hk_meeting *meeting, HK_UNUSED uint32_t mode) {
    memset(&meeting->value, 0, HK_NARROW_BYTES);
    memset(&meeting->predicate, 0, HK_NARROW_BYTES);
}

static void decode_barrier(hk_decoder *decoder) {
    if (hk_take_modifier(decoder, "warp")) {
        hk_take_one(decoder, "sync");
        hk_emit_collective(decoder, only_meet, 0, (hk_sources){0});
        return;
    }
    hk_take_modifier(decoder, "cta");
    hk_take_modifier(decoder, "aligned");
    uint32_t mode = hk_take_one(decoder, "sync arrive red");
    const uint32_t reduces = mode == HK_BARRIER_COUNT;
    if (reduces) mode += hk_take_one(decoder, "popc and or");
    const bool counted = decoder->statement->operand_count > 1 + 2 * reduces;
    const hk_slot number = hk_source(decoder, reduces, HK_PTX_U32);
    const hk_slot threads = counted || mode == HK_BARRIER_ARRIVE
                                ? hk_source(decoder, reduces + 1, HK_PTX_U32)
                                : decoder->zero;
    const hk_slot vote = reduces ? hk_source(decoder, 2 + counted, HK_PTX_PRED) : decoder->zero;
    const hk_slot slots[] = {hk_temporary(decoder, false), number, threads, vote};
    hk_op *op = hk_emit(decoder, HK_OP_BARRIER, reduces, 3);
    memcpy(op->slots, slots + !reduces, (reduces + 3) * sizeof *slots);
    op->mode = mode;
    if (reduces) hk_result(decoder, slots[0]);
}

enum { BARRIER_TYPES = HK_UNTYPED | HK_TYPE(U32) | HK_TYPE(PRED) };

const hk_opcode hk_control_opcodes[] = {{"bra", HK_UNTYPED, decode_branch, {0}},
                                        {"brx", HK_UNTYPED, decode_switch, {0}},
                                        {"call", HK_UNTYPED, decode_call, {0}},
                                        {"ret", HK_UNTYPED, decode_return, {0}},
                                        {"exit", HK_UNTYPED, decode_exit, {0}},
                                        {"trap", HK_UNTYPED, decode_trap, {0}},
                                        {"brkpt", HK_UNTYPED, decode_trap, {0}},
                                        {"nanosleep", HK_TYPE(U32), decode_sleep, {0}},
                                        {"bar", BARRIER_TYPES, decode_barrier, {0}},
                                        {"barrier", BARRIER_TYPES, decode_barrier, {0}},
                                        {0}};
