/* Which accesses come before which. Each thread has a vector clock, but the common cases never
 * touch it: a barrier of the whole block raises one floor, and a meeting of a whole warp another.
 */
#include "cpu/hazards/watch.h"

/* Leaves room for the ticks of one op, and for the time of a copy in flight. */
static const uint32_t LAST_TIME = UINT32_MAX - 1024;

static uint32_t *known_by(const hk_warp *warp, uint32_t lane) {
    const hk_clocks *clocks = &warp->block->watch->clocks;
    return clocks->known + (size_t)hk_thread_number(warp, lane) * clocks->width;
}

static uint32_t *posted_to(const hk_clocks *clocks, uint32_t signal) {
    return clocks->posted + (size_t)signal * clocks->width;
}

static void join(uint32_t *restrict to, const uint32_t *restrict from, uint32_t count) {
    for (uint32_t first = 0; first < count; first += HK_WARP, to += HK_WARP, from += HK_WARP)
        for (int i = 0; i < HK_WARP; i++) to[i] = HK_MAX(to[i], from[i]);
}

static void start_over(hk_block *block) {
    hk_clocks *clocks = &block->watch->clocks;
    memset(clocks->known, 0, sizeof *clocks->known * clocks->width * clocks->width);
    memset(clocks->posted, 0, sizeof *clocks->posted * clocks->width * HK_SIGNALS);
    memset(clocks->posted_at, 0, sizeof clocks->posted_at);
    clocks->now = 0;
    hk_cells_clear(block);
}

void hk_order_block(hk_block *block) {
    hk_watch *watch = block->watch;
    if (watch->clocks.now >= LAST_TIME) start_over(block);
    watch->clocks.floor = watch->clocks.now++;
    for (hk_warp_watch *warp = watch->warps; warp < watch->warps + block->warp_count; warp++) {
        warp->time = watch->clocks.now;
        warp->synced = watch->clocks.floor;
        warp->fenced = 0;
        warp->learned = false;
    }
    watch->cells.written_zones = watch->cells.copied_zones;
    watch->cells.deferred_zones = 0;
    watch->cells.deferred_count = 0;
}

static void tick(hk_warp *warp) {
    hk_clocks *clocks = &warp->block->watch->clocks;
    warp->watch->time = ++clocks->now;
    if (clocks->now >= LAST_TIME) hk_order_block(warp->block);
}

/* Gives each of the lanes what any of them knows of `count` threads from `first`. */
static void pool_knowledge(hk_warp *warp, uint32_t lanes, uint32_t first, uint32_t count) {
    uint32_t *pool = known_by(warp, hk_first_lane(lanes)) + first;
    const uint32_t others = lanes & (lanes - 1);
    HK_EACH_LANE(lane, others) join(pool, known_by(warp, lane) + first, count);
    HK_EACH_LANE(lane, others) memcpy(known_by(warp, lane) + first, pool, count * sizeof *pool);
}

void hk_order_lanes(hk_warp *warp, uint32_t lanes) {
    const hk_watch *watch = warp->block->watch;
    hk_warp_watch *own = warp->watch;
    if (!watch->has_shared) return;
    const bool whole = !(warp->live & ~lanes);
    if (whole) own->synced = own->time;
    HK_EACH_LANE(lane, whole ? 0 : lanes) {
        known_by(warp, lane)[hk_thread_number(warp, lane)] = own->time;
    }
    if (own->learned)
        pool_knowledge(warp, lanes, 0, watch->clocks.width);
    else if (!whole)
        pool_knowledge(warp, lanes, hk_thread_number(warp, 0), HK_WARP);
    own->learned &= !whole;
    tick(warp);
}

/* A member that has exited has done all that it will. */
void hk_watch_meeting(hk_warp *warp, const hk_meeting *meeting) {
    for (uint32_t left = meeting->lanes; left;) {
        const uint32_t group =
            meeting->members->u32[hk_first_lane(left)] & (meeting->lanes | ~warp->live);
        hk_order_lanes(warp, group);
        left &= (left - 1) & ~group;
    }
}

void hk_post(hk_warp *warp, uint32_t lanes, uint32_t signal) {
    hk_clocks *clocks = &warp->block->watch->clocks;
    const hk_warp_watch *own = warp->watch;
    if (!warp->block->watch->has_shared) return;
    uint32_t *posted = posted_to(clocks, signal);
    uint32_t *own_warp = posted + hk_thread_number(warp, 0);
    HK_EACH_LANE(lane, lanes) join(posted, known_by(warp, lane), clocks->width);
    for (uint32_t lane = 0; lane < HK_WARP; lane++)
        own_warp[lane] = lanes >> lane & 1 ? own->time : HK_MAX(own_warp[lane], own->synced);
    clocks->posted_at[signal] = clocks->now;
    tick(warp);
}

void hk_receive(hk_warp *warp, uint32_t lanes, uint32_t signal) {
    const hk_clocks *clocks = &warp->block->watch->clocks;
    if (clocks->posted_at[signal] <= clocks->floor) return;
    HK_EACH_LANE(lane, lanes) join(known_by(warp, lane), posted_to(clocks, signal), clocks->width);
    warp->watch->learned = true;
}

void hk_post_warp(hk_warp *warp, int barrier) {
    hk_order_lanes(warp, HK_ALL_LANES);
    hk_post(warp, 1U << hk_first_lane(warp->live), (uint32_t)barrier);
}

void hk_watch_release(hk_block *block, int barrier) {
    hk_clocks *clocks = &block->watch->clocks;
    const hk_barrier *state = &block->barriers[barrier];
    hk_warp *const end = block->warps + block->warp_count;
    if (!block->watch->has_shared) return;
    uint32_t waiting = 0;
    for (hk_warp *warp = block->warps; warp < end; warp++) waiting += warp->barrier == barrier;
    const bool counts_exits = state->warps != state->expected;
    if (waiting == (counts_exits ? block->live_warps : block->warp_count)) {
        hk_order_block(block);
        return;
    }
    for (hk_warp *warp = block->warps; warp < end; warp++)
        if (warp->barrier == barrier) hk_post_warp(warp, barrier);
    for (hk_warp *warp = block->warps; warp < end; warp++)
        if (warp->barrier == barrier) hk_receive(warp, warp->live, (uint32_t)barrier);
    memset(posted_to(clocks, (uint32_t)barrier), 0, clocks->width * sizeof *clocks->posted);
}

/* Arrivals gather at the signal of an mbarrier's first word. Those of the phases that are complete
 * are at the second's. */
static uint32_t mbarrier_signal(const hk_warp *warp, const void *word, bool complete) {
    return hk_signal_at((uintptr_t)word - (uintptr_t)warp->block->shared +
                        complete * sizeof(uint32_t));
}

void hk_watch_mbarrier_arrival(hk_warp *warp, uint32_t lane, const void *word, bool completes) {
    hk_clocks *clocks = &warp->block->watch->clocks;
    const uint32_t gathering = mbarrier_signal(warp, word, false);
    const uint32_t complete = mbarrier_signal(warp, word, true);
    hk_post(warp, 1U << lane, gathering);
    if (!completes || !warp->block->watch->has_shared) return;
    join(posted_to(clocks, complete), posted_to(clocks, gathering), clocks->width);
    clocks->posted_at[complete] = clocks->now;
}

void hk_watch_mbarrier_pass(hk_warp *warp, uint32_t lane, const void *word) {
    hk_receive(warp, 1U << lane, mbarrier_signal(warp, word, true));
}
