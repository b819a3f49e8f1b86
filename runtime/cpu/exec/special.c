/* The special registers. */
#include "base/threads.h"
#include "cpu/exec/decoder.h"

enum { WARPS_PER_MULTIPROCESSOR = 64 };

/* The first four have an x, a y and a z. */
typedef enum special {
    THREAD_INDEX,
    BLOCK_EXTENT = THREAD_INDEX + 3,
    BLOCK_INDEX = BLOCK_EXTENT + 3,
    GRID_EXTENT = BLOCK_INDEX + 3,
    LANE = GRID_EXTENT + 3,
    LANES_EQUAL,
    LANES_BELOW,
    LANES_UP_TO,
    LANES_ABOVE,
    LANES_FROM,
    WARP_INDEX,
    MULTIPROCESSOR,
    MULTIPROCESSORS,
    DYNAMIC_SHARED,
    TOTAL_SHARED,
    WORKSPACE_HIGH,
    WORKSPACE_LOW,
    CLOCK,
    CLOCK_HIGH,
    FIXED
} special;

static const struct {
    const char *name;
    special which;
    uint32_t fixed_value;
} specials[] = {{"%tid", THREAD_INDEX, 0},
                {"%ntid", BLOCK_EXTENT, 0},
                {"%ctaid", BLOCK_INDEX, 0},
                {"%nctaid", GRID_EXTENT, 0},
                {"%laneid", LANE, 0},
                {"%lanemask_eq", LANES_EQUAL, 0},
                {"%lanemask_lt", LANES_BELOW, 0},
                {"%lanemask_le", LANES_UP_TO, 0},
                {"%lanemask_gt", LANES_ABOVE, 0},
                {"%lanemask_ge", LANES_FROM, 0},
                {"%warpid", WARP_INDEX, 0},
                {"%nwarpid", FIXED, WARPS_PER_MULTIPROCESSOR},
                {"%smid", MULTIPROCESSOR, 0},
                {"%nsmid", MULTIPROCESSORS, 0},
                {"%dynamic_smem_size", DYNAMIC_SHARED, 0},
                {"%total_smem_size", TOTAL_SHARED, 0},
                {"%envreg0", FIXED, 0},
                {"%envreg1", WORKSPACE_HIGH, 0},
                {"%envreg2", WORKSPACE_LOW, 0},
                {"%clock", CLOCK, 0},
                {"%clock64", CLOCK, 0},
                {"%clock_hi", CLOCK_HIGH, 0},
                {"%globaltimer", CLOCK, 0},
                {"%globaltimer_lo", CLOCK, 0},
                {"%globaltimer_hi", CLOCK_HIGH, 0},
                {"%reserved_smem_offset_begin", FIXED, 0},
                {"%reserved_smem_offset_0", FIXED, 0},
                {"%reserved_smem_offset_1", FIXED, HK_RESERVED_SHARED / 4},
                {"%reserved_smem_offset_end", FIXED, HK_RESERVED_SHARED},
                {"%reserved_smem_offset_cap", FIXED, HK_RESERVED_SHARED}};

/* A cycle is a nanosecond. No two readings are the same. */
static uint64_t read_clock(hk_block *block) {
    const uint64_t now = (uint64_t)(hk_seconds() * 1e9);
    block->clock = HK_MAX(block->clock + 1, now);
    return block->clock;
}

static uint64_t warp_value(const hk_warp *warp, special which) {
    const hk_grid *grid = hk_grid_of(warp);
    const hk_cpu_launch *launch = grid->launch;
    if (which < BLOCK_INDEX) return launch->block[which - BLOCK_EXTENT];
    if (which < GRID_EXTENT) return warp->block->index[which - BLOCK_INDEX];
    if (which < LANE) return launch->grid[which - GRID_EXTENT];
    const uint64_t workspace = launch->cooperative ? (uintptr_t)grid->workspace : 0;
    switch (which) {
    case WARP_INDEX: return warp->index;
    case MULTIPROCESSOR: return warp->block->multiprocessor;
    case MULTIPROCESSORS: return launch->multiprocessors;
    case DYNAMIC_SHARED: return launch->dynamic_shared;
    case TOTAL_SHARED: return grid->shared_end - HK_RESERVED_SHARED;
    case WORKSPACE_HIGH: return workspace >> 32;
    case WORKSPACE_LOW: return (uint32_t)workspace;
    case CLOCK: return read_clock(warp->block);
    default: return read_clock(warp->block) >> 32;
    }
}

static uint32_t lane_value(uint32_t lane, special which) {
    const uint32_t own = 1U << lane;
    switch (which) {
    case LANE: return lane;
    case LANES_EQUAL: return own;
    case LANES_BELOW: return own - 1;
    case LANES_UP_TO: return own | (own - 1);
    case LANES_ABOVE: return ~(own | (own - 1));
    default: return ~(own - 1);
    }
}

static bool query_special(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    const special which = (special)op->offset;
    hk_lanes *to = hk_output(warp, op, 0);
    if (which < BLOCK_EXTENT)
        hk_set_lanes(to, warp->thread_index[which], lanes);
    else if (which >= LANE && which <= LANES_FROM)
        HK_EACH_LANE(lane, lanes) to->u32[lane] = lane_value(lane, which);
    else
        hk_fill_lanes(warp, op->slots[0], warp_value(warp, which), lanes);
    return true;
}

bool hk_read_special(hk_decoder *decoder, const hk_ptx_operand *name, hk_slot *value) {
    for (size_t i = 0; i < HK_COUNT(specials); i++) {
        if (strcmp(specials[i].name, name->name) != 0) continue;
        const special which = specials[i].which;
        const int axis = name->suffix && !name->suffix[1] ? name->suffix[0] - 'x' : -1;
        if (name->negated || name->value) return false;
        if (which < LANE ? axis < 0 || axis > 2 : name->suffix != NULL) return false;
        if (hk_starts_with(name->name, "%reserved_smem"))
            decoder->code->uses_reserved_shared = true;
        decoder->read_workspace |= which == WORKSPACE_LOW;
        if (which == FIXED)
            *value = hk_constant(decoder, specials[i].fixed_value, false);
        else
            *value = hk_emit_query(decoder, query_special, which + (which < LANE ? axis : 0),
                                   which == CLOCK);
        return true;
    }
    return false;
}
