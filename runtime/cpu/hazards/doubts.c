/* Following uninitialised bits through registers. An op with a doubtful input is tried with several
 * contents in those bits, and the bits of its result that vary are doubtful in turn. So a select, a
 * mask or a matrix product drops exactly what it does not use, and no op needs a rule of its own.
 */
#include <stdlib.h>

#include "cpu/exec/matrix.h"
#include "cpu/hazards/watch.h"

enum { MOST_SLOTS = 4 * HK_MOST_FRAGMENT }; /* of a matrix product */

/* Bytes for even and odd inputs: zero, NaN or -1, and large numbers of both signs in every type.
 * One more trial makes an input equal to its neighbour. */
static const uint8_t fillers[][2] = {{0, 0}, {0xFF, 0xFF}, {0x7B, 0xFB}, {0xFB, 0x7B}};

static size_t bytes_of(hk_slot slot) {
    return slot & HK_SLOT_WIDE ? HK_WIDE_BYTES : HK_NARROW_BYTES;
}

static size_t index_of(const hk_frame *frame, hk_slot slot) {
    const uint32_t wide = slot & HK_SLOT_WIDE;
    return (frame->registers[wide] + slot) / HK_NARROW_BYTES >> wide;
}

HK_INLINE hk_doubt *find_doubt(const hk_warp *warp, hk_slot slot, uint32_t lanes) {
    const uint32_t wide = slot & HK_SLOT_WIDE;
    const size_t index = index_of(&warp->path->frame, slot);
    if (slot & HK_SLOT_CONSTANT || index >= warp->watch->doubt_counts[wide]) return NULL;
    hk_doubt *doubt = &warp->watch->doubts[wide][index];
    return doubt->lanes & lanes ? doubt : NULL;
}

const hk_doubt *hk_doubt_in(const hk_warp *warp, hk_slot slot, uint32_t lanes) {
    return find_doubt(warp, slot, lanes);
}

bool hk_add_doubt(hk_warp *warp, hk_slot slot, uint32_t lane, uint64_t bits,
                  const hk_origin *origin) {
    const uint32_t wide = slot & HK_SLOT_WIDE;
    const size_t index = index_of(&warp->path->frame, slot);
    hk_doubt **doubts = &warp->watch->doubts[wide];
    size_t *count = &warp->watch->doubt_counts[wide];
    if (index >= *count) {
        const size_t before = *count;
        if (hk_reserve(doubts, count, index + 1, sizeof **doubts) != HK_OK)
            return hk_warp_out_of_memory(warp);
        for (size_t i = before; i < *count; i++) (*doubts)[i].lanes = 0;
    }
    hk_doubt *doubt = &(*doubts)[index];
    warp->doubtful_registers += !doubt->lanes;
    doubt->bits[lane] = doubt->lanes >> lane & 1 ? doubt->bits[lane] | bits : bits;
    doubt->origins[lane] = *origin;
    doubt->lanes |= 1U << lane;
    return true;
}

static void trust(hk_warp *warp, hk_doubt *doubt, uint32_t lanes) {
    if (!doubt || !doubt->lanes) return;
    doubt->lanes &= ~lanes;
    warp->doubtful_registers -= !doubt->lanes;
}

void hk_trust_outputs(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    for (uint32_t i = 0; warp->doubtful_registers && i < op->outputs; i++)
        trust(warp, find_doubt(warp, op->slots[i], lanes), lanes);
}

void hk_trust_frame(hk_warp *warp, const hk_frame *frame, uint32_t lanes) {
    for (uint32_t wide = 0; wide < 2; wide++)
        for (size_t i = index_of(frame, wide); i < warp->watch->doubt_counts[wide]; i++)
            trust(warp, &warp->watch->doubts[wide][i], lanes);
}

/* An op's registers while it is tried. */
typedef struct trial {
    const hk_doubt *const *doubts; /* by input */
    hk_lanes masks[MOST_SLOTS];    /* by input */
    hk_lanes saved[MOST_SLOTS];    /* by slot */
    hk_lanes first[MOST_SLOTS], varied[MOST_SLOTS];
} trial;

static void set_mask(hk_lanes *mask, const hk_doubt *doubt, hk_slot slot, uint32_t lanes) {
    memset(mask, 0, sizeof *mask);
    if (slot & HK_SLOT_WIDE)
        HK_EACH_LANE(lane, doubt->lanes & lanes) mask->u64[lane] = doubt->bits[lane];
    else
        HK_EACH_LANE(lane, doubt->lanes & lanes) mask->u32[lane] = (uint32_t)doubt->bits[lane];
}

