/* Comparing and choosing. A comparison is the set of relations for which it holds. */
#include "cpu/exec/decoder.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

#define WHEN(relation, condition) (hk_truth(mode & (relation)) & hk_truth(condition))
#define ORDER (WHEN(LESS, a < b) | WHEN(EQUAL, a == b) | WHEN(GREATER, a > b))

HK_OP(compare_u32, u32, u32, ORDER);
HK_OP(compare_u64, u32, u64, ORDER);
HK_OP(compare_s32, u32, s32, ORDER);
HK_OP(compare_s64, u32, s64, ORDER);
HK_OP(compare_f32, u32, f32, ORDER | WHEN(UNORDERED, isunordered(a, b)));
HK_OP(compare_f64, u32, f64, ORDER | WHEN(UNORDERED, isunordered(a, b)));

enum { AND, OR, XOR };
HK_OP(combine, u32, u32, (hk_truth(mode != XOR) & a & b) | (hk_truth(mode != AND) & (a ^ b)));

/* In the order of "finite infinite number notanumber normal subnormal". Zero counts as normal. */
static bool in_class(int class, uint32_t test) {
    const bool answers[] = {class != FP_NAN && class != FP_INFINITE,
                            class == FP_INFINITE,
                            class != FP_NAN,
                            class == FP_NAN,
                            class == FP_NORMAL || class == FP_ZERO,
                            class == FP_SUBNORMAL};
    return answers[test];
}

HK_SCALAR_OP(test32, u32, f32, hk_truth(in_class(fpclassify(a), mode)));
HK_SCALAR_OP(test64, u32, f64, hk_truth(in_class(fpclassify(a), mode)));

typedef struct comparison {
    hk_ptx_type type;
    uint32_t relations;
    int combiner; /* with the third source, or -1 */
    bool ftz;
} comparison;

static comparison take_comparison(hk_decoder *decoder, hk_ptx_type type) {
    /* A word's place in these lists, plus one, is its set of relations. */
    static const char *const for_floats = "lt eq le gt ne ge num nan ltu equ leu gtu neu geu";
    comparison made = {.type = type, .combiner = hk_take_any(decoder, "and or xor")};
    const bool is_float = hk_type_in(type, HK_FLOATS | HK_HALVES);
    int found =
        is_float || hk_type_is_signed(type) ? -1 : hk_take_any(decoder, "lo eq ls hi ne hs");
    if (found < 0) found = (int)hk_take_one(decoder, is_float ? for_floats : "lt eq le gt ne ge");
    made.relations = (uint32_t)found + 1;
    made.ftz = is_float && type != HK_PTX_F64 && hk_take_modifier(decoder, "ftz");
    return made;
}

static hk_slot comparable(hk_decoder *decoder, const comparison *how, uint32_t index,
                          uint32_t part) {
    const hk_slot value = hk_source(decoder, index, how->type);
    if (hk_type_in(how->type, HK_HALVES))
        return hk_widen_half(decoder, value, how->type, part, how->ftz);
    return hk_flush(decoder, hk_extend(decoder, value, how->type), how->ftz);
}

static hk_slot compare(hk_decoder *decoder, const comparison *how, uint32_t part) {
    static const hk_lane_op *const ops[][2] = {
        {&compare_u32, &compare_u64}, {&compare_s32, &compare_s64}, {&compare_f32, &compare_f64}};
    const int family =
        hk_type_in(how->type, HK_FLOATS | HK_HALVES) ? 2 : hk_type_is_signed(how->type);
    const hk_slot a = comparable(decoder, how, 1, part);
    const hk_slot b = comparable(decoder, how, 2, part);
    return hk_compute(decoder, ops[family][a & HK_SLOT_WIDE], a, .b = b, .mode = how->relations);
}

static hk_slot combined(hk_decoder *decoder, const comparison *how, hk_slot truth) {
    if (how->combiner < 0) return truth;
    const hk_slot other = hk_source(decoder, 3, HK_PTX_PRED);
    return hk_compute(decoder, &combine, truth, .b = other, .mode = (uint32_t)how->combiner);
}

static void decode_set_predicate(hk_decoder *decoder) {
    const comparison how = take_comparison(decoder, decoder->type);
    const hk_slot truth = compare(decoder, &how, 0);
    hk_slot second = 0;
    if (hk_operand(decoder, 0)->kind == HK_PTX_PAIR) {
        second = how.type == HK_PTX_F16X2 ? compare(decoder, &how, 1) : hk_invert(decoder, truth);
        second = combined(decoder, &how, second);
    }
    hk_result_pair(decoder, combined(decoder, &how, truth), second);
}

static void decode_set(hk_decoder *decoder) {
    const comparison how = take_comparison(decoder, hk_take_type(decoder, HK_SCALARS | HK_HALVES));
    hk_slot truth = combined(decoder, &how, compare(decoder, &how, 0));
    if (how.type == HK_PTX_F16X2)
        truth = hk_pack(decoder, truth, combined(decoder, &how, compare(decoder, &how, 1)), 16);
    uint32_t one = UINT32_MAX;
    if (decoder->type == HK_PTX_F32) one = hk_float_bits(1);
    if (hk_type_in(decoder->type, HK_HALVES)) one = 0x3C003C00;
    const hk_slot ones = hk_constant(decoder, one, false);
    hk_result(decoder, hk_compute(decoder, &combine, truth, .b = ones, .mode = AND));
}

static void finish_choice(hk_decoder *decoder, hk_slot predicate) {
    const hk_slot a = hk_source(decoder, 1, decoder->type);
    const hk_slot b = hk_source(decoder, 2, decoder->type);
    hk_result(decoder, hk_select(decoder, predicate, a, b));
}

static void decode_select(hk_decoder *decoder) {
    finish_choice(decoder, hk_source(decoder, 3, HK_PTX_PRED));
}

static void decode_select_by_sign(hk_decoder *decoder) {
    const hk_ptx_type type = hk_take_type(decoder, HK_TYPE(S32) | HK_TYPE(F32));
    const bool ftz = type == HK_PTX_F32 && hk_take_modifier(decoder, "ftz");
    const hk_slot c = hk_flush(decoder, hk_source(decoder, 3, type), ftz);
    finish_choice(decoder, hk_compute(decoder, type == HK_PTX_F32 ? &compare_f32 : &compare_s32, c,
                                      .mode = EQUAL | GREATER));
}

static void decode_test(hk_decoder *decoder) {
    const uint32_t test =
        hk_take_one(decoder, "finite infinite number notanumber normal subnormal");
    const hk_slot a = hk_source(decoder, 1, decoder->type);
    hk_result(decoder, hk_compute(decoder, a & HK_SLOT_WIDE ? &test64 : &test32, a, .mode = test));
}

const hk_opcode hk_compare_opcodes[] = {
    {"setp", HK_SCALARS | HK_HALVES, decode_set_predicate, {0}},
    {"set", HK_WORDS | HK_TYPE(U16) | HK_TYPE(S16) | HK_TYPE(F32) | HK_HALVES, decode_set, {0}},
    {"selp", HK_SCALARS, decode_select, {0}},
    {"slct", HK_SCALARS, decode_select_by_sign, {0}},
    {"testp", HK_FLOATS, decode_test, {0}},
    {0}};
