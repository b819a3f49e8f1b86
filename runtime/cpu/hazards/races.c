/* Races in shared memory. Each cell keeps marks of a few reads and writes, chosen so that whoever
 * comes next finds one that is not its own, if there is any. */
#include <stdlib.h>

#include "cpu/hazards/watch.h"

enum { READS, WRITES, SIDES };
enum { OTHER_LANES, OTHER_WARP, PLAIN, OLDER_MARKS };
enum { COARSEST_GRAIN = 4, ZONES = 64, MOST_DEFERRED = 8192 };
#define IN_FLIGHT UINT32_MAX /* the time of a cp.async that nothing has waited for */

typedef struct mark {
    uint32_t time, op, lanes;
    uint8_t warp, access, size;
    unsigned strength : 2;
    bool is_wrapped : 1, is_data : 1; /* as in its role */
    bool repeats : 1;                 /* an unordered write of the value that was there */
} mark;

/* If the latest mark of a side is below the floor, so are the older ones. */
typedef struct hk_cell {
    mark sides[SIDES];
} cell;

typedef struct hk_older_marks {
    mark sides[SIDES][OLDER_MARKS];
} older_marks;

/* Between two barriers, most memory is only read. So reads stay here until their zone is written.
 */
typedef struct hk_deferred_read {
    mark read;
    uint64_t zones;
    uint32_t addresses[HK_WARP];
} deferred_read;

static size_t cell_count(const hk_block *block, uint32_t grain) {
    return (block->worker->grid->shared_end >> grain) + 1;
}

/* Cells start as large as an access can be, and split when a smaller one comes. */
static bool set_grain(hk_block *block, uint32_t grain) {
    hk_cells *cells = &block->watch->cells;
    const size_t count = cell_count(block, grain);
    cell *latest = calloc(count, sizeof *latest);
    older_marks *older = calloc(count, sizeof *older);
    if (!latest || !older) {
        free(latest);
        free(older);
        return false;
    }
    for (size_t i = 0; cells->latest && i < count; i++) {
        const size_t whole = i >> (cells->grain - grain);
        const mark *sides = cells->latest[whole].sides;
        if (HK_MAX(sides[READS].time, sides[WRITES].time) <= block->watch->clocks.floor) continue;
        latest[i] = cells->latest[whole];
        older[i] = cells->older[whole];
    }
    free(cells->latest);
    free(cells->older);
    cells->latest = latest;
    cells->older = older;
    cells->grain = grain;
    return true;
}

bool hk_cells_new(hk_block *block) {
    hk_cells *cells = &block->watch->cells;
    cells->zone_shift = COARSEST_GRAIN;
    while (block->worker->grid->shared_end >> cells->zone_shift >= ZONES) cells->zone_shift++;
    return set_grain(block, COARSEST_GRAIN);
}

void hk_cells_free(hk_cells *cells) {
    free(cells->latest);
    free(cells->older);
    free(cells->deferred);
}

void hk_cells_clear(hk_block *block) {
    hk_cells *cells = &block->watch->cells;
    memset(cells->latest, 0, cell_count(block, cells->grain) * sizeof *cells->latest);
    memset(cells->older, 0, cell_count(block, cells->grain) * sizeof *cells->older);
}

HK_INLINE void leave_mark(hk_watch *watch, size_t index, int side, const mark *made) {
    mark *latest = &watch->cells.latest[index].sides[side];
    if (latest->time <= watch->clocks.floor) {
        *latest = *made;
    } else if (latest->time == made->time && latest->op == made->op && latest->warp == made->warp) {
        latest->lanes |= made->lanes;
        latest->repeats = made->repeats;
    } else {
        mark *older = watch->cells.older[index].sides[side];
        if (latest->warp == made->warp && latest->time > made->time) { /* it was deferred */
            if (older[OTHER_LANES].time < made->time) older[OTHER_LANES] = *made;
            return;
        }
        if (latest->warp != made->warp)
            older[OTHER_WARP] = *latest;
        else if (latest->lanes != made->lanes)
            older[OTHER_LANES] = *latest;
        if (made->strength && !latest->strength) older[PLAIN] = *latest;
        *latest = *made;
    }
}

HK_INLINE bool may_overlap(const mark *a, const mark *b) {
    if (a->strength && b->strength) return !a->is_data || !b->is_data;
    return (a->is_wrapped && b->access == HK_READ) || (b->is_wrapped && a->access == HK_READ);
}

/* The lanes of the earlier mark that race with the one lane of the new. */
HK_INLINE uint32_t rivals(const hk_watch *watch, const mark *earlier, const mark *made) {
    if (earlier->time <= watch->clocks.floor) return 0;
    if (earlier->time == IN_FLIGHT) return earlier->lanes;
    if (may_overlap(earlier, made)) return 0;
    uint32_t lanes = earlier->lanes;
    if (earlier->warp == made->warp) {
        if (earlier->time <= watch->warps[made->warp].synced) return 0;
        if (earlier->strength == HK_VOLATILE || made->strength == HK_VOLATILE) return 0;
        lanes &= ~made->lanes;
    }
    const size_t thread = made->warp * HK_WARP + hk_first_lane(made->lanes);
    const uint32_t *known =
        watch->clocks.known + thread * watch->clocks.width + (size_t)earlier->warp * HK_WARP;
    HK_EACH_LANE(lane, lanes) lanes &= ~((uint32_t)(known[lane] >= earlier->time) << lane);
    return lanes;
}

