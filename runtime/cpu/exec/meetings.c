/* Where threads wait for each other: a warp's collectives and a block's barriers. As on sm_70 and
 * later, the threads that meet need not stand at the same instruction. */
#include "cpu/exec/machine.h"
#include "cpu/hazards/hazards.h"

enum { MEMBERS, COLLECTIVE_INPUTS = 4 };
enum { BARRIER_NUMBER, BARRIER_THREADS, BARRIER_PREDICATE };

static const hk_op *op_of(const hk_warp *warp, const hk_path *path) {
    return &warp->code->ops[path->pc];
}

static void deliver(const hk_warp *warp, const hk_op *op, const hk_meeting *meeting,
                    uint32_t lanes) {
    hk_set_lanes(hk_output(warp, op, 0), &meeting->value, lanes);
    hk_set_lanes(hk_output(warp, op, 1), &meeting->predicate, lanes);
}

static void hold(hk_warp *warp, hk_meeting *meeting, const hk_op *op, uint32_t lanes,
                 const hk_lanes *const inputs[COLLECTIVE_INPUTS]) {
    meeting->lanes = lanes;
    meeting->members = inputs[MEMBERS];
    meeting->a = inputs[1];
    meeting->b = inputs[2];
    meeting->c = inputs[3];
    op->collective(meeting, op->mode);
    if (warp->watch) hk_watch_meeting(warp, meeting);
}

/* The lanes whose member mask leaves them out. */
static uint32_t outsiders(const hk_lanes *members, uint32_t lanes) {
    uint32_t common = HK_ALL_LANES;
    for (int lane = 0; lane < HK_WARP; lane++) common &= members->u32[lane];
    uint32_t found = 0;
    HK_EACH_LANE(lane, lanes & ~common) found |= ~members->u32[lane] & 1U << lane;
    return found;
}

bool hk_meet_at_once(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    const hk_lanes *inputs[COLLECTIVE_INPUTS];
    for (uint32_t i = 0; i < COLLECTIVE_INPUTS; i++) inputs[i] = hk_input(warp, op, i);
    if (outsiders(inputs[MEMBERS], lanes)) return false;
    const uint32_t away = warp->live & ~lanes;
    HK_EACH_LANE(lane, away ? lanes : 0) {
        if (inputs[MEMBERS]->u32[lane] & away) return false;
    }
    hk_meeting meeting;
    hold(warp, &meeting, op, lanes, inputs);
    deliver(warp, op, &meeting, lanes);
    return true;
}

static bool waits_like(const hk_warp *warp, const hk_path *path, const hk_op *model) {
    const hk_op *op = op_of(warp, path);
    return path->waiting && op->kind == HK_OP_COLLECTIVE && op->collective == model->collective &&
           op->mode == model->mode;
}

/* Those of the lanes whose members are all among them, or have exited. */
static uint32_t complete_groups(const hk_warp *warp, const hk_lanes *members, uint32_t lanes) {
    for (uint32_t before = 0; before != lanes;) {
        before = lanes;
        HK_EACH_LANE(lane, before) {
            if (members->u32[lane] & warp->live & ~lanes) lanes &= ~(1U << lane);
        }
    }
    return lanes;
}

static void meet_across_paths(hk_warp *warp, const hk_op *model) {
    hk_lanes gathered[COLLECTIVE_INPUTS] = {0};
    const hk_lanes *inputs[] = {&gathered[0], &gathered[1], &gathered[2], &gathered[3]};
    hk_path *const end = warp->paths + warp->path_count;
    uint32_t lanes = 0;
    for (hk_path *path = warp->paths; path < end; path++) {
        if (!waits_like(warp, path, model)) continue;
        hk_warp_focus(warp, path);
        for (uint32_t i = 0; i < COLLECTIVE_INPUTS; i++)
            hk_set_lanes(&gathered[i], hk_input(warp, op_of(warp, path), i), path->lanes);
        lanes |= path->lanes;
    }
    lanes = complete_groups(warp, &gathered[MEMBERS], lanes);
    if (!lanes) return;
    hk_meeting meeting;
    hold(warp, &meeting, model, lanes, inputs);
    for (hk_path *path = warp->paths; path < end; path++) {
        if (!(path->lanes & lanes)) continue;
        hk_warp_focus(warp, path);
        deliver(warp, op_of(warp, path), &meeting, path->lanes & lanes);
        hk_warp_divert(warp, path, path->lanes & lanes, path->pc + 1, path->frame);
    }
}

static void pass_barrier(hk_warp *warp, const hk_barrier *barrier) {
    warp->barrier = HK_NO_BARRIER;
    for (hk_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const hk_op *op = op_of(warp, path);
        path->pc++;
        path->waiting = false;
        if (!op->outputs) continue;
        uint32_t result = barrier->true_predicates;
        if (op->mode == HK_BARRIER_ALL) result = hk_truth(result == barrier->threads);
        if (op->mode == HK_BARRIER_ANY) result = hk_truth(result != 0);
        hk_warp_focus(warp, path);
        hk_fill_lanes(warp, op->slots[0], result, path->lanes);
    }
}

static bool release_if_complete(hk_block *block, int number, uint32_t excused_warps) {
    hk_barrier *barrier = &block->barriers[number];
    uint32_t expected = barrier->expected ? barrier->expected : block->live_warps + excused_warps;
    if (!barrier->warps || barrier->warps + excused_warps < expected) return false;
    if (block->watch) hk_watch_release(block, number);
    for (uint32_t i = 0; i < block->warp_count; i++)
        if (block->warps[i].barrier == number) pass_barrier(&block->warps[i], barrier);
    *barrier = (hk_barrier){0};
    return true;
}

