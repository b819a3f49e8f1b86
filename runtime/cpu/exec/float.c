/* Floating-point arithmetic. The 16-bit formats are widened, computed as f32 and rounded back,
 * which rounds as once. An approximate instruction gives the nearest value, within any GPU's error.
 */
#include <float.h>

#include "cpu/exec/decoder.h"

enum { PROPAGATE_NAN = 1 }; /* the `mode` of min and max */

/* -0 is less than +0, and a NaN loses to a number. */
HK_INLINE uint32_t extreme32(float a, float b, bool largest, uint32_t mode) {
    const uint32_t x = hk_float_bits(a), y = hk_float_bits(b);
    uint32_t chosen = ((largest ? a > b : a < b) | (bool)isnan(b)) ? x : y;
    chosen = a == b ? (largest ? x & y : x | y) : chosen;
    const uint32_t spoiled = hk_truth(mode & PROPAGATE_NAN) & hk_truth(isunordered(a, b));
    return spoiled ? HK_NAN32 : hk_result32(hk_bits_float(chosen));
}

HK_INLINE uint64_t extreme64(double a, double b, bool largest) {
    const uint64_t x = hk_double_bits(a), y = hk_double_bits(b);
    uint64_t chosen = ((largest ? a > b : a < b) | (bool)isnan(b)) ? x : y;
    chosen = a == b ? (largest ? x & y : x | y) : chosen;
    return hk_result64(hk_bits_double(chosen), b, a, a);
}

/* The product is exact in f64. What the sum drops decides its last bit. */
HK_INLINE uint32_t fused_to_odd(float a, float b, float c) {
    const double product = (double)a * b;
    const double sum = product + c;
    const double part = sum - product;
    const double dropped = (product - (sum - part)) + (c - part);
    const uint64_t inexact = fabs(dropped) > 0;
    const uint64_t too_far = inexact & (hk_double_bits(dropped) ^ hk_double_bits(sum)) >> 63;
    return hk_double_odd_float(hk_bits_double((hk_double_bits(sum) - too_far) | inexact));
}

/* .ftz also flushes a result that only the coarser rounding of subnormals made normal. Twice the
 * result rounds as any other number does, and so tells. */
HK_INLINE uint32_t unless_tiny(float value, float twice) {
    return hk_result32(fabsf(value) == FLT_MIN && fabsf(twice) < 2 * FLT_MIN ? copysignf(0, value)
                                                                             : value);
}

/* The coarse f64 approximations see and give only the upper word. */
static double upper_word(double value) {
    const double kept = hk_bits_double(hk_double_bits(value) >> 32 << 32);
    return fabs(kept) < DBL_MIN ? copysign(0, value) : kept;
}

static uint64_t coarse(double value) {
    return isnan(value) ? (uint64_t)HK_NAN32 << 32 : hk_double_bits(upper_word(value));
}

HK_OP(add32, u32, f32, hk_result32(a + b));
HK_OP(add64, u64, f64, hk_result64(a + b, b, a, a));
HK_OP(subtract32, u32, f32, hk_result32(a - b));
HK_OP(subtract64, u64, f64, hk_result64(a - b, b, a, a));
HK_OP(multiply32, u32, f32, hk_result32((a * b)));
HK_OP(multiply64, u64, f64, hk_result64((a * b), b, a, a));
HK_OP(fused32, u32, f32, hk_result32(fmaf(a, b, c)));
HK_OP(fused64, u64, f64, hk_result64(fma(a, b, c), b, c, a));
HK_OP(fused16, u32, f32, fused_to_odd(a, b, c));
HK_OP(divide32, u32, f32, hk_result32(a / b));
HK_OP(divide64, u64, f64, hk_result64(a / b, a, b, b));
HK_OP(divide_fast, u32, f32, hk_result32(fabsf(b) > 0x1p126F ? a * copysignf(0, b) : a / b));
HK_OP(reciprocal32, u32, f32, hk_result32(1 / a));
HK_OP(reciprocal64, u64, f64, hk_result64(1 / a, a, a, a));
HK_OP(root32, u32, f32, hk_result32(sqrtf(a)));
HK_OP(root64, u64, f64, hk_result64(sqrt(a), a, a, a));
HK_OP(inverse_root32, u32, f32, hk_result32((float)(1 / sqrt((double)a))));
HK_OP(inverse_root64, u64, f64, hk_result64(1 / sqrt(a), a, a, a));
HK_SCALAR_OP(coarse_reciprocal, u64, f64, coarse(1 / upper_word(a)));
HK_SCALAR_OP(coarse_inverse_root, u64, f64, coarse(1 / sqrt(upper_word(a))));
HK_SCALAR_OP(sine, u32, f32, hk_result32(sinf(a)));
HK_SCALAR_OP(cosine, u32, f32, hk_result32(cosf(a)));
HK_SCALAR_OP(logarithm, u32, f32, hk_result32(log2f(a)));
HK_SCALAR_OP(power, u32, f32, hk_result32(exp2f(a)));
HK_SCALAR_OP(hyperbolic_tangent, u32, f32, hk_result32(tanhf(a)));