HK_INLINE bool find_rival(const hk_watch *watch, size_t index, int side, const mark *made,
                          mark *rival) {
    const mark *latest = &watch->cells.latest[index].sides[side];
    if (latest->time <= watch->clocks.floor) return false;
    const mark *older = watch->cells.older[index].sides[side];
    for (int i = -1; i < OLDER_MARKS; i++) {
        const mark *earlier = i < 0 ? latest : &older[i];
        if (!rivals(watch, earlier, made)) continue;
        *rival = *earlier;
        return true;
    }
    return false;
}

/* Where several threads wrote one value, a reader need only come after one of them. */
static bool follows_a_repeat(const hk_watch *watch, size_t index, const mark *read) {
    const mark *latest = &watch->cells.latest[index].sides[WRITES];
    const mark *older = watch->cells.older[index].sides[WRITES];
    bool follows = rivals(watch, latest, read) != latest->lanes;
    for (int i = 0; i < OLDER_MARKS; i++)
        follows |=
            older[i].time > watch->clocks.floor && rivals(watch, &older[i], read) != older[i].lanes;
    return latest->repeats && follows;
}

static bool report_race(hk_warp *warp, const hk_touch *touch, const mark *made,
                        const mark *earlier) {
    static const char *const earlier_nouns[] = {"a read", "a write", "an atomic update"};
    static const char *const participles[] = {"read by", "written by", "updated by"};
    const uint32_t lane = hk_first_lane(made->lanes);
    const uint32_t rival = hk_first_lane(rivals(warp->block->watch, earlier, made));
    const hk_place place = {HK_PTX_SHARED, touch->addresses[lane]};
    const hk_place earlier_place = {HK_PTX_SHARED, place.address / earlier->size * earlier->size};
    hk_finding found = hk_finding_at(warp, touch->op, lane, HK_FAULT_RACE);
    hk_finding other =
        hk_finding_of(warp->block, earlier->op, earlier->warp * HK_WARP + rival, HK_FAULT_RACE);
    hk_finding_set_access(&found, warp, place, touch->size, touch->access);
    hk_finding_set_access(&other, warp, earlier_place, earlier->size, earlier->access);
    other.fault.description = participles[earlier->access];
    const char *what = earlier_nouns[earlier->access];
    const char *why = earlier->warp == made->warp
                          ? "by another lane of the warp, with no __syncwarp() between them"
                          : "by another thread, with no barrier between them";
    if (earlier->time == IN_FLIGHT) {
        what = "a cp.async";
        why = "that has not been waited for";
    }
    return hk_report_access(warp, &found, &other, "", " races with %s %s", what, why);
}

/* These two give false if there is a rival. */

HK_INLINE bool check_read(hk_watch *watch, size_t index, const mark *made, mark *rival) {
    if (find_rival(watch, index, WRITES, made, rival) && !follows_a_repeat(watch, index, made))
        return false;
    leave_mark(watch, index, READS, made);
    return true;
}

/* `value` is NULL unless this is a store. */
HK_INLINE bool check_write(hk_block *block, size_t index, mark made, const char *value,
                           mark *rival) {
    hk_watch *watch = block->watch;
    const hk_cells *cells = &watch->cells;
    mark *latest = &cells->latest[index].sides[WRITES];
    const bool recent = latest->time > watch->clocks.floor;
    made.repeats =
        recent && value && latest->access == HK_WRITE && latest->time != IN_FLIGHT &&
        (latest->repeats || rivals(watch, latest, &made)) &&
        memcmp(block->shared + (index << cells->grain), value, (size_t)1 << cells->grain) == 0;
    if (!made.repeats) {
        if (find_rival(watch, index, WRITES, &made, rival) ||
            find_rival(watch, index, READS, &made, rival))
            return false;
        if (recent && !made.strength) { /* it comes after them all, so it stands for them */
            memset(cells->older[index].sides[WRITES], 0, sizeof cells->older->sides[WRITES]);
            latest->time = 0;
        }
    }
    leave_mark(watch, index, WRITES, &made);
    return true;
}

static bool check_cell(hk_warp *warp, const hk_touch *touch, mark made, uint32_t lane, uint32_t at,
                       bool stores) {
    hk_block *block = warp->block;
    const size_t index = (touch->addresses[lane] + at) >> block->watch->cells.grain;
    made.lanes = 1U << lane;
    mark rival;
    const bool ordered =
        touch->access == HK_READ
            ? check_read(block->watch, index, &made, &rival)
            : check_write(block, index, made, stores ? touch->values[lane] + at : NULL, &rival);
    return ordered || report_race(warp, touch, &made, &rival);
}

