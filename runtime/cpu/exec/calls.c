/* Calls and returns. Arguments travel through local memory, and each lane keeps its own way back.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "cpu/exec/machine.h"
#include "cpu/hazards/hazards.h"

bool hk_widen_rows(char **memory, size_t *stride, size_t needed, size_t rows) {
    if (*memory && needed <= *stride) return true;
    size_t wider = hk_round_up(HK_MAX(needed, 2 * *stride) + 1, HK_CACHE_LINE);
    char *moved = aligned_alloc(HK_CACHE_LINE, wider * rows);
    if (!moved) return false;
    memset(moved, HK_CPU_POISON_BYTE, wider * rows);
    for (size_t row = 0; *memory && row < rows; row++)
        memcpy(moved + row * wider, *memory + row * *stride, *stride);
    free(*memory);
    *memory = moved;
    *stride = wider;
    return true;
}

static char *lane_frame(const hk_warp *warp, const hk_frame *frame, uint32_t lane) {
    return warp->local + lane * warp->local_stride + frame->local;
}

static void poison_registers(char *registers, uint32_t bytes, size_t size, uint32_t lanes) {
    for (char *slot = registers; slot < registers + bytes; slot += size * HK_WARP)
        HK_EACH_LANE(lane, lanes) memset(slot + lane * size, HK_CPU_POISON_BYTE, size);
}

bool hk_frame_open(hk_warp *warp, const hk_frame *frame, uint32_t lanes) {
    const hk_function *function = frame->function;
    for (size_t wide = 0; wide < 2; wide++) {
        size_t top = (size_t)frame->registers[wide] + function->register_bytes[wide];
        /* With room for all of an hk_lanes at the last narrow register. */
        if (top > INT32_MAX ||
            !hk_widen_rows(&warp->stacks[wide], &warp->stack_bytes[wide], top + HK_NARROW_BYTES, 1))
            return hk_warp_out_of_memory(warp);
        uint32_t first = wide ? 0 : HK_NARROW_BYTES; /* past the way back */
        poison_registers(warp->stacks[wide] + frame->registers[wide] + first,
                         function->unset_bytes[wide], wide ? 8 : 4, lanes);
    }
    if (!function->local_bytes && !frame->depth) return true;
    if (!hk_widen_rows(&warp->local, &warp->local_stride, frame->local + function->local_bytes,
                       HK_WARP))
        return hk_warp_out_of_memory(warp);
    if (warp->watch && !hk_watch_frame(warp, frame, lanes)) return false;
    HK_EACH_LANE(lane, function->local_bytes > function->local_start ? lanes : 0) {
        memset(lane_frame(warp, frame, lane) + function->local_start, HK_CPU_POISON_BYTE,
               function->local_bytes - function->local_start);
    }
    return true;
}

static void copy_variable(hk_warp *warp, uint32_t lanes, const hk_frame *to_frame, hk_cpu_range to,
                          const hk_frame *from_frame, hk_cpu_range from) {
    HK_EACH_LANE(lane, lanes) {
        memcpy(lane_frame(warp, to_frame, lane) + to.address,
               lane_frame(warp, from_frame, lane) + from.address, HK_MIN(to.size, from.size));
    }
    if (warp->watch)
        hk_watch_argument(warp, lanes, to_frame->local + to.address,
                          from_frame->local + from.address, HK_MIN(to.size, from.size));
}

