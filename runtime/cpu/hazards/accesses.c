/* An op that touches memory, before it runs: the order that it gives, its races, and the doubtful
 * bits that it moves. A stray access is left for the op itself to report. */
#include "cpu/hazards/watch.h"

enum { TILE_ROWS = 8, HALF = 2, WORD = 4 };
enum { COPY_SOURCE = 1, COPY_SOURCE_BYTES = 2 }; /* inputs of a cp.async */

static uint64_t low_bytes(uint32_t size) { return UINT64_MAX >> (64 - 8 * size); }

static hk_place place_of(const hk_touch *touch, uint32_t lane, uint64_t at) {
    return (hk_place){touch->space, touch->addresses[lane] + at};
}

/* These two move `size` bytes between a place and byte `at` of a lane's register. */

static bool load_doubt(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place, uint32_t size,
                       hk_slot slot, uint32_t at) {
    hk_origin origin;
    const uint64_t bits = hk_doubtful_bits(warp, op, lane, place, size, &origin);
    return !bits || hk_add_doubt(warp, slot, lane, bits << 8 * at, &origin);
}

/* A mere copy may go to global memory if it came from there, or could be padding. */
static bool store_doubt(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place,
                        uint32_t size, hk_slot slot, uint32_t at) {
    const hk_doubt *doubt = hk_doubt_in(warp, slot, 1U << lane);
    const uint64_t bits = doubt ? doubt->bits[lane] >> 8 * at & low_bytes(size) : 0;
    if (!bits) return true;
    const hk_origin *origin = &doubt->origins[lane];
    if (place.space == HK_PTX_GLOBAL &&
        (origin->computed || (origin->space != HK_PTX_GLOBAL && !origin->may_be_padding)))
        return hk_note_use(warp, op, lane, origin, "reaches a store to global memory");
    return hk_store_doubt(warp, lane, place, size, bits, origin);
}

/* A small atomic is made of a wider one, whose other bytes may be uninitialised. */
static bool check_update(hk_warp *warp, const hk_touch *touch) {
    HK_EACH_LANE(lane, touch->lanes) {
        hk_origin origin;
        if (hk_doubtful_bits(warp, touch->op, lane, place_of(touch, lane, 0), touch->size,
                             &origin) != low_bytes(touch->size))
            continue;
        const bool read_here = origin.op == hk_op_number(warp, touch->op);
        return hk_note_use(warp, touch->op, lane, &origin,
                           read_here ? NULL : "is updated by an atomic");
    }
    return true;
}

static bool load_elements(hk_warp *warp, const hk_touch *touch, uint32_t size) {
    const hk_op *op = touch->op;
    HK_EACH_LANE(lane, touch->lanes) {
        for (uint32_t i = 0; i < op->outputs; i++)
            if (!load_doubt(warp, op, lane, place_of(touch, lane, (uint64_t)i * size), size,
                            op->slots[i], 0))
                return false;
    }
    return true;
}

static bool store_elements(hk_warp *warp, const hk_touch *touch, uint32_t size) {
    const hk_op *op = touch->op;
    hk_mark_written(warp, touch);
    for (uint32_t i = 0; warp->doubtful_registers && i < touch->size / size; i++) {
        const hk_slot slot = op->slots[op->outputs + 1 + i];
        HK_EACH_LANE(lane, hk_doubt_in(warp, slot, touch->lanes) ? touch->lanes : 0) {
            if (!store_doubt(warp, op, lane, place_of(touch, lane, (uint64_t)i * size), size, slot,
                             0))
                return false;
        }
    }
    return true;
}

/* Each lane points to a row of a tile, and each gets two neighbouring elements of each tile. */
static bool load_tiles(hk_warp *warp, const hk_touch *touch) {
    const hk_op *op = touch->op;
    HK_EACH_LANE(lane, touch->lanes) {
        const uint32_t row = lane % TILE_ROWS;
        for (uint32_t column = 0; column < TILE_ROWS; column++) {
            const uint32_t element = op->mode ? column * TILE_ROWS + row : row * TILE_ROWS + column;
            if (!load_doubt(warp, op, element / 2, place_of(touch, lane, (uint64_t)column * HALF),
                            HALF, op->slots[lane / TILE_ROWS], element % 2 * HALF))
                return false;
        }
    }
    return true;
}