static void fill_inputs(const hk_warp *warp, const hk_op *op, const trial *self, size_t round) {
    const hk_lanes *saved = self->saved + op->outputs;
    for (uint32_t i = 0; i < op->inputs; i++) {
        if (!self->doubts[i]) continue;
        const hk_slot slot = op->slots[op->outputs + i];
        hk_lanes filled;
        if (round < HK_COUNT(fillers))
            memset(&filled, fillers[round][i % 2], sizeof filled);
        else
            filled = saved[HK_MIN(i ^ 1, op->inputs - 1U)];
        for (int k = 0; k < HK_WARP; k++)
            filled.u64[k] =
                saved[i].u64[k] ^ ((saved[i].u64[k] ^ filled.u64[k]) & self->masks[i].u64[k]);
        memcpy(hk_register(warp, slot), &filled, bytes_of(slot));
    }
}

/* False for lanes that must wait for others. What they get then counts as defined. */
static bool evaluate(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    if (op->kind == HK_OP_COLLECTIVE) return hk_meet_at_once(warp, op, lanes);
    if (op->kind == HK_OP_WHOLE_WARP) return op->action(warp, op, lanes);
    op->loop(hk_output(warp, op, 0), hk_input(warp, op, 0), hk_input(warp, op, 1),
             hk_input(warp, op, 2), op->mode);
    return true;
}

static void run_trials(hk_warp *warp, const hk_op *op, uint32_t lanes, trial *self) {
    const uint32_t outputs = op->outputs, slots = outputs + op->inputs;
    for (uint32_t i = 0; i < slots; i++) self->saved[i] = *hk_register(warp, op->slots[i]);
    memset(self->varied, 0, outputs * sizeof *self->varied);
    for (size_t round = 0; round <= HK_COUNT(fillers); round++) {
        fill_inputs(warp, op, self, round);
        const bool evaluated = evaluate(warp, op, lanes);
        for (uint32_t i = 0; i < outputs; i++) {
            const hk_lanes *result = hk_output(warp, op, i);
            if (!round) self->first[i] = *result;
            for (int k = 0; evaluated && k < HK_WARP; k++)
                self->varied[i].u64[k] |= result->u64[k] ^ self->first[i].u64[k];
        }
        for (uint32_t i = 0; i < slots; i++)
            if (i < outputs || self->doubts[i - outputs])
                memcpy(hk_register(warp, op->slots[i]), &self->saved[i], bytes_of(op->slots[i]));
    }
}

/* From the lane's own inputs if it can, since most ops read no others. */
static hk_origin choose_origin(const hk_op *op, const trial *self, uint32_t lanes, uint32_t lane) {
    const hk_origin *own = NULL;
    hk_origin any = {0};
    for (uint32_t i = 0; i < op->inputs; i++) {
        const hk_doubt *doubt = self->doubts[i];
        if (!doubt) continue;
        if (doubt->lanes >> lane & 1 && (!own || doubt->origins[lane].computed))
            own = &doubt->origins[lane];
        if (!own) any = doubt->origins[hk_first_lane(doubt->lanes & lanes)];
    }
    return own ? *own : any;
}

static bool pass_on_doubts(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    const hk_doubt *doubts[MOST_SLOTS] = {0};
    trial self;
    self.doubts = doubts;
    hk_origin origins[HK_WARP];
    for (uint32_t i = 0; i < op->inputs; i++) {
        const hk_slot slot = op->slots[op->outputs + i];
        doubts[i] = find_doubt(warp, slot, lanes);
        if (doubts[i]) set_mask(&self.masks[i], doubts[i], slot, lanes);
    }
    run_trials(warp, op, lanes, &self);
    const bool computes = !hk_role_of(warp, op)->moves;
    HK_EACH_LANE(lane, lanes) {
        origins[lane] = choose_origin(op, &self, lanes, lane);
        origins[lane].computed |= computes;
    }
    hk_trust_outputs(warp, op, lanes);
    for (uint32_t i = 0; i < op->outputs; i++) {
        const hk_slot slot = op->slots[i];
        HK_EACH_LANE(lane, lanes) {
            const uint64_t bits =
                slot & HK_SLOT_WIDE ? self.varied[i].u64[lane] : self.varied[i].u32[lane];
            if (bits && !hk_add_doubt(warp, slot, lane, bits, &origins[lane])) return false;
        }
    }
    return true;
}

bool hk_follow_doubts(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    for (uint32_t i = 0; i < op->inputs; i++)
        if (find_doubt(warp, op->slots[op->outputs + i], lanes))
            return pass_on_doubts(warp, op, lanes);
    hk_trust_outputs(warp, op, lanes);
    return true;
}