static bool enter(hk_warp *warp, hk_path *path, const hk_op *op, const hk_function *callee,
                  uint32_t lanes) {
    const hk_frame *outer = &path->frame;
    const hk_function *caller = outer->function;
    const hk_frame inner = {.function = callee,
                            .registers = {outer->registers[0] + caller->register_bytes[0],
                                          outer->registers[1] + caller->register_bytes[1]},
                            .local = outer->local + caller->frame_bytes,
                            .depth = outer->depth + 1};
    if (inner.depth > HK_MAX_CALL_DEPTH || inner.local + callee->local_bytes > HK_MAX_LOCAL_BYTES)
        return hk_warp_fault(warp, op, hk_first_lane(lanes), HK_FAULT_OTHER,
                             "stack overflow at a depth of %u calls: the limits are %d calls and "
                             "%d KiB a thread",
                             inner.depth, HK_MAX_CALL_DEPTH, HK_MAX_LOCAL_BYTES >> 10);
    if (!hk_frame_open(warp, &inner, lanes)) return false;
    hk_warp_focus(warp, path); /* the stacks may have moved */
    for (uint32_t i = 0; i < callee->signature.parameter_count; i++)
        copy_variable(warp, lanes, &inner, callee->signature.parameters[i], outer,
                      op->call->arguments.parameters[i]);
    hk_lanes *way_back = (hk_lanes *)(warp->stacks[0] + inner.registers[0] + HK_RETURN_SLOT);
    HK_EACH_LANE(lane, lanes) way_back->u32[lane] = (uint32_t)(op - warp->code->ops);
    warp->fuel -= callee->end - callee->entry;
    hk_warp_divert(warp, path, lanes, callee->entry, inner);
    return true;
}

static const hk_function *function_at(const hk_cpu_code *code, uint64_t address) {
    uint64_t offset = address - HK_FUNCTION_WINDOW;
    if (offset % sizeof(hk_function) || offset / sizeof(hk_function) >= code->function_count)
        return NULL;
    const hk_function *function = &code->functions[offset / sizeof(hk_function)];
    return function->address_taken && !function->is_kernel ? function : NULL;
}

bool hk_warp_call(hk_warp *warp, hk_path *path, const hk_op *op) {
    if (op->call->callee) return enter(warp, path, op, op->call->callee, path->lanes);
    for (uint32_t left = path->lanes; left;) {
        const uint64_t *pointers = hk_input(warp, op, 0)->u64;
        const uint32_t first = hk_first_lane(left);
        const hk_function *callee = function_at(warp->code, pointers[first]);
        if (!callee)
            return hk_warp_fault(warp, op, first, HK_FAULT_INVALID_ADDRESS,
                                 "a call through 0x%" PRIx64
                                 ", which points to no function of this module",
                                 pointers[first]);
        if (callee->signature.parameter_count > op->call->arguments.parameter_count)
            return hk_warp_fault(warp, op, first, HK_FAULT_OTHER,
                                 "a call through a pointer gives %s %u of its %u arguments",
                                 callee->symbol, op->call->arguments.parameter_count,
                                 callee->signature.parameter_count);
        uint32_t lanes = 0;
        HK_EACH_LANE(lane, left) lanes |= (uint32_t)(pointers[lane] == pointers[first]) << lane;
        left &= ~lanes;
        if (!enter(warp, path, op, callee, lanes)) return false;
    }
    return true;
}

hk_frame hk_frame_of_caller(const hk_frame *frame, const hk_call *call) {
    return (hk_frame){.function = call->caller,
                      .registers = {frame->registers[0] - call->caller->register_bytes[0],
                                    frame->registers[1] - call->caller->register_bytes[1]},
                      .local = frame->local - call->caller->frame_bytes,
                      .depth = frame->depth - 1};
}

void hk_warp_return(hk_warp *warp, hk_path *path) {
    const uint32_t *way_back = hk_register(warp, HK_RETURN_SLOT)->u32;
    const hk_frame inner = path->frame;
    for (uint32_t left = path->lanes; left;) {
        const uint32_t pc = way_back[hk_first_lane(left)];
        const hk_call *call = warp->code->ops[pc].call;
        const hk_frame outer = hk_frame_of_caller(&inner, call);
        uint32_t lanes = 0;
        HK_EACH_LANE(lane, left) lanes |= (uint32_t)(way_back[lane] == pc) << lane;
        left &= ~lanes;
        copy_variable(warp, lanes, &outer, call->arguments.result, &inner,
                      inner.function->signature.result);
        hk_warp_divert(warp, path, lanes, pc + 1, outer);
    }
}
