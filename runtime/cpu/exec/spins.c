/* Noticing that grid.sync() or an mbarrier will never complete. */
#include "base/threads.h"
#include "cpu/exec/machine.h"

enum { HOPELESS_STALLS = 8 };
static const double STALL_SECONDS = 0.25;

bool hk_note_grid_sync(hk_warp *warp, const hk_op *op, uint32_t lane, bool arrives) {
    warp->block->grid_syncs += arrives;
    return warp->block->grid_syncs <= atomic_load(&hk_grid_of(warp)->fewest_grid_syncs) ||
           hk_warp_fault(
               warp, op, lane, HK_FAULT_BARRIER,
               "grid.sync() can never complete: another block has ended without reaching it");
}

void hk_note_block_end(const hk_block *block) {
    atomic_uint_fast64_t *fewest = &block->worker->grid->fewest_grid_syncs;
    uint_fast64_t seen = atomic_load(fewest);
    while (block->grid_syncs < seen &&
           !atomic_compare_exchange_weak(fewest, &seen, block->grid_syncs)) {
    }
}

static bool all_stalled(const hk_block *block) {
    for (const hk_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
        for (uint32_t i = 0; i < warp->path_count; i++)
            if (!warp->paths[i].waiting && warp->paths[i].lanes & ~warp->stalled) return false;
    return true;
}

/* A wait may have a timeout, so there is no proof to be had. This gives up after several stretches
 * in each of which every thread that could run was seen to wait. */
bool hk_note_mbarrier_wait(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    hk_block *block = warp->block;
    const double now = hk_seconds();
    warp->stalled |= lanes;
    if (block->stalls && (now < block->stall_start + STALL_SECONDS || !all_stalled(block)))
        return true;
    for (uint32_t i = 0; i < block->warp_count; i++) block->warps[i].stalled = 0;
    block->stall_start = now;
    return block->stalls++ < HOPELESS_STALLS ||
           hk_warp_fault(warp, op, hk_first_lane(lanes), HK_FAULT_BARRIER,
                         "an mbarrier can never complete: all the block's threads have waited for "
                         "%g seconds, and none has arrived",
                         HOPELESS_STALLS * STALL_SECONDS);
}