static bool copy_doubts(hk_warp *warp, const hk_touch *target) {
    const hk_op *op = target->op;
    const uint32_t *counts = hk_input(warp, op, COPY_SOURCE_BYTES)->u32;
    hk_touch source = {.op = op, .size = target->size, .space = HK_PTX_GLOBAL};
    HK_EACH_LANE(lane, target->lanes) {
        source.addresses[lane] = hk_input(warp, op, COPY_SOURCE)->u64[lane];
        if (counts[lane] == source.size && source.addresses[lane] % source.size == 0)
            source.lanes |= 1U << lane;
    }
    hk_mark_written(warp, target);
    HK_EACH_LANE(lane, hk_is_all_written(warp, &source) ? 0 : source.lanes) {
        for (uint32_t at = 0; at < source.size; at += WORD) {
            hk_origin origin;
            const uint64_t bits =
                hk_doubtful_bits(warp, op, lane, place_of(&source, lane, at), WORD, &origin);
            if (bits &&
                !hk_store_doubt(warp, lane, place_of(target, lane, at), WORD, bits, &origin))
                return false;
        }
    }
    return true;
}

static bool move_doubts(hk_warp *warp, const hk_touch *touch, const hk_role *role) {
    switch (role->kind) {
    case HK_ROLE_STORE: return store_elements(warp, touch, role->size);
    case HK_ROLE_COPY: return copy_doubts(warp, touch);
    case HK_ROLE_MBARRIER: hk_mark_written(warp, touch); return true;
    default: break;
    }
    if (hk_is_all_written(warp, touch)) return true;
    if (role->kind == HK_ROLE_TILES) return load_tiles(warp, touch);
    if (role->kind == HK_ROLE_ATOMIC && !role->overwrites) return check_update(warp, touch);
    if (role->swaps) return true; /* the atomicCAS that follows is checked */
    if (!load_elements(warp, touch, role->size)) return false;
    if (role->overwrites) hk_mark_written(warp, touch);
    return true;
}

static void gather_values(const hk_warp *warp, hk_touch *touch, uint32_t size) {
    for (size_t i = 0; i < touch->size / size; i++) {
        const hk_lanes *from = hk_input(warp, touch->op, (uint32_t)i + 1);
        HK_EACH_LANE(lane, touch->lanes) {
            hk_copy_small(touch->values[lane] + i * size,
                          size == 8 ? (const void *)&from->u64[lane] : &from->u32[lane], size);
        }
    }
}

/* Calls `act` once for each run of lanes that share a signal. */
static void signal_each(hk_warp *warp, const hk_touch *touch, uint32_t lanes,
                        void (*act)(hk_warp *, uint32_t, uint32_t)) {
    while (lanes) {
        const uint64_t address = touch->addresses[hk_first_lane(lanes)];
        uint32_t same = 0;
        HK_EACH_LANE(lane, lanes) {
            if (touch->addresses[lane] != address) break;
            same |= 1U << lane;
        }
        act(warp, same, hk_signal_at(address));
        lanes &= ~same;
    }
}

/* A flag or a lock passes order on from a thread that has fenced, or that releases. */
static bool watch_touch(hk_warp *warp, hk_touch *touch, const hk_role *role) {
    const bool signals =
        role->strength && role->kind != HK_ROLE_MBARRIER && warp->block->watch->has_shared;
    if (signals && role->kind != HK_ROLE_STORE) signal_each(warp, touch, touch->lanes, hk_receive);
    if (touch->space == HK_PTX_SHARED) {
        if (role->kind == HK_ROLE_STORE) gather_values(warp, touch, role->size);
        if (!hk_check_races(warp, touch)) return false;
    }
    if (signals && role->kind != HK_ROLE_LOAD)
        signal_each(warp, touch,
                    touch->lanes & (role->releases ? HK_ALL_LANES : warp->watch->fenced), hk_post);
    return move_doubts(warp, touch, role);
}

/* False if a lane strays. For global memory, the shadows find that out. */
HK_INLINE bool survey(const hk_warp *warp, hk_touch *touch) {
    uint32_t low_bits = 0;
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (uint32_t lane = 0; lane < HK_WARP; lane++) {
        const uint32_t enabled = 0 - (touch->lanes >> lane & 1);
        const uint32_t address = (uint32_t)touch->addresses[lane] & enabled;
        low_bits |= address;
        lowest = HK_MIN(lowest, address | ~enabled);
        highest = HK_MAX(highest, address);
    }
    touch->zones = 2 * hk_zone_of(warp, highest) - hk_zone_of(warp, lowest);
    if (low_bits & (touch->size - 1)) return false;
    return touch->space == HK_PTX_GLOBAL ||
           hk_range_holds(hk_extent_of(warp, touch->space), lowest,
                          (uint64_t)highest - lowest + touch->size);
}

