/* Divergence at __syncthreads(): threads that wait in different ones, and threads that go round
 * one.
 */
#include <stdlib.h>

#include "cpu/hazards/watch.h"

void hk_note_store(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    const hk_role *role = hk_role_of(warp, op);
    const uint32_t number = hk_op_number(warp, op);
    if (!role->has_own_line || role->is_argument) return;
    HK_FOR_LANES(lanes, warp->watch->last_stores[lane] = number)
}

/* `marks` and `stack` have room for the function's ops. */
static bool leads_to(const hk_op *ops, const hk_function *function, uint32_t from, uint32_t to,
                     uint32_t *marks, uint32_t *stack) {
    stack[0] = from;
    marks[from - function->entry] = from + 1;
    for (uint32_t depth = 1; depth;) {
        const uint32_t here = stack[--depth];
        const uint32_t *targets = NULL;
        const uint32_t count = hk_op_targets(&ops[here], &targets);
        if (here == to) return true;
        for (uint32_t i = 0; i < count + hk_op_falls_through(&ops[here]); i++) {
            const uint32_t next = i < count ? targets[i] : here + 1;
            if (marks[next - function->entry] != from + 1) stack[depth++] = next;
            marks[next - function->entry] = from + 1;
        }
    }
    return false;
}

/* The compiler makes one store of `if (done) { *out = 0; return; }` and a later `*out = result`. */
static bool may_be_merged(const hk_warp *leaver, uint32_t barrier, uint32_t store) {
    const hk_site *sites = leaver->code->sites;
    const bool left_its_loop =
        sites[store].role.has_carried_input && leaver->watch->last_barrier == sites[barrier].source;
    return sites[store].role.has_joined_input && !left_its_loop;
}

/* A thread that returns early does nothing that the others do after the barrier. One that went
 * round it does. A store in the barrier's own loop could be from a lap that all have finished. */
static bool check_last_store(hk_warp *warp, const hk_waiter *waiter, uint32_t thread,
                             uint32_t store) {
    hk_watch *watch = warp->block->watch;
    const hk_function *function = waiter->function;
    const uint32_t barrier = hk_op_number(warp, waiter->op);
    if (store <= barrier || store >= function->end ||
        may_be_merged(&warp->block->warps[thread / HK_WARP], barrier, store) ||
        (barrier == watch->harmless_barrier && store == watch->harmless_store))
        return true;
    const size_t count = function->end - function->entry;
    uint32_t *room = calloc(2 * count, sizeof *room);
    if (!room) return hk_warp_out_of_memory(warp);
    const bool skipped = leads_to(warp->code->ops, function, barrier, store, room, room + count) &&
                         !leads_to(warp->code->ops, function, store, barrier, room, room + count);
    free(room);
    watch->harmless_barrier = barrier;
    watch->harmless_store = store;
    if (!skipped) return true;
    const hk_finding found = hk_finding_of(warp->block, barrier, waiter->thread, HK_FAULT_BARRIER);
    hk_finding other = hk_finding_of(warp->block, store, thread, HK_FAULT_BARRIER);
    other.fault.description = "skipped by";
    return hk_warp_report(warp, &found, &other,
                          "divergent barrier: other threads of the block skip this "
                          "__syncthreads(), and run the code after it");
}

static bool check_departed(hk_warp *warp, const hk_waiter *waiter) {
    hk_block *block = warp->block;
    for (const hk_warp *peer = block->warps; peer < block->warps + block->warp_count; peer++) {
        HK_EACH_LANE(lane, peer->watch->departed) {
            if (!check_last_store(warp, waiter, hk_thread_number(peer, lane),
                                  peer->watch->last_stores[lane]))
                return false;
        }
        peer->watch->departed = 0;
    }
    return true;
}

bool hk_note_exit(hk_warp *warp, uint32_t lanes) {
    const hk_block *block = warp->block;
    warp->watch->departed |= lanes;
    for (int number = 0; number < HK_BARRIERS; number++) {
        const hk_waiter *waiter = &block->watch->waiters[number];
        if (block->barriers[number].warps && waiter->op) return check_departed(warp, waiter);
    }
    return true;
}

/* The compiler may copy a statement, so they are told apart by their lines. */
static bool check_statement(hk_warp *warp, const hk_waiter *waiter, const hk_op *op,
                            uint32_t lane) {
    const hk_site *first = &warp->code->sites[hk_op_number(warp, waiter->op)];
    const hk_site *own = &warp->code->sites[hk_op_number(warp, op)];
    if (!first->role.has_own_line || !own->role.has_own_line || first->source == own->source)
        return true;
    const hk_finding found = hk_finding_at_site(warp, own, lane, HK_FAULT_BARRIER);
    hk_finding other = hk_finding_of(warp->block, hk_op_number(warp, waiter->op), waiter->thread,
                                     HK_FAULT_BARRIER);
    other.fault.description = "another is awaited by";
    return hk_warp_report(warp, &found, &other,
                          "divergent barrier: threads of the block wait in different "
                          "__syncthreads() statements");
}

bool hk_watch_arrival(hk_warp *warp, int barrier) {
    const hk_barrier *state = &warp->block->barriers[barrier];
    hk_waiter *waiter = &warp->block->watch->waiters[barrier];
    if (state->warps == 1) waiter->op = NULL;
    HK_FOR_LANES(warp->live, warp->watch->last_stores[lane] = 0)
    if (warp->code->ops[warp->paths->pc].mode == HK_BARRIER_ARRIVE) hk_post_warp(warp, barrier);
    /* A barrier with a count is for a part of the block, which may meet from different places. */
    if (state->expected) return true;
    for (const hk_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const hk_op *op = &warp->code->ops[path->pc];
        const uint32_t lane = hk_first_lane(path->lanes);
        if (!hk_role_of(warp, op)->is_aligned) continue;
        if (waiter->op) {
            if (!check_statement(warp, waiter, op, lane)) return false;
        } else {
            *waiter = (hk_waiter){op, path->frame.function, hk_thread_number(warp, lane)};
        }
    }
    if (waiter->op && !check_departed(warp, waiter)) return false;
    warp->watch->last_barrier = warp->code->sites[warp->paths->pc].source;
    return true;
}
