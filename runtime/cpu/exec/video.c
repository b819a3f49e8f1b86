/* The video instructions, on a whole word or on its halves or bytes. */
#include "cpu/exec/decoder.h"

/* In the order of OPERATIONS. */
typedef enum operation {
    ADD,
    SUBTRACT,
    AVERAGE,
    DISTANCE,
    MIN,
    MAX,
    LEFT,
    RIGHT,
    COMPARE
} operation;
static const char *const OPERATIONS[] = {"vadd", "vsub", "vavrg", "vabsdiff", "vmin",
                                         "vmax", "vshl", "vshr",  "vset"};

typedef enum finish { MERGE, THEN_ADD, THEN_MIN, THEN_MAX } finish;

/* An op's `mode`. */
typedef union video {
    uint32_t mode;
    struct {
        unsigned operation : 4, finish : 2, bits : 6, parts : 4;
        unsigned relations : 3; /* less, equal, greater */
        unsigned a_signed : 1, b_signed : 1, d_signed : 1, saturate : 1, wrap : 1;
    };
} video;

static int64_t part_of(uint32_t word, uint32_t bits, uint32_t index, bool is_signed) {
    const int64_t sign = is_signed ? INT64_C(1) << (bits - 1) : 0;
    return ((word >> bits * index & UINT32_MAX >> (32 - bits)) ^ sign) - sign;
}

static int64_t operate(video how, int64_t a, int64_t b) {
    const int64_t shift = how.wrap ? b & 31 : HK_MIN((uint32_t)b, 32);
    switch (how.operation) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case AVERAGE: return (a + b + (a + b >= 0)) >> 1;
    case DISTANCE: return a > b ? a - b : b - a;
    case MIN: return HK_MIN(a, b);
    case MAX: return HK_MAX(a, b);
    case LEFT: return (int64_t)((uint64_t)a << shift << 30) >> 30; /* it keeps 34 bits */
    case RIGHT: return a >> shift;
    default: return how.relations >> ((a >= b) + (a > b)) & 1;
    }
}

static uint32_t compute(uint32_t a, uint32_t b, uint32_t c, video how) {
    const uint32_t ones = UINT32_MAX >> (32 - how.bits);
    const int64_t largest = ones >> how.d_signed, smallest = how.d_signed ? -largest - 1 : 0;
    const int64_t third = part_of(c, 32, 0, how.d_signed);
    for (uint32_t i = 0; i < 32U / how.bits; i++) {
        if (!(how.parts >> i & 1)) continue;
        int64_t value = operate(how, part_of(a, how.bits, i, how.a_signed),
                                part_of(b, how.bits, i, how.b_signed));
        if (how.saturate) value = HK_MAX(HK_MIN(value, largest), smallest);
        const uint32_t shift = how.bits * i;
        if (how.finish == MERGE)
            c = (c & ~(ones << shift)) | ((uint32_t)value & ones) << shift;
        else if (how.finish == THEN_ADD)
            c += (uint32_t)value;
        else
            c = (uint32_t)((value < third) == (how.finish == THEN_MIN) ? value : third);
    }
    return c;
}

/* Each 4 bits of `mode` pick a part from b:a; its top says whether parts are halves. */
static uint32_t gather(uint32_t a, uint32_t b, uint32_t mode) {
    const uint32_t bits = mode >> 31 ? 16 : 8;
    uint32_t word = 0;
    for (uint32_t i = 0; i < 32 / bits; i++)
        word |=
            (uint32_t)(((uint64_t)b << 32 | a) >> bits * (mode >> 4 * i & 7) & ((1U << bits) - 1))
            << bits * i;
    return word;
}

HK_SCALAR_OP(video_op, u32, u32, compute(a, b, c, (video){mode}));
HK_SCALAR_OP(gather_parts, u32, u32, gather(a, b, mode));

/* The digits of a selector such as .b3210, 4 bits each, and how many there are. */
static uint32_t read_selector(hk_decoder *decoder, const char *suffix, uint32_t bits,
                              uint32_t limit, uint32_t *count) {
    uint32_t digits = 0;
    bool valid = suffix[0] == (bits == 8 ? 'b' : 'h') && suffix[1];
    for (*count = 0; valid && suffix[*count + 1]; ++*count) {
        const uint32_t digit = (uint32_t)(suffix[*count + 1] - '0');
        valid = digit < limit && *count < 4;
        digits = digits << 4 | digit;
    }
    if (!valid) hk_refuse(decoder, "the selector .%s is not supported", suffix);
    return valid ? digits : 0;
}