static bool check_lanes(hk_warp *warp, const hk_touch *touch, const mark made, bool stores) {
    hk_block *block = warp->block;
    cell *const cells = block->watch->cells.latest;
    const uint32_t grain = block->watch->cells.grain;
    const uint32_t floor = block->watch->clocks.floor;
    const uint32_t size = touch->size;
    const int side = touch->access == HK_READ ? READS : WRITES;
    HK_EACH_LANE(lane, touch->lanes) {
        const uint64_t address = touch->addresses[lane];
        for (uint32_t at = 0; at < size; at += 1U << grain) {
            mark *sides = cells[(address + at) >> grain].sides;
            if (sides[READS].time <= floor && sides[WRITES].time <= floor) {
                sides[side] = made;
                sides[side].lanes = 1U << lane;
            } else if (!check_cell(warp, touch, made, lane, at, stores)) {
                return false;
            }
        }
        /* Ahead of the op, for the next lanes to compare their values with. */
        if (stores) hk_copy_small(block->shared + address, touch->values[lane], size);
    }
    return true;
}

static void mark_deferred(hk_watch *watch, uint64_t zones) {
    hk_cells *cells = &watch->cells;
    size_t kept = 0;
    cells->deferred_zones = 0;
    for (size_t i = 0; i < cells->deferred_count; i++) {
        const deferred_read *next = &cells->deferred[i];
        if (!(next->zones & zones)) {
            cells->deferred_zones |= next->zones;
            cells->deferred[kept++] = *next;
            continue;
        }
        mark made = next->read;
        HK_EACH_LANE(lane, next->read.lanes) {
            made.lanes = 1U << lane;
            for (uint32_t at = 0; at < made.size; at += 1U << cells->grain)
                leave_mark(watch, (next->addresses[lane] + at) >> cells->grain, READS, &made);
        }
    }
    cells->deferred_count = kept;
}

static bool defer(hk_warp *warp, const hk_touch *touch, const mark *read, uint64_t zones) {
    hk_cells *cells = &warp->block->watch->cells;
    if (cells->deferred_count == MOST_DEFERRED) mark_deferred(warp->block->watch, UINT64_MAX);
    if (hk_reserve(&cells->deferred, &cells->deferred_capacity, cells->deferred_count + 1,
                   sizeof *cells->deferred) != HK_OK)
        return hk_warp_out_of_memory(warp);
    deferred_read *added = &cells->deferred[cells->deferred_count++];
    added->read = *read;
    added->zones = zones;
    HK_FOR_LANES(touch->lanes, added->addresses[lane] = (uint32_t)touch->addresses[lane])
    cells->deferred_zones |= zones;
    return true;
}

bool hk_check_races(hk_warp *warp, const hk_touch *touch) {
    hk_watch *watch = warp->block->watch;
    hk_cells *cells = &watch->cells;
    const hk_role *role = hk_role_of(warp, touch->op);
    if (touch->size < 1U << cells->grain &&
        !set_grain(warp->block, (uint32_t)__builtin_ctz(touch->size)))
        return hk_warp_out_of_memory(warp);
    /* The lanes of a matrix instruction meet before it and after it. */
    mark made = {.time =
                     touch->op->kind == HK_OP_WHOLE_WARP ? warp->watch->synced : warp->watch->time,
                 .op = hk_op_number(warp, touch->op),
                 .lanes = touch->lanes,
                 .warp = (uint8_t)warp->index,
                 .access = (uint8_t)touch->access,
                 .size = (uint8_t)touch->size,
                 .strength = role->swaps ? HK_INDIVISIBLE : role->strength,
                 .is_wrapped = role->is_wrapped,
                 .is_data = role->is_data};
    const uint64_t zones = touch->zones;
    if (touch->access == HK_READ) {
        const bool several = touch->lanes & (touch->lanes - 1);
        return several && !(zones & cells->written_zones) ? defer(warp, touch, &made, zones)
                                                          : check_lanes(warp, touch, made, false);
    }
    if (zones & cells->deferred_zones) mark_deferred(watch, zones);
    cells->written_zones |= zones;
    if (role->kind == HK_ROLE_COPY) {
        made.time = IN_FLIGHT;
        cells->copied_zones |= zones;
    }
    return check_lanes(warp, touch, made,
                       role->kind == HK_ROLE_STORE || role->kind == HK_ROLE_FRAGMENT);
}

/* The copy counts as a write by the thread that waited for it, now. */
void hk_watch_landing(hk_warp *warp, uint32_t lanes, char *const targets[HK_WARP], uint32_t size) {
    const hk_cells *cells = &warp->block->watch->cells;
    HK_EACH_LANE(lane, lanes) {
        const size_t address = (size_t)(targets[lane] - warp->block->shared);
        for (uint32_t at = 0; at < size; at += 1U << cells->grain) {
            mark *copy = &cells->latest[(address + at) >> cells->grain].sides[WRITES];
            if (copy->time == IN_FLIGHT) copy->time = warp->watch->time;
        }
    }
}