HK_OP(multiply_ftz, u32, f32, unless_tiny((a * b), (2 * a * b)));
HK_OP(fused_ftz, u32, f32, unless_tiny(fmaf(a, b, c), fmaf(2 * a, b, 2 * c)));
HK_OP(divide_ftz, u32, f32, unless_tiny(a / b, 2 * a / b));
HK_OP(reciprocal_ftz, u32, f32, unless_tiny(1 / a, 2 / a));

HK_OP(negate32, u32, f32, hk_result32(-a));
HK_OP(negate64, u64, f64, hk_result64(-a, a, a, a));
HK_OP(absolute32, u32, f32, hk_result32(fabsf(a)));
HK_OP(absolute64, u64, f64, hk_result64(fabs(a), a, a, a));
HK_OP(min32, u32, f32, extreme32(a, b, false, mode));
HK_OP(min64, u64, f64, extreme64(a, b, false));
HK_OP(max32, u32, f32, extreme32(a, b, true, mode));
HK_OP(max64, u64, f64, extreme64(a, b, true));
HK_OP(copy_sign32, u32, u32, (a & HK_SIGN32) | (b & ~HK_SIGN32));
HK_OP(copy_sign64, u64, u64, (a & HK_SIGN64) | (b & ~HK_SIGN64));

typedef struct recipe {
    const hk_lane_op *op;
    uint32_t operands;
    uint32_t mode;
    hk_rounding rounding;
    bool ftz, saturate, rectify;
} recipe;

static const hk_lane_op *flushing(const hk_lane_op *op) {
    if (op == &multiply32) return &multiply_ftz;
    if (op == &fused32) return &fused_ftz;
    if (op == &divide32) return &divide_ftz;
    return op == &reciprocal32 ? &reciprocal_ftz : op;
}

/* The row's ops are for f32, f64 and, if it needs its own, the 16-bit formats. */
static recipe start_recipe(hk_decoder *decoder, uint32_t operands) {
    const hk_lane_op *const *ops = decoder->opcode->ops;
    recipe made = {.op = ops[decoder->type == HK_PTX_F64], .operands = operands};
    if (!hk_type_in(decoder->type, HK_FLOATS) && ops[2]) made.op = ops[2];
    if (hk_type_in(decoder->type, HK_BFLOATS)) hk_needs_target(decoder, 80);
    made.ftz =
        !hk_type_in(decoder->type, HK_BFLOATS | HK_TYPE(F64)) && hk_take_modifier(decoder, "ftz");
    return made;
}

static hk_slot compute_part(hk_decoder *decoder, const recipe *how, const hk_slot operands[3],
                            uint32_t part) {
    const hk_ptx_type type = decoder->type;
    const bool is_short = !hk_type_in(type, HK_FLOATS);
    hk_slot in[3] = {0};
    for (uint32_t i = 0; i < how->operands; i++)
        in[i] = is_short ? hk_widen_half(decoder, operands[i], type, part, how->ftz)
                         : hk_flush(decoder, operands[i], how->ftz);
    hk_slot value = hk_compute(decoder, how->ftz ? flushing(how->op) : how->op, in[0], .b = in[1],
                               .c = in[2], .mode = how->mode, .rounding = how->rounding);
    if (how->saturate) value = hk_saturate(decoder, value);
    if (how->rectify) value = hk_rectify(decoder, value);
    return is_short ? hk_narrow_half(decoder, value, type, HK_NEAREST, how->ftz)
                    : hk_flush(decoder, value, how->ftz);
}

static void finish_recipe(hk_decoder *decoder, recipe how) {
    hk_slot operands[3] = {0};
    for (uint32_t i = 0; i < how.operands; i++)
        operands[i] = hk_source(decoder, i + 1, decoder->type);
    hk_slot value = compute_part(decoder, &how, operands, 0);
    if (hk_type_in(decoder->type, HK_PAIRS))
        value = hk_pack(decoder, value, compute_part(decoder, &how, operands, 1), 16);
    hk_result(decoder, value);
}

