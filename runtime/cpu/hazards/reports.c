/* Wording a hazard's access, and reporting the use of an uninitialised value. */
#include <inttypes.h>

#include "cpu/hazards/watch.h"

static void describe_access(hk_text *text, const hk_fault *fault, const char *adjective) {
    static const char *const spaces[] = {
        [HK_SPACE_GLOBAL] = "global", [HK_SPACE_SHARED] = "shared", [HK_SPACE_LOCAL] = "local"};
    hk_text_appendf(text, "%s of %" PRId64 " byte%s of %s%s memory", hk_access_name(fault->access),
                    fault->size, fault->size == 1 ? "" : "s", adjective, spaces[fault->space]);
    if (fault->extent < 0) return;
    hk_text_appendf(text, " (offset %" PRId64 " in ", fault->offset);
    if (fault->argument > 0)
        hk_text_appendf(text, "the allocation of argument %" PRId64, fault->argument);
    else
        hk_text_append(text, fault->variable ? fault->variable : "its allocation");
    hk_text_appendf(text, ", %" PRId64 " bytes)", fault->extent);
}

bool hk_report_access(hk_warp *warp, const hk_finding *found, const hk_finding *other,
                      const char *adjective, const char *format, ...) {
    hk_text text = {0};
    describe_access(&text, &found->fault, adjective);
    va_list arguments;
    va_start(arguments, format);
    hk_text_vappendf(&text, format, arguments);
    va_end(arguments);
    hk_warp_report(warp, found, other, "%s", hk_text_string(&text));
    hk_text_free(&text);
    return false;
}

bool hk_note_use(hk_warp *warp, const hk_op *op, uint32_t lane, const hk_origin *origin,
                 const char *use) {
    hk_watch *watch = warp->block->watch;
    if (!watch->has_use)
        watch->use = (hk_use){*origin, hk_finding_at(warp, op, lane, HK_FAULT_UNINITIALIZED), use};
    watch->has_use = true;
    return false;
}

bool hk_require_defined(hk_warp *warp, const hk_op *op, uint32_t lanes, uint32_t input,
                        const char *use) {
    const hk_doubt *doubt = hk_doubt_in(warp, op->slots[op->outputs + input], lanes);
    if (!doubt) return true;
    const uint32_t lane = hk_first_lane(doubt->lanes & lanes);
    return hk_note_use(warp, op, lane, &doubt->origins[lane], use);
}

/* The argument that points nearest below a global address, in the same allocation. */
static void name_argument(const hk_grid *grid, uint64_t address, hk_fault *fault) {
    const hk_cpu_kernel_info *info = &grid->kernel->info;
    uint64_t nearest = (uint64_t)fault->offset + 1;
    for (size_t i = 0; i < info->parameter_count; i++) {
        uint64_t pointer = 0;
        if (info->parameters[i].size != sizeof pointer) continue;
        memcpy(&pointer, grid->parameters + info->parameters[i].address, sizeof pointer);
        if (address - pointer >= nearest) continue;
        nearest = address - pointer;
        fault->argument = (int64_t)i + 1;
    }
}

bool hk_watch_settle(hk_block *block) {
    hk_use *use = &block->watch->use;
    const hk_origin *origin = &use->origin;
    hk_warp *warp = block->warps;
    if (!block->watch->has_use) return true;
    const bool atomic = warp->code->sites[origin->op].role.kind == HK_ROLE_ATOMIC;
    hk_finding found = hk_finding_of(block, origin->op, origin->thread, HK_FAULT_UNINITIALIZED);
    hk_finding_set_access(&found, warp, (hk_place){origin->space, origin->address}, origin->size,
                          atomic ? HK_ATOMIC : HK_READ);
    if (found.fault.offset < 0 || found.fault.offset >= found.fault.extent)
        found.fault.extent = -1; /* the heap, which happens to lie near an allocation */
    else if (origin->space == HK_PTX_GLOBAL)
        name_argument(hk_grid_of(warp), origin->address, &found.fault);
    use->where.fault.description = "used by";
    if (!use->how) return hk_report_access(warp, &found, NULL, "uninitialised ", "%s", "");
    return hk_report_access(warp, &found, &use->where, "uninitialised ", ", whose value %s",
                            use->how);
}

bool hk_watch_hold(hk_warp *warp, hk_path *path, const hk_op *op) {
    const hk_watch *watch = warp->block->watch;
    if (!watch->has_use || atomic_load(&hk_grid_of(warp)->stopped)) return false;
    if (watch->use.origin.space != HK_PTX_SHARED || op->kind == HK_OP_BARRIER)
        return hk_watch_settle(warp->block);
    path->pc = hk_op_number(warp, op);
    path->waiting = true;
    return true;
}
