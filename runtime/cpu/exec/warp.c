/* Running a warp. Of its paths, the deepest in calls and then the earliest in the code runs, so
 * paths that parted meet again. One that loops for a whole turn lets the others go first, so that a
 * lane can wait for another. */
#include <fenv.h>

#include "cpu/exec/machine.h"
#include "cpu/hazards/hazards.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { TURN_FUEL = 1 << 16, POLL_FUEL = 1 << 10 };

uint32_t hk_true_lanes(const hk_lanes *predicate) {
    uint32_t lanes = 0;
#ifdef __SSE2__
    for (int lane = 0; lane < HK_WARP; lane += 4)
        lanes |= (uint32_t)_mm_movemask_ps(_mm_loadu_ps(&predicate->f32[lane])) << lane;
#else
    for (int lane = 0; lane < HK_WARP; lane++) lanes |= (predicate->u32[lane] >> 31) << lane;
#endif
    return lanes;
}

void hk_set_lanes(hk_lanes *to, const void *narrow_values, uint32_t lanes) {
    const uint32_t *values = narrow_values;
    if (lanes == HK_ALL_LANES)
        memcpy(to, values, HK_NARROW_BYTES);
    else
        HK_EACH_LANE(lane, lanes) to->u32[lane] = values[lane];
}

HK_INLINE void fill_all(hk_lanes *to, uint64_t value, bool wide) {
    if (wide)
        for (int lane = 0; lane < HK_WARP; lane++) to->u64[lane] = value;
    else
        for (int lane = 0; lane < HK_WARP; lane++) to->u32[lane] = (uint32_t)value;
}

HK_FOR_AVX2 static void fill_all_avx2(hk_lanes *to, uint64_t value, bool wide) {
    fill_all(to, value, wide);
}

void hk_fill_lanes(const hk_warp *warp, hk_slot slot, uint64_t value, uint32_t lanes) {
    hk_lanes *to = hk_register(warp, slot);
    const bool wide = slot & HK_SLOT_WIDE;
    if (lanes == warp->live && warp->code->variant == HK_AVX2)
        fill_all_avx2(to, value, wide);
    else if (lanes == warp->live)
        fill_all(to, value, wide);
    else if (wide)
        HK_EACH_LANE(lane, lanes) to->u64[lane] = value;
    else
        HK_EACH_LANE(lane, lanes) to->u32[lane] = (uint32_t)value;
}

void hk_warp_start(hk_warp *warp, uint32_t lanes) {
    const hk_function *kernel = hk_grid_of(warp)->kernel->function;
    warp->live = lanes;
    warp->deferred = 0;
    warp->barrier = HK_NO_BARRIER;
    warp->fuel = TURN_FUEL;
    warp->copy_count = 0;
    warp->path_count = 1;
    warp->paths[0] = (hk_path){.frame.function = kernel, .lanes = lanes, .pc = kernel->entry};
    warp->path = warp->paths;
    warp->block->worker->work += kernel->end - kernel->entry;
}

/* Sends some of a path's lanes elsewhere. The last to leave take the path with them. */
void hk_warp_divert(hk_warp *warp, hk_path *path, uint32_t lanes, uint32_t pc, hk_frame frame) {
    path->lanes &= ~lanes;
    if (path->lanes) path = &warp->paths[warp->path_count++];
    *path = (hk_path){.frame = frame, .lanes = lanes, .pc = pc};
}

static bool same_frame(const hk_frame *a, const hk_frame *b) {
    return a->function == b->function && a->registers[0] == b->registers[0] &&
           a->registers[1] == b->registers[1] && a->local == b->local && a->depth == b->depth;
}

static void merge_paths(hk_warp *warp) {
    for (uint32_t later = warp->path_count; later-- > 1;) {
        hk_path *path = &warp->paths[later];
        for (hk_path *other = warp->paths; other < path; other++) {
            if (other->pc != path->pc || !same_frame(&other->frame, &path->frame)) continue;
            other->lanes |= path->lanes;
            other->waiting = false;
            *path = warp->paths[--warp->path_count];
            break;
        }
    }
}

