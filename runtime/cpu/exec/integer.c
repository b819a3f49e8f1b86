/* Integer arithmetic. 16-bit values are extended where that matters, and compute as 32-bit ones. */
#include "cpu/exec/decoder.h"

__extension__ typedef unsigned __int128 uint128;
__extension__ typedef __int128 int128;

enum { LOW, HIGH, WIDE }; /* "lo hi wide" */

HK_INLINE int64_t clamp32(int64_t value) { return HK_MIN(HK_MAX(value, INT32_MIN), INT32_MAX); }

/* As on a GPU, dividing by zero gives all ones. */
static int64_t quotient(int64_t a, int64_t b) {
    if (b == -1) return (int64_t)(0 - (uint64_t)a);
    return b ? a / b : -1;
}

static int64_t remainder_of(int64_t a, int64_t b) {
    if (b == -1) return 0;
    return b ? a % b : -1;
}

/* The `mode` of a dot product. */
enum { A_SIGNED = 1, B_SIGNED = 2, UPPER_BYTES = 4 };
HK_INLINE uint32_t element(uint32_t word, uint32_t bits, uint32_t index, uint32_t is_signed) {
    const uint32_t sign = is_signed ? 1U << (bits - 1) : 0;
    return ((word >> (bits * index) & ((1U << bits) - 1)) ^ sign) - sign;
}

HK_INLINE uint32_t byte_product(uint32_t a, uint32_t b, uint32_t index, uint32_t mode) {
    return element(a, 8, index, mode & A_SIGNED) * element(b, 8, index, mode & B_SIGNED);
}

HK_INLINE uint32_t half_product(uint32_t a, uint32_t b, uint32_t index, uint32_t mode) {
    return element(a, 16, index, mode & A_SIGNED) *
           element(b, 8, index + (mode & UPPER_BYTES ? 2 : 0), mode & B_SIGNED);
}

static uint64_t product24(uint32_t a, uint32_t b, uint32_t is_signed) {
    return (uint64_t)((int64_t)(int32_t)element(a, 24, 0, is_signed) *
                      (int32_t)element(b, 24, 0, is_signed));
}

HK_OP(add32, u32, u32, a + b);
HK_OP(add64, u64, u64, a + b);
HK_OP(subtract32, u32, u32, a - b);
HK_OP(subtract64, u64, u64, a - b);
HK_SCALAR_OP(add_saturated, s32, s32, clamp32((int64_t)a + b));
HK_SCALAR_OP(subtract_saturated, s32, s32, clamp32((int64_t)a - b));
HK_OP(add_carry32, u32, u32, a + b + (c & 1));
HK_MIXED_OP(add_carry64, u64, u64, u64, u32, a + b + (c & 1));
HK_OP(carry32, u32, u32, ((a & b) | ((a | b) & ~(a + b + (c & 1)))) >> 31);
HK_MIXED_OP(carry64, u32, u64, u64, u32, ((a & b) | ((a | b) & ~(a + b + (c & 1)))) >> 63);

HK_OP(multiply_add32, u32, u32, (a * b) + c);
HK_OP(multiply_add64, u64, u64, (a * b) + c);
HK_OP(high_u32, u32, u32, ((uint64_t)a * b) >> 32);
HK_OP(high_s32, s32, s32, ((int64_t)a * b) >> 32);
HK_SCALAR_OP(high_u64, u64, u64, ((uint128)a * b) >> 64);
HK_SCALAR_OP(high_s64, s64, s64, ((int128)a * b) >> 64);
HK_OP(wide_u32, u64, u32, ((uint64_t)a * b));
HK_OP(wide_s32, s64, s32, ((int64_t)a * b));
HK_SCALAR_OP(low24, u32, u32, product24(a, b, mode));
HK_SCALAR_OP(high24, u32, u32, product24(a, b, mode) >> 16);

HK_SCALAR_OP(divide_u32, u32, u32, b ? a / b : UINT32_MAX);
HK_SCALAR_OP(divide_u64, u64, u64, b ? a / b : UINT64_MAX);
HK_SCALAR_OP(divide_s32, s32, s32, quotient(a, b));
HK_SCALAR_OP(divide_s64, s64, s64, quotient(a, b));
HK_SCALAR_OP(remainder_u32, u32, u32, b ? a % b : UINT32_MAX);
HK_SCALAR_OP(remainder_u64, u64, u64, b ? a % b : UINT64_MAX);
HK_SCALAR_OP(remainder_s32, s32, s32, remainder_of(a, b));
HK_SCALAR_OP(remainder_s64, s64, s64, remainder_of(a, b));

