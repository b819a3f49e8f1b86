/* Telling the user which thread failed, and on which of their lines. */
#include "cpu/exec/machine.h"

/* Library code has no lines, so this goes up the lane's calls to one that has. */
static const hk_site *site_of(const hk_warp *warp, const hk_op *op, uint32_t lane) {
    const hk_cpu_code *code = warp->code;
    const hk_site *site = &code->sites[op - code->ops];
    const hk_site *numbered = site;
    for (hk_frame frame = warp->path->frame; !site->file && frame.depth;) {
        const char *way_back = warp->stacks[0] + frame.registers[0] + HK_RETURN_SLOT;
        const uint32_t pc = ((const hk_lanes *)way_back)->u32[lane];
        site = &code->sites[pc];
        if (!numbered->ptx_line) numbered = site;
        frame = hk_frame_of_caller(&frame, code->ops[pc].call);
    }
    return site->file ? site : numbered;
}

bool hk_warp_fault(hk_warp *warp, const hk_op *op, uint32_t lane, const char *format, ...) {
    hk_grid *grid = hk_grid_of(warp);
    const hk_site *site = site_of(warp, op, lane);
    const uint32_t *block = warp->block->index;
    hk_fault fault = hk_blank_fault();
    fault.kernel = grid->kernel->name;
    fault.file = site->file;
    uint32_t thread[3];
    for (int axis = 0; axis < 3; axis++) {
        fault.thread[axis] = thread[axis] = warp->thread_index[axis][lane];
        fault.block[axis] = block[axis];
    }
    hk_text message = {0};
    if (site->file) {
        fault.line = site->line;
        hk_text_appendf(&message, "%s:%u: ", site->file, site->line);
    } else {
        hk_text_appendf(&message, "PTX line %u: ", site->ptx_line);
    }
    hk_text_appendf(&message,
                    "kernel %s, thread (%u, %u, %u) of block (%u, %u, %u): ", fault.kernel,
                    thread[0], thread[1], thread[2], block[0], block[1], block[2]);
    va_list arguments;
    va_start(arguments, format);
    hk_text_vappendf(&message, format, arguments);
    va_end(arguments);
    hk_grid_stop(grid, hk_fail_fault(&fault, "%s", hk_text_string(&message)));
    hk_text_free(&message);
    return false;
}

bool hk_warp_out_of_memory(hk_warp *warp) {
    hk_grid_stop(hk_grid_of(warp), hk_fail_host_memory());
    return false;
}
