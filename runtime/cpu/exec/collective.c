/* What the lanes of a warp work out together: shuffles, votes, matches and reductions. */
#include "cpu/exec/decoder.h"

static uint32_t group_of(const hk_meeting *meeting, uint32_t lane) {
    return meeting->members->u32[lane] & meeting->lanes;
}

enum { UP, DOWN, BUTTERFLY, INDEXED };

/* Reading a lane that takes no part is undefined, so it gives poison. */
HK_INLINE void shuffle_by(hk_meeting *meeting, uint32_t mode) {
    int32_t sources[HK_WARP];
    for (int32_t lane = 0; lane < HK_WARP; lane++) {
        const int32_t b = meeting->b->s32[lane] & 31;
        const int32_t segment = meeting->c->s32[lane] >> 8 & 31;
        const int32_t bound = (lane & segment) | (meeting->c->s32[lane] & 31 & ~segment);
        int32_t source = (lane & segment) | (b & ~segment);
        if (mode != INDEXED) source = mode == UP ? lane - b : mode == DOWN ? lane + b : lane ^ b;
        const bool in_range = mode == UP ? source >= bound : source <= bound;
        sources[lane] = in_range ? source : lane;
        meeting->predicate.u32[lane] = hk_truth(in_range);
    }
    for (int lane = 0; lane < HK_WARP; lane++)
        meeting->value.u32[lane] = meeting->a->u32[sources[lane]];
    for (int lane = 0; meeting->lanes != HK_ALL_LANES && lane < HK_WARP; lane++)
        meeting->value.u32[lane] |= hk_truth(!(meeting->lanes >> sources[lane] & 1));
}

static void shuffle(hk_meeting *meeting, uint32_t mode) {
    switch (mode) {
    case UP: shuffle_by(meeting, UP); break;
    case DOWN: shuffle_by(meeting, DOWN); break;
    case BUTTERFLY: shuffle_by(meeting, BUTTERFLY); break;
    default: shuffle_by(meeting, INDEXED);
    }
}

enum { ALL, ANY, UNIFORM, BALLOT };

static void vote(hk_meeting *meeting, uint32_t mode) {
    const uint32_t ayes = hk_true_lanes(meeting->a);
    for (uint32_t lane = 0; lane < HK_WARP; lane++) {
        const uint32_t group = meeting->members->u32[lane] & meeting->lanes;
        const uint32_t all = hk_truth((group & ayes) == group), any = hk_truth(group & ayes);
        meeting->value.u32[lane] = group & ayes;
        meeting->predicate.u32[lane] = mode == ALL ? all : mode == ANY ? any : all | ~any;
    }
}

/* A 64-bit value comes as a and b. */
static void match(hk_meeting *meeting, uint32_t mode) {
    const uint32_t *low = meeting->a->u32, *high = meeting->b->u32;
    for (uint32_t left = meeting->lanes; left;) {
        const uint32_t first = hk_first_lane(left);
        hk_lanes equal;
        for (int lane = 0; lane < HK_WARP; lane++)
            equal.u32[lane] =
                hk_truth(low[lane] == low[first]) & hk_truth(high[lane] == high[first]);
        const uint32_t same = hk_true_lanes(&equal) & left;
        HK_EACH_LANE(lane, same) {
            const uint32_t group = group_of(meeting, lane);
            const uint32_t all = hk_truth((group & same) == group);
            meeting->value.u32[lane] = group & (mode == ALL ? all : same);
            meeting->predicate.u32[lane] = all;
        }
        left &= ~same;
    }
}

enum { ADD, MIN, MAX, AND, OR, XOR, OPERATION = 7, SIGNED = 8 };

static uint32_t reduced(uint32_t a, uint32_t b, uint32_t mode) {
    const uint32_t sign = mode & SIGNED ? HK_SIGN32 : 0;
    switch (mode & OPERATION) {
    case ADD: return a + b;
    case MIN: return (a ^ sign) < (b ^ sign) ? a : b;
    case MAX: return (a ^ sign) > (b ^ sign) ? a : b;
    case AND: return a & b;
    case OR: return a | b;
    default: return a ^ b;
    }
}

