/* Making ops, and the small ones that every decoder builds with. */
#include "cpu/exec/decoder.h"

enum { MOST_CONSTANT_BYTES = 1 << 30 };

HK_OP(copy32, u32, u32, a);
HK_OP(copy64, u64, u64, a);
HK_OP(truncate64, u32, u64, a);
HK_OP(zero_extend32, u64, u32, a);
HK_OP(sign_extend32, s64, s32, a);
HK_OP(zero_extend_low, u32, u32, a << mode >> mode);
HK_OP(sign_extend_low, s32, u32, (int32_t)(a << mode) >> mode);
HK_OP(invert32, u32, u32, ~a);
HK_OP(invert64, u64, u64, ~a);
HK_OP(select32, u32, u32, (a & c) | (b & ~c));
HK_MIXED_OP(select64, s64, s64, s64, s32, (a & c) | (b & ~(int64_t)c));
HK_OP(shift_down32, u32, u32, a >> mode);
HK_OP(shift_down64, u32, u64, a >> mode);
HK_OP(pack32, u32, u32, (a & ~(UINT32_MAX << mode)) | b << mode);
HK_OP(pack64, u64, u32, a | (uint64_t)b << 32);

void hk_choose_blends(hk_cpu_code *code) {
    code->blend[0] = select32.loop[code->variant];
    code->blend[1] = select64.loop[code->variant];
}

hk_slot hk_constant(hk_decoder *decoder, uint64_t value, bool wide) {
    hk_linker *linker = decoder->linker;
    const uint64_t key[] = {wide ? value : (uint32_t)value, wide};
    hk_slot *slot = hk_map_get(&linker->constant_slots, key, sizeof key);
    if (slot) return *slot;
    const size_t bytes = wide ? HK_WIDE_BYTES : HK_NARROW_BYTES;
    slot = linker->constant_bytes < MOST_CONSTANT_BYTES
               ? hk_arena_alloc(&linker->arena, 1, sizeof *slot)
               : NULL;
    hk_decoder_check(decoder, slot ? hk_reserve(&linker->constants, &linker->constant_capacity,
                                                linker->constant_bytes + bytes, 1)
                                   : hk_fail_host_memory());
    if (!slot || decoder->status != HK_OK) return HK_SLOT_CONSTANT | wide;
    for (size_t at = 0; at < bytes; at += bytes / HK_WARP)
        memcpy(linker->constants + linker->constant_bytes + at, &value, bytes / HK_WARP);
    *slot = (hk_slot)linker->constant_bytes | HK_SLOT_CONSTANT | wide;
    linker->constant_bytes += bytes;
    hk_decoder_check(decoder, hk_map_put(&linker->constant_slots, key, sizeof key, slot));
    return *slot;
}

hk_slot hk_temporary(hk_decoder *decoder, bool wide) {
    return decoder->register_count++ * HK_BANKS | wide;
}

hk_op *hk_emit(hk_decoder *decoder, hk_op_kind kind, uint32_t outputs, uint32_t inputs) {
    hk_cpu_code *code = decoder->code;
    hk_linker *linker = decoder->linker;
    const size_t count = (size_t)code->op_count + 1;
    hk_slot *slots = hk_decoder_alloc(decoder, outputs + inputs, sizeof *slots);
    hk_decoder_check(decoder, hk_reserve(&code->ops, &linker->op_capacity, count, sizeof(hk_op)));
    hk_decoder_check(decoder,
                     hk_reserve(&code->sites, &linker->site_capacity, count, sizeof(hk_site)));
    if (decoder->status != HK_OK) {
        decoder->spare_op.slots = decoder->spare_slots;
        return &decoder->spare_op;
    }
    code->sites[code->op_count] = decoder->site;
    code->ops[code->op_count] = (hk_op){.kind = (uint8_t)kind,
                                        .outputs = (uint8_t)outputs,
                                        .inputs = (uint8_t)inputs,
                                        .slots = slots};
    return &code->ops[code->op_count++];
}