/* Takes those of the lanes whose addresses are in the same space as the first's. */
HK_INLINE void locate(const hk_warp *warp, uint32_t lanes, hk_touch *touch) {
    const hk_op *op = touch->op;
    const hk_lanes *bases = hk_input(warp, op, 0);
    const uint64_t offset = op->offset;
    touch->space = op->space;
    touch->lanes = lanes;
    if (hk_space_is_wide(op->space))
        for (int lane = 0; lane < HK_WARP; lane++)
            touch->addresses[lane] = bases->u64[lane] + offset;
    else
        for (int lane = 0; lane < HK_WARP; lane++)
            touch->addresses[lane] = bases->u32[lane] + (uint32_t)offset;
    HK_EACH_LANE(lane, op->space == HK_PTX_GENERIC ? lanes : 0) {
        const hk_place place =
            hk_without_window((hk_place){HK_PTX_GENERIC, touch->addresses[lane]});
        if (touch->space == HK_PTX_GENERIC) touch->space = place.space;
        if (place.space != touch->space) touch->lanes &= ~(1U << lane);
        touch->addresses[lane] = place.address;
    }
}

static bool check_operands(hk_warp *warp, const hk_op *op, uint32_t lanes, const hk_role *role) {
    if (!hk_require_defined(warp, op, lanes, 0, "is part of an address")) return false;
    if (role->kind == HK_ROLE_ATOMIC && !role->swaps)
        return hk_require_defined(warp, op, lanes, 1, "is given to an atomic");
    if (role->kind == HK_ROLE_FRAGMENT)
        return hk_require_defined(warp, op, lanes, 1, "is part of an address");
    return true;
}

static hk_access access_of(const hk_role *role) {
    if (role->kind == HK_ROLE_LOAD || role->kind == HK_ROLE_TILES) return HK_READ;
    return role->kind != HK_ROLE_STORE && role->strength ? HK_ATOMIC : HK_WRITE;
}

HK_INLINE bool watch_access(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    const hk_role *role = hk_role_of(warp, op);
    const uint32_t pointing =
        role->kind == HK_ROLE_TILES ? lanes >> (HK_WARP - TILE_ROWS * op->outputs) : lanes;
    if (warp->doubtful_registers) {
        if (!check_operands(warp, op, pointing, role)) return false;
        hk_trust_outputs(warp, op, lanes);
    }
    if (role->kind == HK_ROLE_FRAGMENT) return true; /* it comes piece by piece */
    hk_touch touch;
    touch.op = op;
    touch.access = access_of(role);
    touch.size = role->size;
    if (role->kind == HK_ROLE_LOAD) touch.size *= op->outputs;
    if (role->kind == HK_ROLE_STORE) touch.size *= op->inputs - 1U;
    if (touch.access != HK_READ) hk_note_store(warp, op, lanes);
    for (uint32_t left = pointing; left; left &= ~touch.lanes) {
        locate(warp, left, &touch);
        if (touch.space == HK_PTX_CONST || touch.space == HK_PTX_PARAM) continue;
        if (survey(warp, &touch) && !watch_touch(warp, &touch, role)) return false;
    }
    return true;
}

HK_FOR_AVX2 static bool watch_access_avx2(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    return watch_access(warp, op, lanes);
}

bool hk_watch_access(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    if (warp->code->variant == HK_AVX2) return watch_access_avx2(warp, op, lanes);
    return watch_access(warp, op, lanes);
}

bool hk_watch_piece(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place, uint32_t size,
                    hk_slot slot, uint32_t at) {
    place = hk_without_window(place);
    if (place.space == HK_PTX_CONST || place.space == HK_PTX_PARAM) return true;
    const hk_lanes *held = hk_register(warp, slot);
    hk_touch touch;
    touch.op = op;
    touch.lanes = 1U << lane;
    touch.size = size;
    touch.access = op->outputs ? HK_READ : HK_WRITE;
    touch.space = place.space;
    touch.addresses[lane] = place.address;
    touch.zones = hk_zone_of(warp, place.address);
    hk_copy_small(
        touch.values[lane],
        (slot & HK_SLOT_WIDE ? (const char *)&held->u64[lane] : (const char *)&held->u32[lane]) +
            at,
        size);
    if (place.space == HK_PTX_SHARED && !hk_check_races(warp, &touch)) return false;
    if (op->outputs) return load_doubt(warp, op, lane, place, size, slot, at);
    hk_mark_written(warp, &touch);
    if (store_doubt(warp, op, lane, place, size, slot, at)) return true;
    hk_watch_settle(warp->block);
    return false;
}