static hk_path *next_path(hk_warp *warp) {
    hk_path *best = NULL;
    merge_paths(warp);
    if (warp->path_count == 1) warp->converged_lately = true;
    for (hk_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->waiting || path->lanes & warp->deferred) continue;
        if (!best || path->frame.depth > best->frame.depth ||
            (path->frame.depth == best->frame.depth && path->pc < best->pc))
            best = path;
    }
    return best;
}

/* The next op at which another path stands. */
static const hk_op *join_ahead(const hk_warp *warp, const hk_path *path) {
    uint32_t join = UINT32_MAX;
    for (const hk_path *other = warp->paths; other < warp->paths + warp->path_count; other++)
        if (other->pc > path->pc && other->pc < join) join = other->pc;
    return join == UINT32_MAX ? NULL : warp->code->ops + join;
}

/* Computes every lane on the side, and keeps those that are enabled. */
static void compute_some(const hk_warp *warp, const hk_op *op, const hk_lanes *enabled) {
    _Alignas(32) hk_lanes result;
    hk_lanes *to = hk_output(warp, op, 0);
    if (op->kind == HK_OP_ROUNDED) fesetround(op->rounding);
    op->loop(enabled ? &result : to, hk_input(warp, op, 0), hk_input(warp, op, 1),
             hk_input(warp, op, 2), op->mode);
    if (op->kind == HK_OP_ROUNDED) fesetround(FE_TONEAREST);
    if (enabled) warp->code->blend[op->slots[0] & HK_SLOT_WIDE](to, &result, to, enabled, 0);
}

static void spread_lanes(hk_lanes *enabled, uint32_t lanes) {
    static const uint32_t bit[] = {1, 2, 4, 8, 16, 32, 64, 128};
    for (int first = 0; first < HK_WARP; first += 8)
        for (int i = 0; i < 8; i++) enabled->u32[first + i] = hk_truth(lanes >> first & bit[i]);
}

static void burn(hk_warp *warp, uint32_t from, uint32_t to) {
    if (to <= from) warp->fuel -= from - to + 1;
}

static bool take_switch(hk_warp *warp, hk_path *path, const hk_op *op) {
    const uint32_t *cases = hk_input(warp, op, 0)->u32;
    for (uint32_t left = path->lanes; left;) {
        uint32_t chosen = cases[hk_first_lane(left)];
        uint32_t lanes = 0;
        if (chosen >= op->mode)
            return hk_warp_fault(warp, op, hk_first_lane(left), HK_FAULT_OTHER,
                                 "a jump to case %u of a table of %u", chosen, op->mode);
        HK_EACH_LANE(lane, left) lanes |= (uint32_t)(cases[lane] == chosen) << lane;
        left &= ~lanes;
        burn(warp, path->pc, op->targets[chosen]);
        hk_warp_divert(warp, path, lanes, op->targets[chosen], path->frame);
    }
    return true;
}

static bool leave(hk_warp *warp, hk_path *path) {
    warp->live &= ~path->lanes;
    *path = warp->paths[--warp->path_count];
    if (!warp->live) {
        warp->block->live_warps--;
        hk_barriers_after_exit(warp->block);
        return true;
    }
    /* Those that wait for a whole warp must learn that there will be none. */
    for (uint32_t i = 0; i < warp->path_count; i++)
        if (warp->code->ops[warp->paths[i].pc].kind == HK_OP_WHOLE_WARP)
            warp->paths[i].waiting = false;
    return hk_meet_waiting(warp);
}

/* Handles an op after which the path cannot just go on. */
static bool change_course(hk_warp *warp, hk_path *path, const hk_op *op) {
    switch (op->kind) {
    case HK_OP_SWITCH: return take_switch(warp, path, op);
    case HK_OP_CALL: return hk_warp_call(warp, path, op);
    case HK_OP_RETURN: hk_warp_return(warp, path); return true;
    case HK_OP_EXIT: return leave(warp, path);
    case HK_OP_WHOLE_WARP:
        path->waiting = true;
        return warp->live == HK_ALL_LANES ||
               hk_warp_fault(warp, op, hk_first_lane(path->lanes), HK_FAULT_BARRIER,
                             "a matrix instruction needs all 32 threads of a warp, and %d are left",
                             __builtin_popcount(warp->live));
    default: return hk_wait_to_meet(warp, path, op);
    }
}

