/* Running a block. Each warp runs as far as it can before the next starts, in an order that the
 * seed picks, so that a missing barrier shows. */
#include <stdlib.h>

#include "cpu/exec/machine.h"
#include "cpu/hazards/hazards.h"

/* A block that runs this long may be waiting for another, even through plain loads. */
enum { SUSPICIOUS_TURNS = 64 };

static void number_threads(hk_block *block) {
    const uint32_t *extent = block->worker->grid->launch->block;
    uint32_t at[3] = {0};
    for (uint32_t thread = 0; thread < block->warp_count * HK_WARP; thread++) {
        for (int axis = 0; axis < 3; axis++)
            block->warps[thread / HK_WARP].thread_index[axis][thread % HK_WARP] = at[axis];
        for (int axis = 0; axis < 3 && ++at[axis] == extent[axis]; axis++) at[axis] = 0;
    }
}

hk_block *hk_block_new(hk_worker *worker) {
    const hk_grid *grid = worker->grid;
    const uint32_t warp_count = (grid->block_threads + HK_WARP - 1) / HK_WARP;
    hk_block *block = calloc(1, sizeof *block);
    if (!block) return NULL;
    block->worker = worker;
    block->shared = aligned_alloc(HK_CACHE_LINE, hk_round_up(grid->shared_end, HK_CACHE_LINE));
    block->warps = calloc(warp_count, sizeof *block->warps);
    if (!block->shared || !block->warps) {
        hk_block_free(block);
        return NULL;
    }
    block->warp_count = warp_count;
    for (uint32_t i = 0; i < warp_count; i++) {
        hk_warp *warp = &block->warps[i];
        warp->block = block;
        warp->code = grid->kernel->code;
        warp->index = i;
        warp->banks[HK_SLOT_CONSTANT] = warp->code->constants;
        warp->banks[HK_SLOT_CONSTANT | HK_SLOT_WIDE] = warp->code->constants;
    }
    number_threads(block);
    if (grid->kernel->code->finds_hazards && !hk_watch_new(block)) {
        hk_block_free(block);
        return NULL;
    }
    return block;
}

void hk_block_free(hk_block *block) {
    if (block->watch) hk_watch_free(block);
    for (uint32_t i = 0; i < block->warp_count; i++) {
        free(block->warps[i].stacks[0]);
        free(block->warps[i].stacks[1]);
        free(block->warps[i].local);
        free(block->warps[i].copies);
    }
    free(block->warps);
    free(block->shared);
    free(block);
}

bool hk_block_start(hk_block *block, uint64_t number) {
    const hk_grid *grid = block->worker->grid;
    const hk_cpu_launch *launch = grid->launch;
    const uint64_t key[] = {launch->seed, number};
    block->random = hk_hash(key, sizeof key);
    block->multiprocessor = (uint32_t)(number % HK_MAX(launch->multiprocessors, 1));
    for (int axis = 0; axis < 3; axis++) {
        block->index[axis] = (uint32_t)(number % launch->grid[axis]);
        number /= launch->grid[axis];
    }
    block->live_warps = block->warp_count;
    block->grid_syncs = 0;
    block->stalls = 0;
    block->turns = 0;
    memset(block->barriers, 0, sizeof block->barriers);
    /* Cooperative groups keep barriers in the reserved part, and count on finding it zero. */
    memset(block->shared + grid->shared_begin, 0, HK_RESERVED_SHARED - grid->shared_begin);
    memset(block->shared + HK_RESERVED_SHARED, HK_CPU_POISON_BYTE,
           grid->shared_end - HK_RESERVED_SHARED);
    if (block->watch) hk_watch_start(block);
    for (uint32_t i = 0; i < block->warp_count; i++) {
        hk_warp *warp = &block->warps[i];
        const uint32_t threads = HK_MIN(grid->block_threads - i * HK_WARP, HK_WARP);
        hk_warp_start(warp, HK_ALL_LANES >> (HK_WARP - threads));
        if (!hk_frame_open(warp, &warp->path->frame, warp->live)) return false;
    }
    return true;
}

/* A round goes up or down from a random warp. It avoids starting with the first, which would hide
 * the commonest race: thread 0 writes what the others read. */
static bool run_round(hk_block *block, bool *ran, bool *out_of_turn) {
    const uint32_t count = block->warp_count;
    block->random = hk_hash(&block->random, sizeof block->random);
    const uint32_t draw = (uint32_t)(block->random >> 32);
    const uint32_t step = block->random & 1 ? 1 : count - 1;
    uint32_t next = count > 2 ? 1 + draw % (count - 1) : draw % count;
    for (uint32_t i = 0; i < count; i++) {
        hk_warp *warp = &block->warps[next];
        next += next + step < count ? step : step - count;
        if (!hk_warp_can_run(warp)) continue;
        if (!hk_warp_run(warp)) return false;
        *ran = true;
        *out_of_turn |= warp->live && warp->deferred;
    }
    return true;
}

hk_progress hk_block_run(hk_block *block) {
    block->polled = ++block->turns % SUSPICIOUS_TURNS == 0;
    while (block->live_warps) {
        bool ran = false;
        bool out_of_turn = false;
        if (!run_round(block, &ran, &out_of_turn)) return HK_STOPPED;
        if (block->watch && (out_of_turn || !ran) && !hk_watch_settle(block)) return HK_STOPPED;
        if (out_of_turn) return HK_UNFINISHED;
        if (!ran && !hk_block_unstick(block)) return HK_STOPPED;
    }
    hk_note_block_end(block);
    return HK_FINISHED;
}
