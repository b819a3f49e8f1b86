/* What each op means for hazards, worked out once from its instruction. */
#include "cpu/exec/decoder.h"
#include "cpu/hazards/hazards.h"

static bool is(const hk_ptx_statement *statement, const char *opcodes) {
    return statement->kind == HK_PTX_INSTRUCTION && hk_word_index(opcodes, statement->name) >= 0;
}

static bool has(const hk_ptx_statement *statement, const char *modifiers) {
    for (uint32_t i = 0; i < statement->modifier_count; i++)
        if (hk_word_index(modifiers, statement->modifiers[i]) >= 0) return true;
    return false;
}

static hk_role role_of_transfer(const hk_decoder *decoder, const hk_op *op) {
    const hk_ptx_statement *statement = decoder->statement;
    const bool loads = op->outputs;
    hk_role role = {.kind = loads ? HK_ROLE_LOAD : HK_ROLE_STORE,
                    .size = (uint8_t)(hk_ptx_type_bits(decoder->type) / 8),
                    .is_argument = has(statement, "param"),
                    .is_number = op->outputs == 1 && hk_type_in(decoder->type, HK_FLOATS)};
    if (has(statement, "volatile")) role.strength = HK_VOLATILE;
    if (has(statement, "relaxed acquire release")) role.strength = HK_INDIVISIBLE;
    return role;
}

static hk_role role_of_access(const hk_decoder *decoder, const hk_op *op) {
    const hk_ptx_statement *statement = decoder->statement;
    if (is(statement, "ld ldu st")) return role_of_transfer(decoder, op);
    if (is(statement, "atom red"))
        return (hk_role){.kind = HK_ROLE_ATOMIC,
                         .size = (uint8_t)(hk_ptx_type_bits(decoder->type) / 8),
                         .strength = HK_INDIVISIBLE,
                         .swaps = has(statement, "cas"),
                         .overwrites = has(statement, "exch")};
    if (is(statement, "mbarrier") || has(statement, "mbarrier"))
        return (hk_role){.kind = HK_ROLE_MBARRIER,
                         .size = sizeof(uint64_t),
                         .strength = has(statement, "init") ? HK_PLAIN : HK_INDIVISIBLE};
    if (is(statement, "cp")) return (hk_role){.kind = HK_ROLE_COPY, .size = (uint8_t)op->mode};
    if (is(statement, "ldmatrix"))
        return (hk_role){.kind = HK_ROLE_TILES, .size = HK_WIDEST_ACCESS};
    return (hk_role){.kind = HK_ROLE_FRAGMENT};
}

static hk_role role_of(const hk_decoder *decoder, uint32_t number) {
    const hk_ptx_statement *statement = decoder->statement;
    const hk_op *op = &decoder->code->ops[number];
    if (number + 1 == decoder->after_access) return role_of_access(decoder, op);
    if (op->kind == HK_OP_WHOLE_WARP) return (hk_role){.kind = HK_ROLE_WHOLE_WARP};
    if (op->kind == HK_OP_EXIT) return (hk_role){.kind = HK_ROLE_EXIT};
    if (op->kind == HK_OP_ACTION && is(statement, "fence membar"))
        return (hk_role){.kind = HK_ROLE_FENCE};
    return (hk_role){.is_aligned = is(statement, "bar") || has(statement, "aligned")};
}

/* What a compiler makes of a copy, which may pack, convert or choose its bytes. */
static bool only_moves(const hk_ptx_statement *statement) {
    if (!is(statement, "shl shr"))
        return is(statement,
                  "ld ldu st mov selp cvt prmt and or shf bfe bfi shfl ldmatrix movmatrix");
    const hk_ptx_operand *bits = &statement->operands[2];
    return bits->kind == HK_PTX_INTEGER && bits->value % 8 == 0;
}

void hk_give_roles(hk_decoder *decoder) {
    const hk_ptx_statement *statement = decoder->statement;
    const hk_ptx_location *location = statement->location;
    if (decoder->status != HK_OK) return;
    for (uint32_t i = decoder->first_op; i < decoder->code->op_count; i++) {
        hk_role *role = &decoder->code->sites[i].role;
        *role = role_of(decoder, i);
        role->moves = only_moves(statement);
        role->releases = has(statement, "release acq_rel");
        role->has_own_line = location && location->line && hk_ptx_outermost(location)->line;
    }
}
