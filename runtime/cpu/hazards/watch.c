/* A block's watch, and what it does before each op. */
#include "cpu/hazards/watch.h"

#include <stdlib.h>

bool hk_watch_new(hk_block *block) {
    const hk_grid *grid = block->worker->grid;
    hk_watch *watch = calloc(1, sizeof *watch + block->warp_count * sizeof *watch->warps);
    if (!watch) return false;
    block->watch = watch;
    for (uint32_t i = 0; i < block->warp_count; i++) block->warps[i].watch = &watch->warps[i];
    watch->has_shared = grid->shared_end > grid->shared_begin;
    if (!watch->has_shared) return true;
    hk_clocks *clocks = &watch->clocks;
    clocks->width = (uint32_t)hk_round_up(grid->block_threads, HK_WARP);
    clocks->known = calloc((size_t)clocks->width * clocks->width, sizeof *clocks->known);
    clocks->posted = calloc((size_t)HK_SIGNALS * clocks->width, sizeof *clocks->posted);
    return clocks->known && clocks->posted && hk_cells_new(block) &&
           hk_widen_rows(&watch->shared.written, &watch->shared.written_stride, grid->shared_end,
                         1);
}

static void free_shadow(hk_shadow *shadow) {
    free(shadow->written);
    free(shadow->origins);
}

void hk_watch_free(hk_block *block) {
    hk_watch *watch = block->watch;
    for (uint32_t i = 0; i < block->warp_count; i++) {
        free(watch->warps[i].doubts[0]);
        free(watch->warps[i].doubts[1]);
        free_shadow(&watch->warps[i].local);
    }
    free(watch->clocks.known);
    free(watch->clocks.posted);
    hk_cells_free(&watch->cells);
    free_shadow(&watch->shared);
    free(watch);
}

/* What an earlier block did in the same place lies below the floor, but for copies in flight. */
void hk_watch_start(hk_block *block) {
    hk_watch *watch = block->watch;
    bool in_flight = false;
    for (uint32_t i = 0; i < block->warp_count; i++) {
        memset(watch->warps[i].last_stores, 0, sizeof watch->warps[i].last_stores);
        watch->warps[i].departed = 0;
        watch->warps[i].last_barrier = NULL;
        in_flight |= block->warps[i].copy_count > 0;
    }
    if (!watch->has_shared) return;
    if (in_flight) hk_cells_clear(block);
    hk_order_block(block);
    memset(watch->shared.written, 0, watch->shared.written_stride);
    memset(watch->shared.written, UINT8_MAX, HK_RESERVED_SHARED);
    if (watch->shared.origins)
        memset(watch->shared.origins, UINT8_MAX, watch->shared.origin_stride);
}

static bool require_all_defined(hk_warp *warp, const hk_op *op, uint32_t lanes, const char *use) {
    for (uint32_t i = 0; i < op->inputs; i++)
        if (!hk_require_defined(warp, op, lanes, i, use)) return false;
    hk_trust_outputs(warp, op, lanes);
    return true;
}

static bool watch_registers(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    switch (op->kind) {
    case HK_OP_LANES:
    case HK_OP_ROUNDED:
    case HK_OP_WHOLE_WARP:
    case HK_OP_COLLECTIVE: return hk_follow_doubts(warp, op, lanes);
    case HK_OP_RETURN: hk_trust_frame(warp, &warp->path->frame, lanes); return true;
    case HK_OP_EXIT: hk_trust_frame(warp, &(hk_frame){0}, lanes); return true;
    case HK_OP_BRANCH:
    case HK_OP_SWITCH:
    case HK_OP_CALL: return require_all_defined(warp, op, lanes, "decides a branch");
    case HK_OP_BARRIER: return require_all_defined(warp, op, lanes, "is given to a barrier");
    default: return require_all_defined(warp, op, lanes, "is given to a function");
    }
}

bool hk_watch_op(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    if (op->kind == HK_OP_WHOLE_WARP) {
        if (lanes != HK_ALL_LANES) return true; /* it runs once they have gathered */
        hk_order_lanes(warp, lanes);
    }
    switch (hk_role_of(warp, op)->kind) {
    case HK_ROLE_NONE:
    case HK_ROLE_WHOLE_WARP: break;
    case HK_ROLE_FENCE: warp->watch->fenced |= lanes; break;
    case HK_ROLE_EXIT:
        if (!hk_note_exit(warp, lanes)) return false;
        break;
    default: return hk_watch_access(warp, op, lanes);
    }
    return !warp->doubtful_registers || watch_registers(warp, op, lanes);
}