static hk_slot plain_source(hk_decoder *decoder, uint32_t index) {
    hk_ptx_operand operand = *hk_operand(decoder, index);
    operand.suffix = NULL;
    return hk_read(decoder, &operand, HK_PTX_B32);
}

static hk_slot selected_source(hk_decoder *decoder, uint32_t index, uint32_t bits, bool is_signed) {
    static const hk_ptx_type part_types[][2] = {{HK_PTX_U8, HK_PTX_S8}, {HK_PTX_U16, HK_PTX_S16}};
    const char *suffix = hk_operand(decoder, index)->suffix;
    uint32_t count = 0;
    if (!suffix) return plain_source(decoder, index);
    if (bits < 32) {
        const uint32_t digits = read_selector(decoder, suffix, bits, 64 / bits, &count);
        if (count != 32 / bits)
            hk_refuse(decoder, "the selector .%s is too short or too long", suffix);
        const hk_slot a = plain_source(decoder, 1);
        return hk_compute(decoder, &gather_parts, a, .b = plain_source(decoder, 2),
                          .mode = digits | (bits == 16 ? HK_SIGN32 : 0));
    }
    bits = suffix[0] == 'b' ? 8 : 16;
    const uint32_t part = read_selector(decoder, suffix, bits, 32 / bits, &count) & 3;
    return hk_extend(decoder, hk_shift_down(decoder, plain_source(decoder, index), part * bits),
                     part_types[bits == 16][is_signed]);
}

static video take_video(hk_decoder *decoder) {
    const char *name = decoder->opcode->name;
    const char last = name[strlen(name) - 1];
    video how = {0};
    while (!hk_starts_with(name, OPERATIONS[how.operation])) how.operation++;
    how.bits = last == '2' ? 16 : last == '4' ? 8 : 32;
    how.parts = 15;
    if (how.operation == COMPARE) {
        how.a_signed = decoder->type == HK_PTX_S32;
        how.relations = hk_take_one(decoder, "lt eq le gt ne ge") + 1;
    } else {
        how.d_signed = decoder->type == HK_PTX_S32;
        how.a_signed = hk_take_type(decoder, HK_WORDS) == HK_PTX_S32;
        how.saturate = hk_take_modifier(decoder, "sat");
    }
    how.b_signed = hk_take_type(decoder, HK_WORDS) == HK_PTX_S32;
    if (how.operation == LEFT || how.operation == RIGHT)
        how.wrap = hk_take_one(decoder, "clamp wrap");
    how.finish = (unsigned)(hk_take_any(decoder, how.bits == 32 ? "add min max" : "add") + 1);
    return how;
}

static void decode_video(hk_decoder *decoder) {
    video how = take_video(decoder);
    hk_ptx_operand result = *hk_operand(decoder, 0);
    if (result.suffix && how.bits < 32) {
        uint32_t count = 0;
        uint32_t digits = read_selector(decoder, result.suffix, how.bits, 32 / how.bits, &count);
        for (how.parts = 0; count--; digits >>= 4) how.parts |= 1U << (digits & 3);
        result.suffix = NULL;
    }
    const hk_slot a = selected_source(decoder, 1, how.bits, how.a_signed);
    const hk_slot b = selected_source(decoder, 2, how.bits, how.b_signed);
    const hk_slot c = how.bits < 32 || how.finish != MERGE ? hk_source(decoder, 3, HK_PTX_B32) : 0;
    hk_write(decoder, &result, hk_compute(decoder, &video_op, a, .b = b, .c = c, .mode = how.mode),
             HK_PTX_B32);
}

#define ROW(name)                                                                                  \
    {                                                                                              \
        name, HK_WORDS, decode_video, { 0 }                                                        \
    }
#define ROWS(name) ROW(name), ROW(name "2"), ROW(name "4")

const hk_opcode hk_video_opcodes[] = {
    ROWS("vadd"),  ROWS("vsub"),  ROWS("vabsdiff"), ROWS("vmin"), ROWS("vmax"), ROWS("vset"),
    ROW("vavrg2"), ROW("vavrg4"), ROW("vshl"),      ROW("vshr"),  {0}};
