/* Moving values between registers, and addresses between state spaces. */
#include "cpu/exec/decoder.h"

HK_OP(add_window, u64, u64, a + b);
HK_OP(is_within, u32, u64, hk_truth(a - b < c));

static hk_slot pack_items(hk_decoder *decoder, const hk_ptx_operand *items, uint32_t count,
                          uint32_t item_bits) {
    if (count == 1) return hk_read(decoder, items, HK_PTX_B32);
    const hk_slot low = pack_items(decoder, items, count / 2, item_bits);
    const hk_slot high = pack_items(decoder, items + count / 2, count / 2, item_bits);
    return hk_pack(decoder, low, high, count / 2 * item_bits);
}

static void unpack_items(hk_decoder *decoder, const hk_ptx_operand *vector, uint32_t item_bits) {
    const hk_slot whole = hk_source(decoder, 1, decoder->type);
    for (uint32_t i = 0; i < vector->count; i++)
        if (vector->items[i].kind != HK_PTX_SINK)
            hk_write(decoder, &vector->items[i], hk_shift_down(decoder, whole, i * item_bits),
                     HK_PTX_B32);
}

static void decode_move(hk_decoder *decoder) {
    const hk_ptx_operand *to = hk_operand(decoder, 0);
    const hk_ptx_operand *from = hk_operand(decoder, 1);
    const hk_ptx_operand *vector = to->kind == HK_PTX_VECTOR ? to : from;
    const uint32_t bits = hk_ptx_type_bits(decoder->type);
    if (vector->kind != HK_PTX_VECTOR || vector->count == 1)
        hk_write(decoder, hk_item(decoder, to, 0, 1),
                 hk_read(decoder, hk_item(decoder, from, 0, 1), decoder->type), decoder->type);
    else if ((vector->count != 2 && vector->count != 4) || bits / vector->count < 8)
        hk_refuse(decoder, "a value splits into 2 or 4 parts of at least 8 bits");
    else if (vector == to)
        unpack_items(decoder, to, bits / to->count);
    else
        hk_result(decoder, pack_items(decoder, from->items, from->count, bits / from->count));
}

static hk_ptx_space take_required_space(hk_decoder *decoder) {
    const hk_ptx_space space = hk_take_space(decoder);
    if (space == HK_PTX_GENERIC) hk_refuse(decoder, "it needs a supported state space");
    return space;
}

static void decode_convert_address(hk_decoder *decoder) {
    const bool to_space = hk_take_modifier(decoder, "to");
    const hk_ptx_space space = take_required_space(decoder);
    hk_slot address = hk_source(decoder, 1, HK_PTX_U64);
    if (!hk_space_is_wide(space)) {
        const hk_slot window =
            hk_constant(decoder, to_space ? 0 - HK_WINDOW(space) : HK_WINDOW(space), true);
        address = hk_compute(decoder, &add_window, address, .b = window);
    }
    hk_result(decoder, address);
}

static void decode_is_in_space(hk_decoder *decoder) {
    const hk_ptx_space space = take_required_space(decoder);
    hk_cpu_range range = {HK_WINDOW(space), UINT64_C(1) << 32};
    if (space == HK_PTX_CONST) range = decoder->code->constant_memory;
    /* All that is not shared or local, counting from after them and round past zero. */
    if (space == HK_PTX_GLOBAL) range = (hk_cpu_range){HK_WINDOW(HK_PTX_PARAM), 0 - 2 * range.size};
    const hk_slot address = hk_source(decoder, 1, HK_PTX_U64);
    const hk_slot start = hk_constant(decoder, range.address, true);
    const hk_slot size = hk_constant(decoder, range.size, true);
    hk_result(decoder, hk_compute(decoder, &is_within, address, .b = start, .c = size));
}

const hk_opcode hk_move_opcodes[] = {{"mov", HK_SCALARS | HK_TYPE(PRED), decode_move, {0}},
                                     {"cvta", HK_TYPE(U64), decode_convert_address, {0}},
                                     {"isspacep", HK_UNTYPED, decode_is_in_space, {0}},
                                     {0}};