HK_OP(min_u32, u32, u32, HK_MIN(a, b));
HK_OP(min_u64, u64, u64, HK_MIN(a, b));
HK_OP(min_s32, s32, s32, HK_MIN(a, b));
HK_OP(min_s64, s64, s64, HK_MIN(a, b));
HK_OP(max_u32, u32, u32, HK_MAX(a, b));
HK_OP(max_u64, u64, u64, HK_MAX(a, b));
HK_OP(max_s32, s32, s32, HK_MAX(a, b));
HK_OP(max_s64, s64, s64, HK_MAX(a, b));
HK_OP(negate32, u32, u32, 0 - a);
HK_OP(negate64, u64, u64, 0 - a);
HK_OP(absolute32, u32, u32, a >> 31 ? 0 - a : a);
HK_OP(absolute64, u64, u64, a >> 63 ? 0 - a : a);

HK_OP(dot4, u32, u32,
      c + byte_product(a, b, 0, mode) + byte_product(a, b, 1, mode) + byte_product(a, b, 2, mode) +
          byte_product(a, b, 3, mode));
HK_OP(dot2, u32, u32, c + half_product(a, b, 0, mode) + half_product(a, b, 1, mode));

static const hk_lane_op *for_type(const hk_lane_op *const ops[4], hk_ptx_type type) {
    return ops[hk_type_is_wide(type) + 2 * hk_type_is_signed(type)];
}

static void decode_unary(hk_decoder *decoder) {
    const hk_slot a = hk_extended_source(decoder, 1, decoder->type);
    hk_result(decoder, hk_compute(decoder, decoder->opcode->ops[a & HK_SLOT_WIDE], a));
}

static void decode_binary(hk_decoder *decoder) {
    const hk_slot a = hk_extended_source(decoder, 1, decoder->type);
    const hk_slot b = hk_extended_source(decoder, 2, decoder->type);
    hk_result(decoder,
              hk_compute(decoder, for_type(decoder->opcode->ops, decoder->type), a, .b = b));
}

static bool reads_carry(const hk_decoder *decoder) { return decoder->opcode->name[3] == 'c'; }

/* As in hardware, subtracting adds the complement, and the flag is then set if nothing was
 * borrowed. */
static void finish_sum(hk_decoder *decoder, hk_slot a, hk_slot b, bool subtract) {
    static const hk_lane_op *const plain[2][2] = {{&add32, &add64}, {&subtract32, &subtract64}};
    const bool wide = a & HK_SLOT_WIDE;
    const bool writes_carry = hk_take_modifier(decoder, "cc");
    if (!writes_carry && !reads_carry(decoder)) {
        const hk_lane_op *op = plain[subtract][wide];
        if (decoder->type == HK_PTX_S32 && !wide && hk_take_modifier(decoder, "sat"))
            op = subtract ? &subtract_saturated : &add_saturated;
        hk_result(decoder, hk_compute(decoder, op, a, .b = b));
        return;
    }
    if (hk_ptx_type_bits(decoder->type) < 32) hk_refuse(decoder, "a carry needs 32 or 64 bits");
    const hk_sources sources = {.a = a,
                                .b = subtract ? hk_invert(decoder, b) : b,
                                .c = reads_carry(decoder) ? decoder->carry
                                                          : hk_constant(decoder, subtract, false)};
    const hk_slot sum = hk_emit_lanes(decoder, wide ? &add_carry64 : &add_carry32, sources);
    if (writes_carry)
        hk_assign(decoder, decoder->carry,
                  hk_emit_lanes(decoder, wide ? &carry64 : &carry32, sources));
    hk_result(decoder, sum);
}

static void decode_sum(hk_decoder *decoder) {
    const hk_slot a = hk_source(decoder, 1, decoder->type);
    finish_sum(decoder, a, hk_source(decoder, 2, decoder->type), decoder->opcode->name[0] == 's');
}

static hk_slot product(hk_decoder *decoder, uint32_t part) {
    static const hk_lane_op *const highs[] = {&high_u32, &high_u64, &high_s32, &high_s64};
    const hk_ptx_type type = decoder->type;
    const bool wide = hk_type_is_wide(type);
    const hk_slot a = hk_extended_source(decoder, 1, type);
    const hk_slot b = hk_extended_source(decoder, 2, type);
    if (part == LOW || hk_ptx_type_bits(type) == 16) {
        const hk_slot low =
            hk_compute(decoder, wide ? &multiply_add64 : &multiply_add32, a, .b = b);
        return part == HIGH ? hk_shift_down(decoder, low, 16) : low;
    }
    if (part == HIGH) return hk_compute(decoder, for_type(highs, type), a, .b = b);
    if (wide) hk_refuse(decoder, ".wide needs 16 or 32 bits");
    return hk_compute(decoder, hk_type_is_signed(type) ? &wide_s32 : &wide_u32, a, .b = b);
}

static void decode_multiply(hk_decoder *decoder) {
    hk_result(decoder, product(decoder, hk_take_one(decoder, "lo hi wide")));
}