static uint32_t barrier_input(hk_warp *warp, const hk_path *path, uint32_t index) {
    hk_warp_focus(warp, path);
    return hk_input(warp, op_of(warp, path), index)->u32[hk_first_lane(path->lanes)];
}

/* A warp arrives as one, once all its live lanes wait for the same barrier. */
static bool arrive_if_gathered(hk_warp *warp) {
    const hk_path *const first = warp->paths;
    const hk_path *const end = first + warp->path_count;
    for (const hk_path *path = first; path < end; path++)
        if (!path->waiting || op_of(warp, path)->kind != HK_OP_BARRIER ||
            barrier_input(warp, path, BARRIER_NUMBER) != barrier_input(warp, first, BARRIER_NUMBER))
            return true;
    const hk_op *op = op_of(warp, first);
    const uint32_t number = barrier_input(warp, first, BARRIER_NUMBER);
    const uint32_t threads = barrier_input(warp, first, BARRIER_THREADS);
    if (number >= HK_BARRIERS || threads % HK_WARP)
        return hk_warp_fault(warp, op, hk_first_lane(first->lanes), HK_FAULT_BARRIER,
                             "barrier %u for %u threads: barriers are numbered 0 to 15, and count "
                             "threads in multiples of 32",
                             number, threads);
    hk_barrier *barrier = &warp->block->barriers[number];
    barrier->warps++;
    barrier->expected = threads / HK_WARP;
    for (const hk_path *path = first; op->outputs && path < end; path++) {
        hk_warp_focus(warp, path);
        uint32_t votes = hk_true_lanes(hk_input(warp, op_of(warp, path), BARRIER_PREDICATE));
        barrier->threads += (uint32_t)__builtin_popcount(path->lanes);
        barrier->true_predicates += (uint32_t)__builtin_popcount(votes & path->lanes);
    }
    if (warp->watch && !hk_watch_arrival(warp, (int)number)) return false;
    warp->barrier = (int)number;
    if (op->mode == HK_BARRIER_ARRIVE) pass_barrier(warp, barrier);
    release_if_complete(warp->block, (int)number, 0);
    return true;
}

bool hk_wait_to_meet(hk_warp *warp, hk_path *path, const hk_op *op) {
    const hk_lanes *members = hk_input(warp, op, MEMBERS);
    const uint32_t strangers = op->kind == HK_OP_COLLECTIVE ? outsiders(members, path->lanes) : 0;
    if (strangers)
        return hk_warp_fault(warp, op, hk_first_lane(strangers), HK_FAULT_BARRIER,
                             "lane %u is not in its own member mask, 0x%08x",
                             hk_first_lane(strangers), members->u32[hk_first_lane(strangers)]);
    path->waiting = true;
    return hk_meet_waiting(warp);
}

bool hk_meet_waiting(hk_warp *warp) {
    for (const hk_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (waits_like(warp, path, op_of(warp, path))) meet_across_paths(warp, op_of(warp, path));
    return arrive_if_gathered(warp);
}

void hk_barriers_after_exit(hk_block *block) {
    for (int number = 0; number < HK_BARRIERS; number++)
        if (block->barriers[number].warps) release_if_complete(block, number, 0);
}

/* A path that waits somewhere else than the warp's first: in the same warp, if there is one. */
static bool find_other_waiter(hk_warp *warp, hk_finding *other) {
    for (uint32_t i = 0; i < warp->block->warp_count; i++) {
        hk_warp *peer = &warp->block->warps[(warp->index + i) % warp->block->warp_count];
        for (const hk_path *path = peer->paths; path < peer->paths + peer->path_count; path++) {
            if (path->pc == warp->paths->pc) continue;
            hk_warp_focus(peer, path);
            *other = hk_finding_at(peer, op_of(peer, path), hk_first_lane(path->lanes),
                                   HK_FAULT_BARRIER);
            other->fault.description = "another is awaited by";
            return true;
        }
    }
    return false;
}

static bool report_deadlock(hk_warp *warp) {
    const hk_path *path = warp->paths;
    const hk_op *op = op_of(warp, path);
    hk_finding elsewhere;
    const hk_finding *other = find_other_waiter(warp, &elsewhere) ? &elsewhere : NULL;
    hk_warp_focus(warp, path);
    const hk_finding found = hk_finding_at(warp, op, hk_first_lane(path->lanes), HK_FAULT_BARRIER);
    if (warp->barrier == HK_NO_BARRIER)
        return hk_warp_report(
            warp, &found, other,
            "%s can never complete: lanes 0x%08x of the warp wait here, and lanes "
            "0x%08x wait elsewhere",
            op->kind == HK_OP_BARRIER ? "a barrier" : "a warp-wide barrier or exchange",
            path->lanes, warp->live & ~path->lanes);
    const hk_barrier *barrier = &warp->block->barriers[warp->barrier];
    return hk_warp_report(warp, &found, other,
                          "barrier %d can never complete: %u of the %u warps that it needs have "
                          "arrived, and no other can",
                          warp->barrier, barrier->warps,
                          barrier->expected ? barrier->expected : warp->block->live_warps);
}

/* When no warp can run, those that have exited count as arrived at a barrier with a count too. */
bool hk_block_unstick(hk_block *block) {
    for (int number = 0; number < HK_BARRIERS; number++)
        if (release_if_complete(block, number, block->warp_count - block->live_warps)) return true;
    hk_warp *culprit = block->warps;
    for (uint32_t i = block->warp_count; i-- > 0;) {
        hk_warp *warp = &block->warps[i];
        if (warp->live &&
            (!culprit->live || warp->barrier == HK_NO_BARRIER || culprit->barrier != HK_NO_BARRIER))
            culprit = warp;
    }
    return report_deadlock(culprit);
}