static void decode_arithmetic(hk_decoder *decoder) {
    const bool fused = decoder->opcode->ops[0] == &fused32;
    const bool is_short = !hk_type_in(decoder->type, HK_FLOATS);
    recipe how = start_recipe(decoder, fused ? 3 : 2);
    const int rounding = hk_take_any(decoder, is_short ? "rn" : "rn rz rm rp");
    how.rounding = rounding < 0 ? HK_NEAREST : (hk_rounding)rounding;
    how.saturate =
        hk_type_in(decoder->type, HK_HALVES | HK_TYPE(F32)) && hk_take_modifier(decoder, "sat");
    how.rectify = fused && is_short && hk_take_modifier(decoder, "relu");
    if (how.rectify) hk_needs_target(decoder, 80);
    finish_recipe(decoder, how);
}

static void decode_divide(hk_decoder *decoder) {
    recipe how = start_recipe(decoder, 2);
    const int approximation =
        decoder->type == HK_PTX_F32 ? hk_take_any(decoder, "approx full") : -1;
    if (approximation == 0) how.op = &divide_fast;
    if (approximation < 0) how.rounding = (hk_rounding)hk_take_one(decoder, "rn rz rm rp");
    finish_recipe(decoder, how);
}

static void decode_root_or_reciprocal(hk_decoder *decoder) {
    recipe how = start_recipe(decoder, 1);
    const hk_lane_op *coarse_op = decoder->opcode->ops[3];
    if (!hk_take_modifier(decoder, "approx"))
        how.rounding = (hk_rounding)hk_take_one(decoder, "rn rz rm rp");
    else if (decoder->type == HK_PTX_F64 && coarse_op && hk_take_modifier(decoder, "ftz"))
        how.op = coarse_op;
    finish_recipe(decoder, how);
}

static void decode_approximation(hk_decoder *decoder) {
    hk_take_one(decoder, "approx");
    if (decoder->type != HK_PTX_F32 || decoder->opcode->ops[0] == &hyperbolic_tangent)
        hk_needs_target(decoder, 75);
    finish_recipe(decoder, start_recipe(decoder, 1));
}

static void decode_sign(hk_decoder *decoder) { finish_recipe(decoder, start_recipe(decoder, 1)); }

static void decode_copy_sign(hk_decoder *decoder) {
    finish_recipe(decoder, start_recipe(decoder, 2));
}

static void decode_extreme(hk_decoder *decoder) {
    recipe how = start_recipe(decoder, 2);
    if (decoder->type != HK_PTX_F64 && hk_take_modifier(decoder, "NaN")) how.mode = PROPAGATE_NAN;
    if (how.mode || !hk_type_in(decoder->type, HK_FLOATS)) hk_needs_target(decoder, 80);
    finish_recipe(decoder, how);
}

/* bfloat16 has no add, sub or mul before sm_90. */
enum {
    IEEE = HK_FLOATS | HK_HALVES,
    ALL = IEEE | HK_BFLOATS,
    SINGLE = HK_TYPE(F32),
};

const hk_opcode hk_float_opcodes[] = {
    {"add", IEEE, decode_arithmetic, {&add32, &add64}},
    {"sub", IEEE, decode_arithmetic, {&subtract32, &subtract64}},
    {"mul", IEEE, decode_arithmetic, {&multiply32, &multiply64}},
    {"fma", ALL, decode_arithmetic, {&fused32, &fused64, &fused16}},
    {"mad", HK_FLOATS, decode_arithmetic, {&fused32, &fused64}},
    {"div", HK_FLOATS, decode_divide, {&divide32, &divide64}},
    {"rcp",
     HK_FLOATS,
     decode_root_or_reciprocal,
     {&reciprocal32, &reciprocal64, NULL, &coarse_reciprocal}},
    {"sqrt", HK_FLOATS, decode_root_or_reciprocal, {&root32, &root64}},
    {"rsqrt",
     HK_FLOATS,
     decode_root_or_reciprocal,
     {&inverse_root32, &inverse_root64, NULL, &coarse_inverse_root}},
    {"sin", SINGLE, decode_approximation, {&sine}},
    {"cos", SINGLE, decode_approximation, {&cosine}},
    {"lg2", SINGLE, decode_approximation, {&logarithm}},
    {"ex2", SINGLE | HK_HALVES, decode_approximation, {&power}},
    {"tanh", SINGLE | HK_HALVES, decode_approximation, {&hyperbolic_tangent}},
    {"neg", ALL, decode_sign, {&negate32, &negate64}},
    {"abs", ALL, decode_sign, {&absolute32, &absolute64}},
    {"min", ALL, decode_extreme, {&min32, &min64}},
    {"max", ALL, decode_extreme, {&max32, &max64}},
    {"copysign", HK_FLOATS, decode_copy_sign, {&copy_sign32, &copy_sign64}},
    {0}};