static void decode_multiply_add(hk_decoder *decoder) {
    const uint32_t part = hk_take_one(decoder, "lo hi wide");
    const hk_ptx_type type = decoder->type;
    if (part == LOW && !reads_carry(decoder) && decoder->statement->modifier_count == 2) {
        const hk_slot a = hk_source(decoder, 1, type);
        const hk_slot b = hk_source(decoder, 2, type);
        const hk_slot c = hk_source(decoder, 3, type);
        const hk_lane_op *op = hk_type_is_wide(type) ? &multiply_add64 : &multiply_add32;
        hk_result(decoder, hk_compute(decoder, op, a, .b = b, .c = c));
        return;
    }
    const hk_slot a = product(decoder, part);
    finish_sum(decoder, a, hk_source(decoder, 3, a & HK_SLOT_WIDE ? HK_PTX_B64 : HK_PTX_B32),
               false);
}

static void decode_multiply24(hk_decoder *decoder) {
    const hk_lane_op *op = hk_take_one(decoder, "lo hi") == HIGH ? &high24 : &low24;
    const hk_slot a = hk_source(decoder, 1, decoder->type);
    const hk_slot b = hk_source(decoder, 2, decoder->type);
    const hk_slot value = hk_compute(decoder, op, a, .b = b, .mode = decoder->type == HK_PTX_S32);
    if (strcmp(decoder->opcode->name, "mad24") == 0)
        finish_sum(decoder, value, hk_source(decoder, 3, decoder->type), false);
    else
        hk_result(decoder, value);
}

static void decode_absolute_difference(hk_decoder *decoder) {
    static const hk_lane_op *const mins[] = {&min_u32, &min_u64, &min_s32, &min_s64};
    const hk_ptx_type type = decoder->type;
    const hk_slot a = hk_extended_source(decoder, 1, type);
    const hk_slot b = hk_extended_source(decoder, 2, type);
    const hk_slot larger = hk_compute(decoder, for_type(decoder->opcode->ops, type), a, .b = b);
    const hk_slot smaller = hk_compute(decoder, for_type(mins, type), a, .b = b);
    const hk_slot difference =
        hk_compute(decoder, a & HK_SLOT_WIDE ? &subtract64 : &subtract32, larger, .b = smaller);
    finish_sum(decoder, difference, hk_source(decoder, 3, type), false);
}

static void decode_dot(hk_decoder *decoder) {
    const hk_lane_op *op = decoder->opcode->ops[0];
    hk_sources sources = {.mode = decoder->type == HK_PTX_S32 ? A_SIGNED : 0};
    if (hk_take_type(decoder, HK_WORDS) == HK_PTX_S32) sources.mode |= B_SIGNED;
    if (op == &dot2 && hk_take_one(decoder, "lo hi") == HIGH) sources.mode |= UPPER_BYTES;
    sources.a = hk_source(decoder, 1, HK_PTX_B32);
    sources.b = hk_source(decoder, 2, HK_PTX_B32);
    sources.c = hk_source(decoder, 3, HK_PTX_B32);
    hk_result(decoder, hk_emit_lanes(decoder, op, sources));
}

const hk_opcode hk_integer_opcodes[] = {
    {"add", HK_INTEGERS, decode_sum, {0}},
    {"addc", HK_INTEGERS, decode_sum, {0}},
    {"sub", HK_INTEGERS, decode_sum, {0}},
    {"subc", HK_INTEGERS, decode_sum, {0}},
    {"mul", HK_INTEGERS, decode_multiply, {0}},
    {"mad", HK_INTEGERS, decode_multiply_add, {0}},
    {"madc", HK_INTEGERS, decode_multiply_add, {0}},
    {"mul24", HK_WORDS, decode_multiply24, {0}},
    {"mad24", HK_WORDS, decode_multiply24, {0}},
    {"div", HK_INTEGERS, decode_binary, {&divide_u32, &divide_u64, &divide_s32, &divide_s64}},
    {"rem",
     HK_INTEGERS,
     decode_binary,
     {&remainder_u32, &remainder_u64, &remainder_s32, &remainder_s64}},
    {"min", HK_INTEGERS, decode_binary, {&min_u32, &min_u64, &min_s32, &min_s64}},
    {"max", HK_INTEGERS, decode_binary, {&max_u32, &max_u64, &max_s32, &max_s64}},
    {"sad", HK_INTEGERS, decode_absolute_difference, {&max_u32, &max_u64, &max_s32, &max_s64}},
    {"neg", HK_SIGNED, decode_unary, {&negate32, &negate64}},
    {"abs", HK_SIGNED, decode_unary, {&absolute32, &absolute64}},
    {"dp4a", HK_WORDS, decode_dot, {&dot4}},
    {"dp2a", HK_WORDS, decode_dot, {&dot2}},
    {0}};