static void reduce(hk_meeting *meeting, uint32_t mode) {
    for (uint32_t left = meeting->lanes; left;) {
        const uint32_t group = group_of(meeting, hk_first_lane(left));
        uint32_t total = meeting->a->u32[hk_first_lane(group)];
        HK_EACH_LANE(lane, group & (group - 1)) total = reduced(total, meeting->a->u32[lane], mode);
        HK_EACH_LANE(lane, group & left) meeting->value.u32[lane] = total;
        left &= ~group;
    }
    memset(&meeting->predicate, 0, HK_NARROW_BYTES);
}

static bool query_active(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    hk_fill_lanes(warp, op->slots[0], lanes, lanes);
    return true;
}

hk_slot hk_emit_collective(hk_decoder *decoder, hk_collective *collective, uint32_t members_operand,
                           hk_sources sources) {
    const hk_slot members = hk_source(decoder, members_operand, HK_PTX_B32);
    const hk_slot value = hk_temporary(decoder, false);
    const hk_slot slots[] = {value,    hk_temporary(decoder, false), members, sources.a, sources.b,
                             sources.c};
    hk_op *op = hk_emit(decoder, HK_OP_COLLECTIVE, 2, 4);
    for (size_t i = 0; i < HK_COUNT(slots); i++) op->slots[i] = slots[i] ? slots[i] : decoder->zero;
    op->collective = collective;
    op->mode = sources.mode;
    return value;
}

static hk_slot predicate_beside(hk_slot value) { return value + HK_BANKS; }

static void decode_shuffle(hk_decoder *decoder) {
    hk_take_one(decoder, "sync");
    hk_sources sources = {.mode = hk_take_one(decoder, "up down bfly idx")};
    sources.a = hk_source(decoder, 1, HK_PTX_B32);
    sources.b = hk_source(decoder, 2, HK_PTX_B32);
    sources.c = hk_source(decoder, 3, HK_PTX_B32);
    const hk_slot value = hk_emit_collective(decoder, shuffle, 4, sources);
    hk_result_pair(decoder, value, predicate_beside(value));
}

static void decode_vote(hk_decoder *decoder) {
    hk_take_one(decoder, "sync");
    const hk_sources sources = {.a = hk_source(decoder, 1, HK_PTX_PRED),
                                .mode = hk_take_one(decoder, "all any uni ballot")};
    const hk_slot value = hk_emit_collective(decoder, vote, 2, sources);
    hk_result(decoder, sources.mode == BALLOT ? value : predicate_beside(value));
}

static void decode_match(hk_decoder *decoder) {
    hk_take_one(decoder, "sync");
    hk_sources sources = {.mode = hk_take_one(decoder, "all any")};
    const hk_slot whole = hk_source(decoder, 1, decoder->type);
    sources.a = hk_resize_slot(decoder, whole, false, false);
    if (whole & HK_SLOT_WIDE) sources.b = hk_shift_down(decoder, whole, 32);
    const hk_slot value = hk_emit_collective(decoder, match, 2, sources);
    hk_result_pair(decoder, value, predicate_beside(value));
}

static void decode_reduce(hk_decoder *decoder) {
    hk_needs_target(decoder, 80);
    hk_take_one(decoder, "sync");
    hk_sources sources = {.mode = hk_take_one(decoder, "add min max and or xor")};
    if (decoder->type == HK_PTX_S32) sources.mode |= SIGNED;
    sources.a = hk_source(decoder, 1, decoder->type);
    hk_result(decoder, hk_emit_collective(decoder, reduce, 2, sources));
}

static void decode_active_mask(hk_decoder *decoder) {
    hk_result(decoder, hk_emit_query(decoder, query_active, 0, false));
}

const hk_opcode hk_collective_opcodes[] = {
    {"shfl", HK_TYPE(B32), decode_shuffle, {0}},
    {"vote", HK_TYPE(PRED) | HK_TYPE(B32), decode_vote, {0}},
    {"match", HK_TYPE(B32) | HK_TYPE(B64), decode_match, {0}},
    {"redux", HK_WORDS | HK_TYPE(B32), decode_reduce, {0}},
    {"activemask", HK_TYPE(B32), decode_active_mask, {0}},
    {0}};
