/* From operands to slots: registers, constants, and the addresses of variables and functions. */
#include "cpu/exec/decoder.h"

HK_OP(offset32, u32, u32, a + mode);

bool hk_query_shared_address(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    hk_fill_lanes(warp, op->slots[0], hk_grid_of(warp)->kernel->shared_addresses[op->offset],
                  lanes);
    return true;
}

static bool query_local_address(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    hk_fill_lanes(warp, op->slots[0], warp->path->frame.local + op->offset, lanes);
    return true;
}

static bool is_register(const hk_ptx_operand *operand) {
    return operand->kind == HK_PTX_NAME && operand->variable &&
           operand->variable->space == HK_PTX_REG;
}

static hk_slot register_slot(hk_decoder *decoder, const hk_ptx_operand *name) {
    if (name->suffix || name->value || name->variable->type == HK_PTX_B128 ||
        (name->negated && name->variable->type != HK_PTX_PRED))
        hk_refuse(decoder, "this use of the register %s is not supported", name->name);
    return (HK_FIRST_REGISTER + name->variable->number + name->index) * HK_BANKS |
           hk_type_is_wide(name->variable->type);
}

hk_symbol *hk_symbol_of(hk_decoder *decoder, const hk_ptx_operand *name) {
    if (name->kind != HK_PTX_NAME || is_register(name) || name->label) return NULL;
    if (name->variable) return &decoder->unit->variables[name->variable->number];
    return hk_linker_find(decoder->linker, decoder->unit, name->name);
}

static hk_slot symbol_address(hk_decoder *decoder, const hk_symbol *symbol, uint64_t offset) {
    switch (symbol->space) {
    case HK_PTX_SHARED: {
        hk_slot address = hk_emit_query(decoder, hk_query_shared_address, symbol->address, false);
        return offset ? hk_compute(decoder, &offset32, address, .mode = (uint32_t)offset) : address;
    }
    case HK_PTX_LOCAL:
        return hk_emit_query(decoder, query_local_address, symbol->address + offset, false);
    case HK_PTX_PARAM: return hk_constant(decoder, symbol->address + offset, false);
    default: return hk_constant(decoder, hk_linker_address(decoder->linker, symbol) + offset, true);
    }
}

static hk_slot read_name(hk_decoder *decoder, const hk_ptx_operand *name) {
    if (is_register(name)) {
        const hk_slot slot = register_slot(decoder, name);
        return name->negated ? hk_invert(decoder, slot) : slot;
    }
    const hk_symbol *symbol = hk_symbol_of(decoder, name);
    hk_slot value = decoder->zero;
    if (symbol && !name->negated && !name->suffix)
        return symbol_address(decoder, symbol, name->value);
    if (hk_read_special(decoder, name, &value)) return value;
    if (name->name[0] == '%')
        hk_refuse(decoder, "%s is neither declared nor a supported special register", name->name);
    else
        hk_refuse(decoder, "`%s` is not defined in the module or in what is linked with it",
                  name->name);
    return value;
}

hk_slot hk_read(hk_decoder *decoder, const hk_ptx_operand *operand, hk_ptx_type type) {
    const bool wide = hk_type_is_wide(type);
    uint64_t bits = 0;
    if (operand->kind == HK_PTX_NAME) {
        const bool is_predicate = is_register(operand) && operand->variable->type == HK_PTX_PRED;
        if (is_register(operand) && is_predicate != (type == HK_PTX_PRED))
            hk_refuse(decoder, "the register %s has the wrong type", operand->name);
        return hk_resize_slot(decoder, read_name(decoder, operand), wide, false);
    }
    if (!hk_ptx_constant_bits(operand, type, &bits))
        hk_refuse(decoder, "an operand must be a register, or a constant of its type");
    return hk_constant(decoder, type == HK_PTX_PRED ? hk_truth(bits) : bits, wide);
}

hk_slot hk_source(hk_decoder *decoder, uint32_t index, hk_ptx_type type) {
    return hk_read(decoder, hk_operand(decoder, index), type);
}

hk_slot hk_extended_source(hk_decoder *decoder, uint32_t index, hk_ptx_type type) {
    return hk_extend(decoder, hk_source(decoder, index, type), type);
}

void hk_write(hk_decoder *decoder, const hk_ptx_operand *operand, hk_slot value, hk_ptx_type type) {
    if (operand->kind == HK_PTX_SINK) return;
    if (!is_register(operand) || operand->negated) {
        hk_refuse(decoder, "a result must go to a declared register");
        return;
    }
    const hk_slot target = register_slot(decoder, operand);
    hk_assign(decoder, target,
              hk_resize_slot(decoder, value, target & HK_SLOT_WIDE, hk_type_is_signed(type)));
}

void hk_result(hk_decoder *decoder, hk_slot value) {
    hk_write(decoder, hk_operand(decoder, 0), value, decoder->type);
}

void hk_result_pair(hk_decoder *decoder, hk_slot value, hk_slot predicate) {
    const hk_ptx_operand *results = hk_operand(decoder, 0);
    const bool both = results->kind == HK_PTX_PAIR;
    hk_write(decoder, both ? &results->items[0] : results, value, decoder->type);
    if (both) hk_write(decoder, &results->items[1], predicate, HK_PTX_PRED);
}

hk_slot hk_destination(hk_decoder *decoder, const hk_ptx_operand *operand, bool wide) {
    if (is_register(operand) && hk_type_is_wide(operand->variable->type) == wide)
        return register_slot(decoder, operand);
    return hk_temporary(decoder, wide);
}

hk_address hk_address_source(hk_decoder *decoder, uint32_t index, hk_ptx_space space) {
    const hk_ptx_operand *brackets = hk_operand(decoder, index);
    if (brackets->kind != HK_PTX_ADDRESS || brackets->count != 1) {
        hk_refuse(decoder, "operand %u must be an address in brackets", index + 1);
        return (hk_address){.base = decoder->zero, .space = space};
    }
    hk_ptx_operand base = brackets->items[0];
    const uint64_t offset = base.value;
    const hk_symbol *symbol = hk_symbol_of(decoder, &base);
    /* Outside a kernel, parameters are in local memory. */
    if (space == HK_PTX_PARAM &&
        (symbol ? symbol->space == HK_PTX_LOCAL : !decoder->source->is_kernel))
        space = HK_PTX_LOCAL;
    if (symbol && space == HK_PTX_GENERIC && symbol->variable) space = symbol->space;
    if (symbol && symbol->space != space)
        hk_refuse(decoder, "`%s` is in another state space", symbol->name);
    base.value = 0;
    const hk_ptx_type type = hk_space_is_wide(space) ? HK_PTX_U64 : HK_PTX_U32;
    return (hk_address){.base = hk_read(decoder, &base, type), .offset = offset, .space = space};
}

hk_op *hk_emit_access(hk_decoder *decoder, hk_action *action, hk_address address, hk_slot *slots,
                      uint32_t outputs, uint32_t inputs) {
    slots[outputs] = address.base;
    hk_op *op = hk_emit_action(decoder, action, slots, outputs, inputs);
    op->space = (uint8_t)address.space;
    op->offset = address.offset;
    decoder->after_access = decoder->code->op_count;
    return op;
}