hk_op *hk_emit_action(hk_decoder *decoder, hk_action *action, const hk_slot *slots,
                      uint32_t outputs, uint32_t inputs) {
    hk_op *op = hk_emit(decoder, HK_OP_ACTION, outputs, inputs);
    op->action = action;
    for (uint32_t i = 0; i < outputs + inputs; i++) op->slots[i] = slots[i];
    return op;
}

hk_slot hk_emit_query(hk_decoder *decoder, hk_action *action, uint64_t offset, bool wide) {
    const hk_slot result = hk_temporary(decoder, wide);
    hk_emit_action(decoder, action, &result, 1, 0)->offset = offset;
    return result;
}

void hk_emit_poll(hk_decoder *decoder, bool likely_spin) {
    hk_emit(decoder, HK_OP_POLL, 0, 0)->mode = likely_spin;
}

hk_slot hk_emit_lanes(hk_decoder *decoder, const hk_lane_op *op, hk_sources sources) {
    hk_op *made = hk_emit(decoder, sources.rounding ? HK_OP_ROUNDED : HK_OP_LANES, 1, 3);
    made->loop = op->loop[decoder->code->variant];
    made->mode = sources.mode;
    made->rounding = hk_host_rounding(sources.rounding);
    made->slots[0] = hk_temporary(decoder, op->wide);
    made->slots[1] = sources.a;
    made->slots[2] = sources.b ? sources.b : decoder->zero;
    made->slots[3] = sources.c ? sources.c : decoder->zero;
    return made->slots[0];
}

hk_slot hk_resize_slot(hk_decoder *decoder, hk_slot value, bool wide, bool is_signed) {
    if ((value & HK_SLOT_WIDE) == wide) return value;
    if (!wide) return hk_compute(decoder, &truncate64, value);
    return hk_compute(decoder, is_signed ? &sign_extend32 : &zero_extend32, value);
}

hk_slot hk_extend(hk_decoder *decoder, hk_slot value, hk_ptx_type type) {
    const uint32_t bits = hk_ptx_type_bits(type);
    if (bits >= 32 || type == HK_PTX_PRED) return value;
    return hk_compute(decoder, hk_type_is_signed(type) ? &sign_extend_low : &zero_extend_low, value,
                      .mode = 32 - bits);
}

hk_slot hk_invert(hk_decoder *decoder, hk_slot value) {
    return hk_compute(decoder, value & HK_SLOT_WIDE ? &invert64 : &invert32, value);
}

hk_slot hk_select(hk_decoder *decoder, hk_slot predicate, hk_slot if_true, hk_slot if_false) {
    return hk_compute(decoder, if_true & HK_SLOT_WIDE ? &select64 : &select32, if_true,
                      .b = if_false, .c = predicate);
}

hk_slot hk_shift_down(hk_decoder *decoder, hk_slot value, uint32_t bits) {
    return hk_compute(decoder, value & HK_SLOT_WIDE ? &shift_down64 : &shift_down32, value,
                      .mode = bits);
}

hk_slot hk_pack(hk_decoder *decoder, hk_slot low, hk_slot high, uint32_t low_bits) {
    return hk_compute(decoder, low_bits == 32 ? &pack64 : &pack32, low, .b = high,
                      .mode = low_bits);
}

/* If the last op made the value, it can put it straight into the target. */
void hk_assign(hk_decoder *decoder, hk_slot target, hk_slot value) {
    const hk_cpu_code *code = decoder->code;
    if (target == value || decoder->status != HK_OK) return;
    const hk_op *last = code->op_count > decoder->first_op ? &code->ops[code->op_count - 1] : NULL;
    const bool is_temporary = !(value & HK_SLOT_CONSTANT) && value > decoder->carry;
    if (!is_temporary || !last || !last->outputs || last->slots[0] != value)
        hk_compute(decoder, target & HK_SLOT_WIDE ? &copy64 : &copy32, value);
    if (decoder->status == HK_OK) code->ops[code->op_count - 1].slots[0] = target;
}
