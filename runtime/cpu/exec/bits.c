/* Logic, shifts and bit fields. */
#include "cpu/exec/decoder.h"

/* Flags in `mode`, beside the operand's width in bits. */
enum { WIDTH = 0xFF, SIGNED = 0x100, FROM_TOP = 0x200, CLAMP = 0x400 };

HK_INLINE uint64_t low_ones(uint64_t count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint32_t leading_zeros(uint64_t value) { return value ? __builtin_clzll(value) : 64; }

static uint64_t reversed(uint64_t value) {
    value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
    value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
    value = (value & 0x0F0F0F0F0F0F0F0F) << 4 | (value >> 4 & 0x0F0F0F0F0F0F0F0F);
    return __builtin_bswap64(value);
}

static uint32_t top_bit(uint64_t value, uint32_t mode) {
    if (mode & SIGNED && value >> 63) value = ~value;
    if (!value) return UINT32_MAX;
    const uint32_t position = 63 - leading_zeros(value);
    return mode & FROM_TOP ? (mode & WIDTH) - 1 - position : position;
}

/* A field is its position, with its length in the next byte. */
static uint64_t extracted(uint64_t value, uint64_t field, uint32_t mode) {
    const uint64_t width = mode & WIDTH, position = field & 0xFF, length = field >> 8 & 0xFF;
    if (!length) return 0;
    const uint64_t kept = position < width ? low_ones(HK_MIN(length, width - position)) : 0;
    const bool negative = mode & SIGNED && value >> (HK_MIN(position + length, width) - 1) & 1;
    return (value >> (position & 63) & kept) | (negative ? ~kept : 0);
}

static uint64_t inserted(uint64_t value, uint64_t base, uint64_t field) {
    const uint64_t position = field & 0xFF;
    if (position >= 64) return base;
    const uint64_t mask = low_ones(field >> 8 & 0xFF) << position;
    return (base & ~mask) | (value << position & mask);
}

static uint32_t nth_set_bit(uint32_t mask, uint32_t base, int32_t offset) {
    if (base >= 32) return UINT32_MAX;
    if (!offset) return mask >> base & 1 ? base : UINT32_MAX;
    int64_t left = offset < 0 ? -(int64_t)offset : offset;
    for (uint32_t position = base; position < 32; position += offset < 0 ? UINT32_MAX : 1)
        if (mask >> position & 1 && --left == 0) return position;
    return UINT32_MAX;
}

HK_INLINE uint32_t permuted_byte(uint32_t a, uint32_t b, uint32_t selectors, uint32_t index) {
    const uint32_t selector = selectors >> 4 * index;
    const uint32_t byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 0xFF;
    return (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * index;
}

/* The selectors that prmt's modes "f4e b4e rc8 ecl ecr rc16" stand for. */
static const uint16_t mode_selectors[][4] = {
    {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
    {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
    {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};

HK_INLINE uint32_t choose(uint32_t by, uint32_t one, uint32_t zero) {
    return (by & one) | (~by & zero);
}

HK_INLINE uint32_t look_up2(uint32_t b, uint32_t c, uint32_t table) {
    return choose(b, choose(c, hk_truth(table & 8), hk_truth(table & 4)),
                  choose(c, hk_truth(table & 2), hk_truth(table & 1)));
}

HK_INLINE uint32_t amount(uint32_t bits, uint32_t mode) {
    return HK_MIN(bits & (mode & CLAMP ? UINT32_MAX : 31), 32);
}

static uint32_t size_extended(uint32_t value, uint32_t bits, uint32_t mode) {
    return (uint32_t)extracted(value, amount(bits, mode) << 8, mode);
}

HK_OP(and32, u32, u32, (a & b));
HK_OP(and64, u64, u64, (a & b));
HK_OP(or32, u32, u32, a | b);
HK_OP(or64, u64, u64, a | b);
HK_OP(xor32, u32, u32, a ^ b);
HK_OP(xor64, u64, u64, a ^ b);
HK_OP(is_zero32, u32, u32, a == 0);
HK_OP(is_zero64, u64, u64, a == 0);
HK_OP(look_up3, u32, u32, choose(a, look_up2(b, c, mode >> 4), look_up2(b, c, mode)));

HK_OP(left32, u32, u32, (a << (b & 31)) & hk_truth(b < 32));
HK_MIXED_OP(left64, u64, u64, u32, u32, (a << (b & 63)) & (0 - (uint64_t)(b < 64)));
HK_OP(right_u32, u32, u32, (a >> (b & 31)) & hk_truth(b < 32));
HK_MIXED_OP(right_u64, u64, u64, u32, u32, (a >> (b & 63)) & (0 - (uint64_t)(b < 64)));
HK_MIXED_OP(right_s32, s32, s32, u32, u32, a >> HK_MIN(b, 31));
HK_MIXED_OP(right_s64, s64, s64, u32, u32, a >> HK_MIN(b, 63));
HK_OP(funnel_left, u32, u32, ((uint64_t)b << 32 | a) << amount(c, mode) >> 32);
HK_OP(funnel_right, u32, u32, ((uint64_t)b << 32 | a) >> amount(c, mode));

HK_OP(permute, u32, u32,
      permuted_byte(a, b, c, 0) | permuted_byte(a, b, c, 1) | permuted_byte(a, b, c, 2) |
          permuted_byte(a, b, c, 3));
HK_SCALAR_OP(selectors_of_mode, u32, u32, mode_selectors[mode][a & 3]);

/* These take their operands as 64 bits. */
HK_OP(count_ones, u32, u64, __builtin_popcountll(a));
HK_SCALAR_OP(count_leading_zeros, u32, u64, leading_zeros(a) - (64 - (mode & WIDTH)));
HK_SCALAR_OP(reverse, u64, u64, reversed(a) >> (64 - (mode & WIDTH)));
HK_SCALAR_OP(find_top_bit, u32, u64, top_bit(a, mode));
HK_SCALAR_OP(extract, u64, u64, extracted(a, b, mode));
HK_SCALAR_OP(insert, u64, u64, inserted(a, b, c));

HK_SCALAR_OP(find_nth_set, u32, u32, nth_set_bit(a, b, (int32_t)c));
HK_SCALAR_OP(make_mask, u32, u32, low_ones(amount(b, mode)) << amount(a, mode));
HK_SCALAR_OP(size_extend, u32, u32, size_extended(a, b, mode));

static uint32_t type_mode(const hk_decoder *decoder) {
    return hk_ptx_type_bits(decoder->type) | (hk_type_is_signed(decoder->type) ? SIGNED : 0);
}

static void finish_words(hk_decoder *decoder, const hk_lane_op *op, uint32_t count, uint32_t mode) {
    hk_slot in[3] = {0};
    for (uint32_t i = 0; i < count; i++) in[i] = hk_source(decoder, i + 1, decoder->type);
    hk_result(decoder, hk_compute(decoder, op, in[0], .b = in[1], .c = in[2], .mode = mode));
}

static void decode_logic(hk_decoder *decoder) {
    finish_words(decoder, decoder->opcode->ops[hk_type_is_wide(decoder->type)], 2, 0);
}

static void decode_not(hk_decoder *decoder) {
    hk_result(decoder, hk_invert(decoder, hk_source(decoder, 1, decoder->type)));
}

static void decode_logical_not(hk_decoder *decoder) {
    const hk_slot a = hk_extended_source(decoder, 1, decoder->type);
    hk_result(decoder, hk_compute(decoder, a & HK_SLOT_WIDE ? &is_zero64 : &is_zero32, a));
}

static void decode_look_up(hk_decoder *decoder) {
    finish_words(decoder, &look_up3, 3, (uint8_t)hk_immediate(decoder, 4));
}

static void decode_shift(hk_decoder *decoder) {
    const hk_ptx_type type = decoder->type;
    const hk_lane_op *op =
        decoder->opcode->ops[hk_type_is_wide(type) + 2 * hk_type_is_signed(type)];
    const hk_slot a = hk_extended_source(decoder, 1, type);
    const hk_slot b = hk_source(decoder, 2, HK_PTX_U32);
    hk_result(decoder, hk_compute(decoder, op, a, .b = b));
}

static uint32_t take_clamp(hk_decoder *decoder) {
    return hk_take_one(decoder, "wrap clamp") ? CLAMP : 0;
}

static void decode_funnel(hk_decoder *decoder) {
    const hk_lane_op *op = hk_take_one(decoder, "l r") ? &funnel_right : &funnel_left;
    finish_words(decoder, op, 3, take_clamp(decoder));
}

static void decode_clamped(hk_decoder *decoder) {
    finish_words(decoder, decoder->opcode->ops[0], 2, take_clamp(decoder) | type_mode(decoder));
}

static void decode_nth_set(hk_decoder *decoder) { finish_words(decoder, &find_nth_set, 3, 0); }

static void decode_permute(hk_decoder *decoder) {
    const int mode = hk_take_any(decoder, "f4e b4e rc8 ecl ecr rc16");
    const hk_slot a = hk_source(decoder, 1, HK_PTX_B32);
    const hk_slot b = hk_source(decoder, 2, HK_PTX_B32);
    hk_slot c = hk_source(decoder, 3, HK_PTX_B32);
    if (mode >= 0) c = hk_compute(decoder, &selectors_of_mode, c, .mode = (uint32_t)mode);
    hk_result(decoder, hk_compute(decoder, &permute, a, .b = b, .c = c));
}

static hk_slot wide_source(hk_decoder *decoder, uint32_t index) {
    return hk_resize_slot(decoder, hk_source(decoder, index, decoder->type), true,
                          hk_type_is_signed(decoder->type));
}

static void decode_scan(hk_decoder *decoder) {
    const hk_lane_op *op = decoder->opcode->ops[0];
    const uint32_t from_top =
        op == &find_top_bit && hk_take_modifier(decoder, "shiftamt") ? FROM_TOP : 0;
    const hk_slot a = wide_source(decoder, 1);
    hk_result(decoder, hk_compute(decoder, op, a, .mode = type_mode(decoder) | from_top));
}

static hk_slot field_source(hk_decoder *decoder, uint32_t index) {
    const hk_slot position = hk_source(decoder, index, HK_PTX_U32);
    const hk_slot length = hk_source(decoder, index + 1, HK_PTX_U32);
    return hk_resize_slot(decoder, hk_pack(decoder, position, length, 8), true, false);
}

static void decode_extract(hk_decoder *decoder) {
    const hk_slot a = wide_source(decoder, 1);
    const hk_slot field = field_source(decoder, 2);
    hk_result(decoder, hk_compute(decoder, &extract, a, .b = field, .mode = type_mode(decoder)));
}

static void decode_insert(hk_decoder *decoder) {
    const hk_slot a = wide_source(decoder, 1);
    const hk_slot b = wide_source(decoder, 2);
    const hk_slot field = field_source(decoder, 3);
    hk_result(decoder, hk_compute(decoder, &insert, a, .b = b, .c = field));
}

enum {
    LOGIC = HK_BITS | HK_TYPE(PRED),
    LONG_BITS = HK_TYPE(B32) | HK_TYPE(B64),
    LONG_INTEGERS = HK_WORDS | HK_TYPE(U64) | HK_TYPE(S64)
};

const hk_opcode hk_bit_opcodes[] = {
    {"and", LOGIC, decode_logic, {&and32, &and64}},
    {"or", LOGIC, decode_logic, {&or32, &or64}},
    {"xor", LOGIC, decode_logic, {&xor32, &xor64}},
    {"not", LOGIC, decode_not, {0}},
    {"cnot", HK_BITS, decode_logical_not, {0}},
    {"lop3", HK_TYPE(B32), decode_look_up, {0}},
    {"shl", HK_BITS, decode_shift, {&left32, &left64}},
    {"shr", HK_BITS | HK_INTEGERS, decode_shift, {&right_u32, &right_u64, &right_s32, &right_s64}},
    {"shf", HK_TYPE(B32), decode_funnel, {0}},
    {"prmt", HK_TYPE(B32), decode_permute, {0}},
    {"popc", LONG_BITS, decode_scan, {&count_ones}},
    {"clz", LONG_BITS, decode_scan, {&count_leading_zeros}},
    {"brev", LONG_BITS, decode_scan, {&reverse}},
    {"bfind", LONG_INTEGERS, decode_scan, {&find_top_bit}},
    {"bfe", LONG_INTEGERS, decode_extract, {0}},
    {"bfi", LONG_BITS, decode_insert, {0}},
    {"fns", HK_TYPE(B32), decode_nth_set, {0}},
    {"bmsk", HK_TYPE(B32), decode_clamped, {&make_mask}},
    {"szext", HK_WORDS, decode_clamped, {&size_extend}},
    {0}};
