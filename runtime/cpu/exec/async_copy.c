/* cp.async. A GPU may land a copy at any time between its start and the wait for it, so here its
 * target holds poison for all that time. */
#include "cpu/exec/decoder.h"
#include "cpu/hazards/hazards.h"

enum { LONGEST_COPY = 16, MOST_PENDING = 4096 /* of a warp; then all land early */ };
enum { TARGET, SOURCE, SOURCE_BYTES };

/* What one instruction started. */
typedef struct hk_async_copy {
    uint32_t lanes; /* that have yet to land */
    uint32_t size;
    uint32_t groups[HK_WARP];
    char *targets[HK_WARP];
    char bytes[HK_WARP][LONGEST_COPY];
} copy;

/* Sizes that the compiler knows make each copy one move. */
HK_INLINE void move(char *to, const char *from, uint32_t size) {
    if (size == LONGEST_COPY)
        memcpy(to, from, LONGEST_COPY);
    else
        for (uint32_t at = 0; at < size; at += 4) memcpy(to + at, from + at, 4);
}

static void land(hk_warp *warp, copy *pending, uint32_t lanes) {
    if (warp->watch) hk_watch_landing(warp, lanes, pending->targets, pending->size);
    HK_EACH_LANE(lane, lanes) move(pending->targets[lane], pending->bytes[lane], pending->size);
    pending->lanes &= ~lanes;
}

/* Lands the copies in all but each lane's newest `spared` groups. The open group counts as one. */
static void land_older(hk_warp *warp, uint32_t lanes, uint32_t spared) {
    size_t kept = 0;
    for (copy *pending = warp->copies; pending != warp->copies + warp->copy_count; pending++) {
        uint32_t due = 0;
        HK_EACH_LANE(lane, pending->lanes & lanes) {
            due |= (uint32_t)(warp->copy_groups[lane] - pending->groups[lane] >= spared) << lane;
        }
        land(warp, pending, due);
        if (!pending->lanes) continue;
        if (pending != &warp->copies[kept]) warp->copies[kept] = *pending;
        kept++;
    }
    warp->copy_count = kept;
}

void hk_land_all_copies(hk_warp *warp, uint32_t lanes) {
    if (warp->copy_count) land_older(warp, lanes, 0);
}

/* A source that is cut short must still be aligned for the whole size. */
static bool read_partial(hk_warp *warp, const hk_op *op, uint32_t lane, uint32_t count, char *to) {
    const uint32_t size = op->mode;
    const uint64_t address = hk_input(warp, op, SOURCE)->u64[lane];
    if (count > size)
        return hk_warp_fault(warp, op, lane, HK_FAULT_OTHER,
                             "a cp.async of %u bytes has a source size of %u", size, count);
    memset(to, 0, LONGEST_COPY);
    if (!count) return true;
    const hk_place place = {HK_PTX_GLOBAL, address};
    const char *from = address % size ? NULL : hk_find_bytes(warp, op, lane, place, count);
    if (!from) from = hk_access_bytes(warp, op, lane, place, size, HK_READ);
    if (from) memcpy(to, from, count);
    return from;
}

static bool read_sources(hk_warp *warp, const hk_op *op, uint32_t lanes, copy *started) {
    const uint32_t *counts = hk_input(warp, op, SOURCE_BYTES)->u32;
    uint32_t whole = 0;
    char *sources[HK_WARP];
    HK_EACH_LANE(lane, lanes) whole |= (uint32_t)(counts[lane] == op->mode) << lane;
    if (!hk_locators[warp->code->variant](warp, op, whole, hk_input(warp, op, SOURCE),
                                          (hk_place){HK_PTX_GLOBAL, 0}, op->mode, HK_READ, sources))
        return false;
    HK_EACH_LANE(lane, whole) move(started->bytes[lane], sources[lane], op->mode);
    HK_EACH_LANE(lane, lanes & ~whole) {
        if (!read_partial(warp, op, lane, counts[lane], started->bytes[lane])) return false;
    }
    return true;
}

