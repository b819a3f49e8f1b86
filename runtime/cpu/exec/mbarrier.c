/* Barriers that live in shared memory, which cuda::barrier and cuda::pipeline are made of. */
#include "cpu/exec/decoder.h"
#include "cpu/hazards/hazards.h"

/* The word: arrivals pending, arrivals expected, and the phase on top. */
enum { COUNT_BITS = 20, MOST_ARRIVALS = (1 << COUNT_BITS) - 1 };
#define PHASE HK_SIGN64

/* In the order of STEPS. */
typedef enum step { INIT, INVALIDATE, ARRIVE, DROP, TEST, PENDING, TEST_PARITY, AFTER_COPIES } step;
static const char STEPS[] = "init inval arrive arrive_drop test_wait pending_count";

HK_OP(pending_of, u32, u64, (a & MOST_ARRIVALS));

static bool is_valid(uint64_t word) { return (word & ~PHASE) >> 2 * COUNT_BITS == 0; }

static uint64_t after_arrival(uint64_t word, uint64_t count, bool drop) {
    word -= drop ? count << COUNT_BITS : 0;
    word -= count;
    return word & MOST_ARRIVALS ? word : (word ^ PHASE) | (word >> COUNT_BITS & MOST_ARRIVALS);
}

static bool take_step(hk_warp *warp, const hk_op *op, uint32_t lane, uint64_t *word) {
    const uint64_t operand = hk_input(warp, op, 1)->u64[lane];
    uint64_t *result = &hk_output(warp, op, 0)->u64[lane];
    if (op->mode != INIT && !is_valid(*word))
        return hk_warp_fault(warp, op, lane, HK_FAULT_UNINITIALIZED,
                             "an mbarrier is used before it is initialised");
    if (op->mode == INIT) {
        if (operand > MOST_ARRIVALS)
            return hk_warp_fault(warp, op, lane, HK_FAULT_OTHER,
                                 "an mbarrier counts at most %d arrivals", MOST_ARRIVALS);
        *word = operand << COUNT_BITS | operand;
    } else if (op->mode == INVALIDATE) {
        memset(word, HK_CPU_POISON_BYTE, sizeof *word);
    } else if (op->mode == TEST || op->mode == TEST_PARITY) {
        *result = hk_truth((*word ^ (op->mode == TEST ? operand : operand << 63)) & PHASE);
        if (warp->watch && *result) hk_watch_mbarrier_pass(warp, lane, word);
    } else if (operand > (*word & MOST_ARRIVALS)) {
        return hk_warp_fault(warp, op, lane, HK_FAULT_BARRIER,
                             "more threads arrive at an mbarrier than it expects");
    } else {
        *result = *word;
        if (operand) *word = after_arrival(*word, operand, op->mode == DROP);
        if (warp->watch) hk_watch_mbarrier_arrival(warp, lane, word, (*word ^ *result) & PHASE);
    }
    return true;
}

static bool act(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    char *words[HK_WARP];
    if (!hk_locate(warp, op, lanes, sizeof(uint64_t), HK_ATOMIC, words)) return false;
    if (op->mode == AFTER_COPIES) hk_land_all_copies(warp, lanes);
    const bool tests = op->mode == TEST || op->mode == TEST_PARITY;
    uint32_t waiting = 0;
    HK_EACH_LANE(lane, lanes) {
        if (!take_step(warp, op, lane, (uint64_t *)words[lane])) return false;
        if (tests && !hk_output(warp, op, 0)->u64[lane]) waiting |= 1U << lane;
    }
    if (!tests) warp->block->stalls = 0;
    return !waiting || hk_note_mbarrier_wait(warp, op, waiting);
}

static hk_slot emit_step(hk_decoder *decoder, step which, uint32_t address_operand,
                         hk_slot operand) {
    const hk_ptx_space space =
        hk_take_modifier(decoder, "shared shared::cta") ? HK_PTX_SHARED : HK_PTX_GENERIC;
    hk_slot slots[] = {hk_temporary(decoder, true), 0,
                       hk_resize_slot(decoder, operand, true, false)};
    hk_emit_access(decoder, act, hk_address_source(decoder, address_operand, space), slots, 1, 2)
        ->mode = which;
    return slots[0];
}

static void decode_mbarrier(hk_decoder *decoder) {
    hk_needs_target(decoder, 80);
    step which = (step)hk_take_one(decoder, STEPS);
    hk_take_modifier(decoder, "release acquire");
    hk_take_modifier(decoder, "cta");
    if (which == PENDING) {
        hk_result(decoder, hk_compute(decoder, &pending_of, hk_source(decoder, 1, HK_PTX_B64)));
    } else if (which <= INVALIDATE) {
        emit_step(decoder, which, 0,
                  which == INIT ? hk_source(decoder, 1, HK_PTX_U32) : decoder->zero);
    } else if (which == TEST) {
        if (hk_take_modifier(decoder, "parity")) which = TEST_PARITY;
        const hk_slot state = hk_source(decoder, 2, which == TEST ? HK_PTX_B64 : HK_PTX_U32);
        hk_result(decoder, emit_step(decoder, which, 1, state));
        hk_emit_poll(decoder, true);
    } else {
        const hk_slot count = hk_take_modifier(decoder, "noComplete")
                                  ? hk_source(decoder, 2, HK_PTX_U32)
                                  : hk_constant(decoder, 1, true);
        hk_result(decoder, emit_step(decoder, which, 1, count));
    }
}

/* The thread's copies land here. Without .noinc, it adds the arrival that it then makes. */
static void decode_arrive_after_copies(hk_decoder *decoder) {
    hk_needs_target(decoder, 80);
    hk_take_one(decoder, "async");
    hk_take_one(decoder, "mbarrier");
    hk_take_one(decoder, "arrive");
    emit_step(decoder, AFTER_COPIES, 0,
              hk_constant(decoder, hk_take_modifier(decoder, "noinc"), true));
}

const hk_opcode hk_mbarrier_opcodes[] = {{"mbarrier", HK_TYPE(B64), decode_mbarrier, {0}},
                                         {"cp", HK_TYPE(B64), decode_arrive_after_copies, {0}},
                                         {0}};