static uint32_t taken_lanes(const hk_warp *warp, const hk_op *op, uint32_t lanes) {
    if (op->kind == HK_OP_JUMP) return lanes;
    return lanes & (hk_true_lanes(hk_input(warp, op, 0)) ^ op->mode);
}

HK_INLINE bool needs_watching(const hk_warp *warp, const hk_op *op) {
    return warp->doubtful_registers || warp->code->sites[op - warp->code->ops].role.kind;
}

/* Compiled twice, so that code that finds no hazards pays nothing for an op. */
HK_INLINE bool run_ops(hk_warp *warp, hk_path *path, bool watched) {
    const hk_op *const ops = warp->code->ops;
    const hk_op *const join = join_ahead(warp, path);
    const uint32_t lanes = path->lanes;
    const bool alone = lanes == warp->live;
    _Alignas(32) hk_lanes enabled;
    if (!alone) spread_lanes(&enabled, lanes);
    hk_warp_focus(warp, path);

    for (const hk_op *op = ops + path->pc; op != join; op++) {
        if (watched && needs_watching(warp, op) && !hk_watch_op(warp, op, lanes))
            return hk_watch_hold(warp, path, op);
        if (__builtin_expect(op->kind == HK_OP_LANES && alone, true)) {
            const hk_slot *slots = op->slots;
            op->loop(hk_register(warp, slots[0]), hk_register(warp, slots[1]),
                     hk_register(warp, slots[2]), hk_register(warp, slots[3]), op->mode);
        } else if (op->kind == HK_OP_ACTION ||
                   (op->kind == HK_OP_WHOLE_WARP && lanes == HK_ALL_LANES)) {
            if (!op->action(warp, op, lanes)) return false;
        } else if (op->kind == HK_OP_BRANCH || op->kind == HK_OP_JUMP) {
            const uint32_t taken = taken_lanes(warp, op, lanes);
            if (!taken) continue;
            burn(warp, (uint32_t)(op - ops), op->target);
            if (taken != warp->live || warp->fuel < 0) {
                path->pc = (uint32_t)(op - ops) + 1;
                hk_warp_divert(warp, path, taken, op->target, path->frame);
                return true;
            }
            op = ops + op->target - 1;
        } else if (op->kind <= HK_OP_ROUNDED) {
            compute_some(warp, op, alone ? NULL : &enabled);
        } else if (op->kind == HK_OP_POLL) {
            warp->fuel -= op->mode ? POLL_FUEL : 0;
            warp->block->polled = true;
        } else if (op->kind != HK_OP_COLLECTIVE || !hk_meet_at_once(warp, op, lanes)) {
            path->pc = (uint32_t)(op - ops);
            return change_course(warp, path, op);
        }
    }
    path->pc = (uint32_t)(join - ops);
    return true;
}

__attribute__((noinline)) static bool run_watched_path(hk_warp *warp, hk_path *path) {
    return run_ops(warp, path, true);
}

static bool run_path(hk_warp *warp, hk_path *path) {
    return warp->watch ? run_watched_path(warp, path) : run_ops(warp, path, false);
}

/* Paths that parted only lately get one more turn, so that short detours end together. */
static void end_turn(hk_warp *warp, uint32_t lanes) {
    if (lanes == warp->live || !warp->converged_lately) warp->deferred |= lanes;
    warp->converged_lately = false;
    warp->fuel = TURN_FUEL;
}

bool hk_warp_run(hk_warp *warp) {
    hk_worker *worker = warp->block->worker;
    warp->deferred = 0;
    for (hk_path *path = NULL; warp->barrier == HK_NO_BARRIER && (path = next_path(warp));) {
        const uint32_t lanes = path->lanes;
        const int64_t fuel = warp->fuel;
        if (!run_path(warp, path)) return false;
        worker->work += (uint64_t)(fuel - warp->fuel);
        if (warp->fuel < 0) end_turn(warp, lanes);
        if (worker->work > TURN_FUEL / 4 && !hk_worker_may_continue(worker)) return false;
    }
    return true;
}

bool hk_warp_can_run(const hk_warp *warp) {
    for (uint32_t i = 0; i < warp->path_count; i++)
        if (!warp->paths[i].waiting) return true;
    return false;
}
