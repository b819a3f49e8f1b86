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

hk_finding hk_finding_at_site(const hk_warp *warp, const hk_site *site, uint32_t lane,
                              hk_fault_kind kind) {
    hk_finding found = {hk_blank_fault(), site->ptx_line};
    hk_fault *fault = &found.fault;
    fault->kind = kind;
    fault->count = 1;
    fault->kernel = hk_grid_of(warp)->kernel->name;
    fault->file = site->file;
    fault->source = site->source;
    if (site->file) fault->line = site->line;
    for (int axis = 0; axis < 3; axis++) {
        fault->thread[axis] = warp->thread_index[axis][lane];
        fault->block[axis] = warp->block->index[axis];
    }
    return found;
}

hk_finding hk_finding_at(const hk_warp *warp, const hk_op *op, uint32_t lane, hk_fault_kind kind) {
    return hk_finding_at_site(warp, site_of(warp, op, lane), lane, kind);
}

static void name_shared_variable(const hk_grid *grid, uint64_t address, hk_fault *fault) {
    const hk_cpu_kernel *kernel = grid->kernel;
    for (uint32_t i = 0; i < kernel->shared_variable_count; i++) {
        hk_cpu_range range = kernel->shared_variables[i].range;
        if (!range.size) range.size = grid->launch->dynamic_shared;
        if (address - range.address >= range.size) continue;
        fault->variable = kernel->shared_variables[i].symbol;
        fault->extent = (int64_t)range.size;
        fault->offset = (int64_t)(address - range.address);
        return;
    }
}

void hk_finding_set_access(hk_finding *found, const hk_warp *warp, hk_place place, uint32_t size,
                           hk_access access) {
    static const hk_fault_access accesses[] = {HK_FAULT_READ, HK_FAULT_WRITE, HK_FAULT_ATOMIC};
    hk_fault *fault = &found->fault;
    fault->access = accesses[access];
    fault->space = hk_ptx_fault_space(place.space);
    fault->size = size;
    if (place.space == HK_PTX_SHARED) name_shared_variable(hk_grid_of(warp), place.address, fault);
    if (!hk_space_is_wide(place.space)) return;
    const hk_cpu_range constants = warp->code->constant_memory;
    if (place.address - constants.address < constants.size) fault->space = HK_SPACE_CONSTANT;
    const hk_cpu_range *allocation = hk_nearest_allocation(hk_grid_of(warp)->launch, place.address);
    if (!allocation) return;
    fault->extent = (int64_t)allocation->size;
    fault->offset = (int64_t)(place.address - allocation->address);
}

static void append_line(hk_text *text, const hk_finding *found) {
    if (found->fault.file)
        hk_text_appendf(text, "%s:%u", found->fault.file, (uint32_t)found->fault.line);
    else
        hk_text_appendf(text, "PTX line %u", found->ptx_line);
}

static void append_index(hk_text *text, const char *before, const int64_t index[3]) {
    hk_text_appendf(text, "%s (%u, %u, %u)", before, (uint32_t)index[0], (uint32_t)index[1],
                    (uint32_t)index[2]);
}

static void stop_with(hk_warp *warp, hk_finding found, const hk_finding *other, const char *format,
                      va_list arguments) {
    hk_text description = {0};
    hk_text message = {0};
    hk_text_vappendf(&description, format, arguments);
    found.fault.description = hk_text_string(&description);
    append_line(&message, &found);
    hk_text_appendf(&message, ": kernel %s", found.fault.kernel);
    append_index(&message, ", thread", found.fault.thread);
    append_index(&message, " of block", found.fault.block);
    hk_text_appendf(&message, ": %s", found.fault.description);
    if (other) {
        found.fault.other = &other->fault;
        hk_text_appendf(&message, "; %s", other->fault.description);
        append_index(&message, " thread", other->fault.thread);
        hk_text_append(&message, " at ");
        append_line(&message, other);
    }
    hk_grid_stop(hk_grid_of(warp), hk_fail_fault(&found.fault, "%s", hk_text_string(&message)));
    hk_text_free(&description);
    hk_text_free(&message);
}

bool hk_warp_report(hk_warp *warp, const hk_finding *found, const hk_finding *other,
                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    stop_with(warp, *found, other, format, arguments);
    va_end(arguments);
    return false;
}

bool hk_warp_fault(hk_warp *warp, const hk_op *op, uint32_t lane, hk_fault_kind kind,
                   const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    stop_with(warp, hk_finding_at(warp, op, lane, kind), NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool hk_warp_out_of_memory(hk_warp *warp) {
    hk_grid_stop(hk_grid_of(warp), hk_fail_host_memory());
    return false;
}
