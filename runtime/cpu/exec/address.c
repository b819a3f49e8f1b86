/* From a kernel's addresses to the host's bytes. Every access goes through here, and none that is
 * out of bounds or misaligned gets a pointer. */
#include <inttypes.h>

#include "cpu/exec/machine.h"

enum { NEAR_BYTES = 1 << 20 }; /* a stray address this close to an allocation is described by it */

enum { PREFETCH_BYTES = 32 << 10 };

/* How many allocations start at or below the address. */
static size_t allocations_up_to(const hk_cpu_launch *launch, uint64_t address) {
    size_t low = 0;
    for (size_t high = launch->memory_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (launch->memory[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

HK_INLINE hk_cpu_range *hint_for(const hk_warp *warp, const hk_op *op) {
    return &warp->block->worker->hints[(uintptr_t)op / sizeof *op % HK_RANGE_HINTS];
}

static bool is_global(hk_warp *warp, const hk_op *op, uint64_t address, uint32_t size) {
    hk_cpu_range *hint = hint_for(warp, op);
    if (hk_range_holds(*hint, address, size)) return true;
    const hk_grid *grid = hk_grid_of(warp);
    const size_t below = allocations_up_to(grid->launch, address);
    if (below && hk_range_holds(grid->launch->memory[below - 1], address, size)) {
        *hint = grid->launch->memory[below - 1];
        if (grid->launch->histories && !warp->watch)
            atomic_store_explicit(&grid->launch->histories[below - 1]->all_written, true,
                                  memory_order_relaxed);
        return true;
    }
    const hk_cpu_range workspace = {(uintptr_t)grid->workspace, sizeof grid->workspace};
    return hk_range_holds(workspace, address, size) || hk_heap_touch(address, size, warp->watch);
}

HK_INLINE char *origin_of(const hk_warp *warp, hk_ptx_space space, uint32_t lane) {
    if (space == HK_PTX_SHARED) return warp->block->shared;
    if (space == HK_PTX_PARAM) return hk_grid_of(warp)->parameters;
    return warp->local + lane * warp->local_stride;
}

char *hk_find_bytes(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place, uint32_t size) {
    place = hk_without_window(place);
    if (hk_space_is_wide(place.space))
        return is_global(warp, op, place.address, size) ? hk_host_pointer(place.address) : NULL;
    if (!hk_range_holds(hk_extent_of(warp, place.space), place.address, size)) return NULL;
    return origin_of(warp, place.space, lane) + place.address;
}

const hk_cpu_range *hk_nearest_allocation(const hk_cpu_launch *launch, uint64_t address) {
    const size_t below = allocations_up_to(launch, address);
    const hk_cpu_range *nearest = NULL;
    uint64_t distance = NEAR_BYTES;
    for (size_t i = below ? below - 1 : 0; i <= below && i < launch->memory_count; i++) {
        const hk_cpu_range *range = &launch->memory[i];
        const uint64_t end = range->address + range->size;
        const uint64_t gap = i == below ? range->address - address : address - HK_MIN(address, end);
        if (gap >= distance) continue;
        distance = gap;
        nearest = range;
    }
    return nearest;
}

static void describe_global(const hk_warp *warp, uint64_t address, hk_text *text) {
    const hk_cpu_range *nearest = hk_nearest_allocation(hk_grid_of(warp)->launch, address);
    hk_text_appendf(text, "at global address 0x%" PRIx64, address);
    if (address < NEAR_BYTES)
        hk_text_append(text, ", through a null pointer");
    else if (nearest)
        hk_text_appendf(text, ", offset %" PRId64 " in an allocation of %" PRIu64 " bytes",
                        (int64_t)(address - nearest->address), nearest->size);
    else
        hk_text_append(text, ", which is in no allocation of this device");
}

static void describe(const hk_warp *warp, hk_place place, hk_text *text) {
    if (hk_space_is_wide(place.space)) {
        describe_global(warp, place.address, text);
        return;
    }
    static const char *const names[] = {[HK_PTX_SHARED] = "the block's shared memory",
                                        [HK_PTX_LOCAL] = "the thread's local memory",
                                        [HK_PTX_PARAM] = "the kernel's parameters"};
    const hk_cpu_range extent = hk_extent_of(warp, place.space);
    const uint64_t start = place.space == HK_PTX_SHARED ? HK_RESERVED_SHARED : 0;
    hk_text_appendf(text, "at offset %d in the %" PRIu64 " bytes of %s",
                    (int32_t)(place.address - start), extent.address + extent.size - start,
                    names[place.space]);
}

static bool permits(const hk_warp *warp, hk_place place, hk_access access) {
    if (access == HK_READ || place.space == HK_PTX_SHARED) return true;
    if (place.space == HK_PTX_LOCAL) return access == HK_WRITE;
    return place.space == HK_PTX_GLOBAL &&
           !hk_range_holds(warp->code->constant_memory, place.address, 1);
}

static void report_access(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place,
                          uint32_t size, hk_access access, hk_fault_kind kind) {
    static const char *const problems[] = {[HK_FAULT_OUT_OF_BOUNDS] = "out-of-bounds",
                                           [HK_FAULT_MISALIGNED] = "misaligned",
                                           [HK_FAULT_FORBIDDEN] = "forbidden"};
    hk_finding found = hk_finding_at(warp, op, lane, kind);
    hk_finding_set_access(&found, warp, place, size, access);
    if (kind == HK_FAULT_OUT_OF_BOUNDS && hk_space_is_wide(place.space) && found.fault.extent < 0)
        found.fault.kind = HK_FAULT_INVALID_ADDRESS;
    hk_text where = {0};
    describe(warp, place, &where);
    hk_warp_report(warp, &found, NULL, "%s %s of %u byte%s %s", problems[kind],
                   hk_access_name(found.fault.access), size, size == 1 ? "" : "s",
                   hk_text_string(&where));
    hk_text_free(&where);
}

char *hk_access_bytes(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place, uint32_t size,
                      hk_access access) {
    place = hk_without_window(place);
    char *bytes = hk_find_bytes(warp, op, lane, place, size);
    const bool aligned = (place.address & (size - 1)) == 0;
    if (bytes == (char *)&hk_grid_of(warp)->workspace[1] &&
        !hk_note_grid_sync(warp, op, lane, access == HK_ATOMIC))
        return NULL;
    if (bytes && aligned && permits(warp, place, access)) return bytes;
    const hk_fault_kind problem = aligned ? HK_FAULT_FORBIDDEN : HK_FAULT_MISALIGNED;
    report_access(warp, op, lane, place, size, access, bytes ? problem : HK_FAULT_OUT_OF_BOUNDS);
    return NULL;
}

HK_INLINE bool may_use(const hk_warp *warp, hk_cpu_range allocation, hk_access access) {
    return access == HK_READ || !hk_range_holds(warp->code->constant_memory, allocation.address, 1);
}

/* These two check a full warp at once. They give false if any lane needs a closer look. A lane is
 * within [0, last] if neither its offset nor `last` minus it is negative. */

HK_INLINE bool locate_in_allocation(hk_warp *warp, const hk_op *op, const hk_lanes *addresses,
                                    uint64_t offset, uint32_t size, hk_access access,
                                    char *pointers[HK_WARP]) {
    const hk_cpu_range range = *hint_for(warp, op);
    if (range.size < size || !may_use(warp, range, access)) return false;
    uint64_t signs = 0;
    uint64_t low_bits = 0;
    HK_INDEPENDENT for (int lane = 0; lane < HK_WARP; lane++) {
        const uint64_t address = addresses->u64[lane] + offset;
        signs |= (address - range.address) | (range.size - size - (address - range.address));
        low_bits |= address;
        pointers[lane] = hk_host_pointer(address);
    }

    return !(signs >> 63) && !(low_bits & (size - 1));
}

HK_INLINE bool locate_in_window(hk_warp *warp, const hk_lanes *addresses, hk_place base,
                                uint32_t size, char *pointers[HK_WARP]) {
    const hk_cpu_range range = hk_extent_of(warp, base.space);
    if (range.size < size) return false;
    const uint64_t origin = (uintptr_t)origin_of(warp, base.space, 0);
    const uint32_t stride = base.space == HK_PTX_LOCAL ? (uint32_t)warp->local_stride : 0;
    const uint32_t first = (uint32_t)range.address;
    const uint32_t last = (uint32_t)range.size - size;
    uint32_t signs = 0;
    uint32_t low_bits = 0;
    HK_INDEPENDENT for (uint32_t lane = 0; lane < HK_WARP; lane++) {
        const uint32_t address = addresses->u32[lane] + (uint32_t)base.address;
        const uint32_t from_origin = address + lane * stride;
        signs |= (address - first) | (last - (address - first));
        low_bits |= address;
        pointers[lane] = hk_host_pointer(origin + from_origin);
    }
    return !(signs >> 31) && !(low_bits & (size - 1));
}

HK_INLINE bool locate(hk_warp *warp, const hk_op *op, uint32_t lanes, const hk_lanes *addresses,
                      hk_place base, uint32_t size, hk_access access, char *pointers[HK_WARP]) {
    const bool wide = hk_space_is_wide(base.space);
    if (lanes == HK_ALL_LANES &&
        (wide ? locate_in_allocation(warp, op, addresses, base.address, size, access, pointers)
              : locate_in_window(warp, addresses, base, size, pointers)))
        return true;
    HK_EACH_LANE(lane, lanes) {
        const hk_place place = {base.space, wide ? addresses->u64[lane] + base.address
                                                 : (uint32_t)(addresses->u32[lane] + base.address)};
        pointers[lane] = hk_access_bytes(warp, op, lane, place, size, access);
        if (!pointers[lane]) return false;
    }
    return true;
}

#define DEFINE_LOCATOR(name)                                                                       \
    bool name(hk_warp *warp, const hk_op *op, uint32_t lanes, const hk_lanes *addresses,           \
              hk_place base, uint32_t size, hk_access access, char *pointers[HK_WARP]) {           \
        return locate(warp, op, lanes, addresses, base, size, access, pointers);                   \
    }
static DEFINE_LOCATOR(locate_portable) HK_FOR_AVX2 static DEFINE_LOCATOR(locate_avx2)

    hk_locator *const hk_locators[HK_VARIANTS] = {locate_portable, locate_avx2};

/* Where a full warp's elements are, if they lie one after another in an allocation. */
HK_INLINE char *locate_run(const hk_warp *warp, const hk_op *op, uint64_t size, hk_access access) {
    const uint64_t *addresses = hk_input(warp, op, 0)->u64;
    const uint64_t first = addresses[0] + op->offset;
    const hk_cpu_range range = *hint_for(warp, op);
    if (addresses[1] - addresses[0] != size || first % size ||
        !hk_range_holds(range, first, size * HK_WARP) || !may_use(warp, range, access))
        return NULL;
    uint64_t strays = 0;
    for (uint64_t lane = 0; lane < HK_WARP; lane++)
        strays |= (addresses[lane] - lane * size) ^ addresses[0];
    /* Warps and blocks run in an order that the processor's own prefetcher cannot follow. */
    for (uint64_t at = 0; at < size * HK_WARP; at += HK_CACHE_LINE)
        __builtin_prefetch(hk_host_pointer(first + at + PREFETCH_BYTES));
    return strays ? NULL : hk_host_pointer(first);
}

HK_INLINE bool move_run(const hk_warp *warp, const hk_op *op, uint64_t size) {
    typedef uint32_t piece __attribute__((vector_size(32), aligned(4), may_alias));
    const bool loads = op->outputs;
    piece *memory = (piece *)locate_run(warp, op, size, loads ? HK_READ : HK_WRITE);
    if (!memory) return false;
    piece *held = (piece *)hk_register(warp, op->slots[!loads]);
    for (size_t i = 0; i < size * HK_WARP / sizeof(piece); i++)
        (loads ? held : memory)[i] = (loads ? memory : held)[i];
    return true;
}

HK_FOR_AVX2 static bool move_run_avx2(const hk_warp *warp, const hk_op *op, uint32_t size) {
    return size == 4 ? move_run(warp, op, 4) : move_run(warp, op, 8);
}

bool hk_move_run(const hk_warp *warp, const hk_op *op, uint32_t size) {
    if (warp->code->variant == HK_AVX2) return move_run_avx2(warp, op, size);
    return size == 4 ? move_run(warp, op, 4) : move_run(warp, op, 8);
}
