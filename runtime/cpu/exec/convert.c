/* cvt, and the steps between floating formats that arithmetic uses too. */
#include "cpu/exec/decoder.h"

enum { WIDTH = 0xFF, SIGNED = 0x100, NAN_IS_ZERO = 0x200 }; /* an integer's type, as a `mode` */

HK_INLINE uint64_t largest(uint32_t mode) {
    return UINT64_MAX >> (64 - (mode & WIDTH)) >> (mode & SIGNED ? 1 : 0);
}

HK_INLINE int64_t smallest(uint32_t mode) { return mode & SIGNED ? (int64_t)~largest(mode) : 0; }

/* The value has no fraction. Out of range it saturates. */
static uint64_t double_integer(double value, uint32_t mode) {
    if (isnan(value)) {
        if (mode & NAN_IS_ZERO) return 0;
        return mode & SIGNED ? (uint64_t)smallest(mode) : largest(mode) / 2 + 1;
    }
    if (value >= (double)largest(mode)) return largest(mode);
    if (value <= (double)smallest(mode)) return (uint64_t)smallest(mode);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

HK_INLINE int32_t float_s32(float value) {
    const int32_t inside = (int32_t)(fabsf(value) < 0x1p31F ? value : 0);
    return value >= 0x1p31F ? INT32_MAX : value <= -0x1p31F ? INT32_MIN : inside;
}

HK_INLINE uint64_t clamped_signed(int64_t value, uint32_t mode) {
    return value < 0 ? (uint64_t)HK_MAX(value, smallest(mode))
                     : HK_MIN((uint64_t)value, largest(mode));
}

/* To and from f64, a NaN keeps its sign and as much of its payload as fits. */
HK_INLINE uint32_t double_float(double value) {
    const uint64_t bits = hk_double_bits(value);
    const uint32_t nan = (uint32_t)(bits >> 32 & HK_SIGN32) | 0x7FC00000 | (bits >> 29 & 0x7FFFFF);
    return isnan(value) ? nan : hk_float_bits((float)value);
}

static uint32_t double_half(double value, uint32_t rounding) {
    const uint32_t top = (uint32_t)(hk_double_bits(value) >> 32);
    if (isnan(value)) return (top >> 16 & 0x8000) | 0x7E00 | (top >> 10 & 0x3FF);
    return hk_float_half(hk_double_odd_float(value), rounding);
}

HK_INLINE uint32_t float_tensor(uint32_t bits) {
    return ((bits & HK_INFINITY32) == HK_INFINITY32 ? bits : bits + 0x1000) & ~UINT32_C(0x1FFF);
}

/* Whether `value` is a subnormal float even when rounded to all 24 bits. */
static bool is_tiny_float(double value, uint32_t rounding) {
    const bool rounds_away = rounding == (value < 0 ? HK_DOWN : HK_UP);
    if (rounds_away) return fabs(value) <= 0x1.FFFFFEp-127;
    return fabs(value) < (rounding == HK_NEAREST ? 0x1.FFFFFFp-127 : 0x1p-126);
}

HK_SCALAR_OP(flush_for_float, f64, f64, is_tiny_float(a, mode) ? copysign(0, a) : a);
HK_OP(flush32, u32, u32, hk_flush32(a));
HK_OP(flush16, u32, u32, a >> mode & 0x7C00 ? a >> mode : a >> mode & 0x8000);
/* Below this, a value is subnormal even when rounded to all 11 bits. */
HK_OP(flush_for_half, f32, f32, fabsf(a) < 0x1.FFEp-15F ? copysignf(0, a) : a);
HK_OP(saturate32, f32, f32, a > 0 ? HK_MIN(a, 1) : 0);
HK_OP(saturate64, f64, f64, a > 0 ? HK_MIN(a, 1) : 0);
HK_OP(rectify32, f32, f32, a <= 0 ? 0 : a);
HK_OP(tidy32, u32, f32, hk_result32(a));

HK_OP(from_half, u32, u32, hk_result32(hk_half_float(a >> mode)));
HK_OP(from_bfloat, u32, u32, a >> mode << 16);
HK_OP(to_half, u32, u32, hk_float_half(a, mode));
HK_OP(to_bfloat, u32, u32, hk_float_bfloat(a, mode));
HK_OP(to_tensor, u32, u32, float_tensor(a));
HK_OP(to_double, f64, f32, a);
HK_OP(to_float, u32, f64, double_float(a));
HK_OP(half_to_double, f64, u32, hk_half_float(a));
HK_SCALAR_OP(double_to_half, u32, f64, double_half(a, mode));

HK_OP(nearest32, u32, f32, hk_result32(rintf(a)));
HK_OP(truncate32, u32, f32, hk_result32(truncf(a)));
HK_OP(floor32, u32, f32, hk_result32(floorf(a)));
HK_OP(ceiling32, u32, f32, hk_result32(ceilf(a)));
HK_OP(nearest64, u64, f64, hk_result64(rint(a), a, a, a));
HK_OP(truncate64, u64, f64, hk_result64(trunc(a), a, a, a));
HK_OP(floor64, u64, f64, hk_result64(floor(a), a, a, a));
HK_OP(ceiling64, u64, f64, hk_result64(ceil(a), a, a, a));

HK_OP(float_to_s32, s32, f32, float_s32(a));
HK_SCALAR_OP(double_to_integer, u64, f64, double_integer(a, mode));

/* A compiler's own sequence for an unsigned value can make zero negative when rounding down. So it
 * goes through a signed one: if need be its half, with the dropped bit kept for the rounding. */
HK_INLINE int64_t signed_part(uint64_t value) {
    return (int64_t)(value >> 63 ? value >> 1 | (value & 1) : value);
}

HK_OP(s32_to_float, f32, s32, a);
HK_OP(s32_to_double, f64, s32, a);
HK_SCALAR_OP(s64_to_float, f32, s64, a);
HK_SCALAR_OP(s64_to_double, f64, s64, a);
HK_SCALAR_OP(u64_to_float, f32, u64, (float)signed_part(a) * (a >> 63 ? 2.0F : 1.0F));
HK_SCALAR_OP(u64_to_double, f64, u64, (double)signed_part(a) * (a >> 63 ? 2.0 : 1.0));

HK_SCALAR_OP(clamp_signed, u64, s64, clamped_signed(a, mode));
HK_SCALAR_OP(clamp_unsigned, u64, u64, HK_MIN(a, largest(mode)));

hk_slot hk_flush(hk_decoder *decoder, hk_slot value, bool ftz) {
    return ftz ? hk_compute(decoder, &flush32, value) : value;
}

hk_slot hk_saturate(hk_decoder *decoder, hk_slot value) {
    return hk_compute(decoder, value & HK_SLOT_WIDE ? &saturate64 : &saturate32, value);
}

hk_slot hk_rectify(hk_decoder *decoder, hk_slot value) {
    return hk_compute(decoder, &rectify32, value);
}

hk_slot hk_widen_half(hk_decoder *decoder, hk_slot value, hk_ptx_type type, uint32_t part,
                      bool ftz) {
    if (ftz)
        return hk_compute(decoder, &from_half,
                          hk_compute(decoder, &flush16, value, .mode = 16 * part));
    return hk_compute(decoder, hk_type_in(type, HK_HALVES) ? &from_half : &from_bfloat, value,
                      .mode = 16 * part);
}

hk_slot hk_narrow_half(hk_decoder *decoder, hk_slot value, hk_ptx_type type, hk_rounding rounding,
                       bool ftz) {
    if (ftz) value = hk_compute(decoder, &flush_for_half, value);
    return hk_compute(decoder, hk_type_in(type, HK_HALVES) ? &to_half : &to_bfloat, value,
                      .mode = rounding);
}

enum {
    WHOLE = HK_INTEGERS | HK_TYPE(U8) | HK_TYPE(S8),
    SHORT_FLOATS = HK_HALVES | HK_BFLOATS,
    FRACTIONAL = HK_FLOATS | HK_TYPE(F16) | HK_TYPE(BF16)
};

static uint32_t integer_mode(hk_ptx_type type) {
    return hk_ptx_type_bits(type) | (hk_type_is_signed(type) ? SIGNED : 0);
}

static hk_slot clamp(hk_decoder *decoder, hk_slot value, bool is_signed, uint32_t mode) {
    return hk_compute(decoder, is_signed ? &clamp_signed : &clamp_unsigned,
                      hk_resize_slot(decoder, value, true, is_signed), .mode = mode);
}

static hk_slot integer_to_integer(hk_decoder *decoder, hk_ptx_type to, hk_ptx_type from) {
    hk_slot value = hk_extended_source(decoder, 1, from);
    if (hk_take_modifier(decoder, "sat"))
        value = clamp(decoder, value, hk_type_is_signed(from), integer_mode(to));
    return hk_extend(
        decoder, hk_resize_slot(decoder, value, hk_type_is_wide(to), hk_type_is_signed(from)), to);
}

/* Gives an f32 or an f64. */
static hk_slot float_source(hk_decoder *decoder, uint32_t index, hk_ptx_type type, bool ftz) {
    const hk_slot value = hk_source(decoder, index, type);
    if (type == HK_PTX_F16 && decoder->type == HK_PTX_F64)
        return hk_compute(decoder, &half_to_double, value);
    if (hk_type_in(type, SHORT_FLOATS)) return hk_widen_half(decoder, value, type, 0, false);
    return hk_flush(decoder, value, ftz && type == HK_PTX_F32);
}

static hk_slot round_to_whole(hk_decoder *decoder, hk_slot value, uint32_t rounding) {
    static const hk_lane_op *const ops[][4] = {{&nearest32, &truncate32, &floor32, &ceiling32},
                                               {&nearest64, &truncate64, &floor64, &ceiling64}};
    return hk_compute(decoder, ops[value & HK_SLOT_WIDE][rounding], value);
}

static hk_slot float_to_integer(hk_decoder *decoder, hk_ptx_type to, hk_ptx_type from) {
    const uint32_t rounding = hk_take_one(decoder, "rni rzi rmi rpi");
    hk_slot value = float_source(decoder, 1, from, hk_take_modifier(decoder, "ftz"));
    hk_take_modifier(decoder, "sat");
    if (rounding != HK_TO_ZERO) value = round_to_whole(decoder, value, rounding);
    if (from != HK_PTX_F64 && to == HK_PTX_S32) return hk_compute(decoder, &float_to_s32, value);
    const uint32_t nan = from != HK_PTX_F64 && !hk_type_is_wide(to) ? NAN_IS_ZERO : 0;
    if (from != HK_PTX_F64) value = hk_compute(decoder, &to_double, value);
    return hk_compute(decoder, &double_to_integer, value, .mode = integer_mode(to) | nan);
}

/* From an f32 or an f64. */
static hk_slot to_format(hk_decoder *decoder, hk_slot value, hk_ptx_type to, hk_rounding rounding) {
    const bool wide = value & HK_SLOT_WIDE;
    if (to == HK_PTX_F64) return wide ? value : hk_compute(decoder, &to_double, value);
    if (to == HK_PTX_F32)
        return wide ? hk_compute(decoder, &to_float, value, .rounding = rounding) : value;
    if (wide) return hk_compute(decoder, &double_to_half, value, .mode = rounding);
    return hk_narrow_half(decoder, value, to, rounding, false);
}

static hk_slot integer_to_float(hk_decoder *decoder, hk_ptx_type to, hk_ptx_type from) {
    static const hk_lane_op *const ops[][2] = {{&s32_to_float, &s32_to_double},
                                               {&s64_to_float, &s64_to_double},
                                               {&u64_to_float, &u64_to_double}};
    const hk_rounding rounding = (hk_rounding)hk_take_one(decoder, "rn rz rm rp");
    hk_slot value = hk_extended_source(decoder, 1, from);
    if (from == HK_PTX_U32) value = hk_resize_slot(decoder, value, true, false);
    const uint32_t family = from == HK_PTX_U64 ? 2 : value & HK_SLOT_WIDE;
    value = hk_compute(decoder, ops[family][to != HK_PTX_F32], value, .rounding = rounding);
    if (to == HK_PTX_F32) hk_take_modifier(decoder, "ftz");
    if (hk_take_modifier(decoder, "sat")) value = hk_saturate(decoder, value);
    return to_format(decoder, value, to, rounding);
}

static hk_slot float_to_float(hk_decoder *decoder, hk_ptx_type to, hk_ptx_type from) {
    const bool narrows = hk_ptx_type_bits(to) < hk_ptx_type_bits(from) || hk_type_in(to, HK_PAIRS);
    const hk_rounding rounding =
        narrows ? (hk_rounding)hk_take_one(decoder, "rn rz rm rp") : HK_NEAREST;
    const int to_whole = to == from ? hk_take_any(decoder, "rni rzi rmi rpi") : -1;
    const bool ftz = (to == HK_PTX_F32 || from == HK_PTX_F32) && hk_take_modifier(decoder, "ftz");
    const bool saturate = hk_take_modifier(decoder, "sat");
    const bool rectify =
        from == HK_PTX_F32 && hk_type_in(to, SHORT_FLOATS) && hk_take_modifier(decoder, "relu");
    const uint32_t count = hk_type_in(to, HK_PAIRS) ? 2 : 1;
    if (rectify || count == 2) hk_needs_target(decoder, 80);
    hk_slot parts[2];
    for (uint32_t i = 0; i < count; i++) {
        hk_slot value = float_source(decoder, i + 1, from, ftz && to != HK_PTX_F16);
        if (to_whole >= 0) value = round_to_whole(decoder, value, (uint32_t)to_whole);
        if (from == HK_PTX_F32 && ftz) value = hk_compute(decoder, &tidy32, value);
        if (from == HK_PTX_F64 && ftz)
            value = hk_compute(decoder, &flush_for_float, value, .mode = rounding);
        if (saturate) value = hk_saturate(decoder, value);
        if (rectify) value = hk_rectify(decoder, value);
        parts[i] =
            hk_flush(decoder, to_format(decoder, value, to, rounding), ftz && to == HK_PTX_F32);
    }
    return count == 2 ? hk_pack(decoder, parts[1], parts[0], 16) : parts[0];
}

static hk_slot saturate_and_pack(hk_decoder *decoder, hk_ptx_type to) {
    const uint32_t bits = hk_ptx_type_bits(to);
    hk_take_one(decoder, "sat");
    hk_take_type(decoder, HK_TYPE(S32));
    if (bits > 16) hk_refuse(decoder, "its types are not supported");
    hk_slot parts[2];
    for (uint32_t i = 0; i < 2; i++) {
        const hk_slot value =
            clamp(decoder, hk_source(decoder, i + 1, HK_PTX_S32), true, integer_mode(to));
        parts[i] = hk_resize_slot(decoder, value, false, false);
    }
    const hk_slot pair = hk_pack(decoder, parts[1], parts[0], bits);
    if (bits >= 16) return pair;
    return hk_pack(decoder, pair, hk_source(decoder, 3, hk_take_type(decoder, HK_TYPE(B32))),
                   2 * bits);
}

static hk_slot converted(hk_decoder *decoder, hk_ptx_type to) {
    if (hk_type_in(to, HK_TYPE(U4) | HK_TYPE(S4))) hk_take_one(decoder, "pack");
    if (hk_type_in(to, HK_TYPE(U4) | HK_TYPE(S4)) ||
        (hk_type_in(to, WHOLE) && hk_take_modifier(decoder, "pack")))
        return saturate_and_pack(decoder, to);
    /* Before sm_90, these formats convert only from f32. */
    const bool is_new = hk_type_in(to, HK_BFLOATS | HK_PAIRS | HK_TYPE(TF32));
    const uint32_t sources = (WHOLE | FRACTIONAL) & ~(to == HK_PTX_F32 ? 0 : HK_TYPE(BF16));
    const hk_ptx_type from = hk_take_type(decoder, is_new ? HK_TYPE(F32) : sources);
    if (is_new || from == HK_PTX_BF16) hk_needs_target(decoder, 80);
    if (to == HK_PTX_TF32) {
        hk_take_one(decoder, "rna");
        return hk_compute(decoder, &to_tensor, hk_source(decoder, 1, from));
    }
    if (hk_type_in(to, WHOLE))
        return (hk_type_in(from, WHOLE) ? integer_to_integer : float_to_integer)(decoder, to, from);
    return (hk_type_in(from, WHOLE) ? integer_to_float : float_to_float)(decoder, to, from);
}

static void decode_convert(hk_decoder *decoder) {
    hk_result(decoder, converted(decoder, decoder->type));
}

const hk_opcode hk_convert_opcodes[] = {
    {"cvt",
     WHOLE | FRACTIONAL | HK_PAIRS | HK_TYPE(TF32) | HK_TYPE(U4) | HK_TYPE(S4),
     decode_convert,
     {0}},
    {0}};