static bool start_copy(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    if (warp->copy_count == MOST_PENDING) hk_land_all_copies(warp, HK_ALL_LANES);
    if (hk_reserve(&warp->copies, &warp->copy_capacity, warp->copy_count + 1, sizeof(copy)) !=
        HK_OK)
        return hk_warp_out_of_memory(warp);
    copy *started = &warp->copies[warp->copy_count];
    if (!hk_locate(warp, op, lanes, op->mode, HK_WRITE, started->targets) ||
        !read_sources(warp, op, lanes, started))
        return false;
    char poison[LONGEST_COPY];
    memset(poison, HK_CPU_POISON_BYTE, sizeof poison);
    HK_EACH_LANE(lane, lanes) move(started->targets[lane], poison, op->mode);
    started->lanes = lanes;
    started->size = op->mode;
    memcpy(started->groups, warp->copy_groups, sizeof started->groups);
    warp->copy_count++;
    return true;
}

static bool commit_group(hk_warp *warp, HK_UNUSED const hk_op *op, uint32_t lanes) {
    HK_EACH_LANE(lane, lanes) warp->copy_groups[lane]++;
    return true;
}

static bool wait_for_groups(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    if (warp->copy_count) land_older(warp, lanes, op->mode);
    return true;
}

HK_OP(displace, u64, u64, a + b);

static void decode_copy(hk_decoder *decoder, bool only_longest) {
    hk_take_one(decoder, "shared shared::cta");
    hk_take_one(decoder, "global");
    const hk_address target = hk_address_source(decoder, 0, HK_PTX_SHARED);
    const hk_address source = hk_address_source(decoder, 1, HK_PTX_GLOBAL);
    const uint64_t size = hk_immediate(decoder, 2);
    if (size != LONGEST_COPY && (only_longest || (size != 4 && size != 8)))
        hk_refuse(decoder, ".ca copies 4, 8 or 16 bytes, and .cg copies 16");
    hk_slot slots[] = {[SOURCE] = source.base, [SOURCE_BYTES] = hk_constant(decoder, size, false)};
    if (source.offset) {
        const hk_slot offset = hk_constant(decoder, source.offset, true);
        slots[SOURCE] = hk_compute(decoder, &displace, source.base, .b = offset);
    }
    hk_take_cache_hints(decoder, decoder->statement->operand_count - 1);
    const bool has_policy = decoder->operands_taken > 3;
    if (decoder->statement->operand_count > 3U + has_policy) {
        const hk_ptx_operand *extra = hk_operand(decoder, 3);
        if (extra->variable && extra->variable->type == HK_PTX_PRED) /* ignore the source */
            slots[SOURCE_BYTES] = hk_select(decoder, hk_read(decoder, extra, HK_PTX_PRED),
                                            decoder->zero, slots[SOURCE_BYTES]);
        else
            slots[SOURCE_BYTES] = hk_read(decoder, extra, HK_PTX_U32);
    }
    hk_emit_access(decoder, start_copy, target, slots, 0, 3)->mode = (uint32_t)size;
}

static void decode_async(hk_decoder *decoder) {
    enum { CACHE_ALL, CACHE_GLOBAL, COMMIT, WAIT_GROUP, WAIT_ALL };
    hk_needs_target(decoder, 80);
    hk_take_one(decoder, "async");
    const uint32_t form = hk_take_one(decoder, "ca cg commit_group wait_group wait_all");
    const uint32_t spared = form == WAIT_GROUP ? (uint16_t)hk_immediate(decoder, 0) + 1 : 0;
    if (form < COMMIT)
        decode_copy(decoder, form == CACHE_GLOBAL);
    else
        hk_emit_action(decoder, form == COMMIT ? commit_group : wait_for_groups, NULL, 0, 0)->mode =
            spared;
}

const hk_opcode hk_async_copy_opcodes[] = {{"cp", HK_UNTYPED, decode_async, {0}}, {0}};
