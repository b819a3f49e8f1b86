/* Which bits of memory hold a defined value. */
#include <stdlib.h>

#include "cpu/hazards/watch.h"

enum { WORD = 4, ORIGIN_SCALE = sizeof(hk_origin) / WORD };

static uint8_t *make_shadow(hk_cpu_history *history, uint64_t size) {
    uint8_t *made = calloc(hk_round_up(size, HK_WIDEST_ACCESS), 1);
    uint8_t *rival = NULL;
    if (!made) atomic_store(&history->all_written, true);
    if (!made || atomic_compare_exchange_strong(&history->written, &rival, made)) return made;
    free(made);
    return rival;
}

/* The shadow of some global memory. */
typedef struct stretch {
    hk_cpu_range range;
    uint8_t *written; /* NULL if it all counts as written */
} stretch;

/* The part of an allocation that is on the address's side of what the host has written. */
static stretch stretch_of(hk_cpu_history *history, hk_cpu_range range, uint64_t address) {
    const uint64_t end = range.address + range.size;
    if (atomic_load(&history->all_written)) return (stretch){range, NULL};
    const uint64_t copied_begin = atomic_load(&history->copied_begin);
    const uint64_t copied_end = atomic_load(&history->copied_end);
    /* Rounded outwards, so that no access lies across an edge. */
    const uint64_t low = copied_begin / HK_WIDEST_ACCESS * HK_WIDEST_ACCESS;
    const uint64_t high = HK_MIN(hk_round_up(copied_end, HK_WIDEST_ACCESS), end);
    if (address >= low && address < high) return (stretch){{low, high - low}, NULL};
    uint8_t *written = atomic_load(&history->written);
    if (!written) written = make_shadow(history, range.size);
    const uint64_t first = address < low ? range.address : HK_MAX(high, range.address);
    return (stretch){{first, (address < low ? low : end) - first},
                     written ? written + (first - range.address) : NULL};
}

static stretch find_stretch(const hk_warp *warp, uint64_t address) {
    const hk_cpu_launch *launch = hk_grid_of(warp)->launch;
    const hk_cpu_range *range = hk_nearest_allocation(launch, address);
    if (!range || !hk_range_holds(*range, address, 1)) {
        stretch heap = {0};
        heap.written = hk_heap_shadow(address, &heap.range);
        return heap;
    }
    if (!launch->histories) return (stretch){*range, NULL};
    return stretch_of(launch->histories[range - launch->memory], *range, address);
}

static hk_shadow *shadow_of(const hk_warp *warp, hk_ptx_space space) {
    return space == HK_PTX_SHARED ? &warp->block->watch->shared : &warp->watch->local;
}

/* NULL for memory that counts as written. `last` saves the search for the next lane. */
HK_INLINE uint8_t *written_at(const hk_warp *warp, uint32_t lane, hk_place place, uint32_t size,
                              stretch *last) {
    if (place.space == HK_PTX_SHARED)
        return (uint8_t *)warp->block->watch->shared.written + place.address;
    if (place.space == HK_PTX_LOCAL) {
        const hk_shadow *local = &warp->watch->local;
        return (uint8_t *)local->written + lane * local->written_stride + place.address;
    }
    if (!hk_range_holds(last->range, place.address, size)) {
        *last = find_stretch(warp, place.address);
        if (!hk_range_holds(last->range, place.address, size)) return NULL;
    }
    return last->written ? last->written + (place.address - last->range.address) : NULL;
}

static const uint8_t all_bits[HK_WIDEST_ACCESS] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
                                                   0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};

HK_INLINE bool visit_bits(uint8_t *written, uint32_t size, bool sets) {
    if (sets) memcpy(written, all_bits, size);
    return sets || memcmp(written, all_bits, size) == 0;
}

static bool lies_within(const hk_touch *touch, hk_cpu_range range) {
    uint64_t signs = range.size - touch->size;
    HK_FOR_LANES(touch->lanes, const uint64_t offset = touch->addresses[lane] - range.address;
                 signs |= offset | (range.size - touch->size - offset))
    return !(signs >> 63);
}

/* Tests each lane's bits, or sets them. Inlined for each size and space that is common. */
HK_INLINE bool visit_lanes(const hk_warp *warp, const hk_touch *touch, hk_ptx_space space,
                           uint32_t size, bool sets) {
    const hk_shadow *shadow = shadow_of(warp, space);
    const size_t stride = space == HK_PTX_LOCAL ? shadow->written_stride : 0;
    stretch last = {.written = (uint8_t *)shadow->written};
    bool all = true;
    if (space == HK_PTX_GLOBAL)
        last = find_stretch(warp, touch->addresses[hk_first_lane(touch->lanes)]);
    if (space != HK_PTX_GLOBAL || lies_within(touch, last.range)) {
        if (!last.written) return true;
        HK_FOR_LANES(touch->lanes,
                     all &= visit_bits(last.written + lane * stride +
                                           (touch->addresses[lane] - last.range.address),
                                       size, sets))
        return all;
    }
    HK_EACH_LANE(lane, touch->lanes) {
        uint8_t *written =
            written_at(warp, lane, (hk_place){space, touch->addresses[lane]}, size, &last);
        if (written) all &= visit_bits(written, size, sets);
    }
    return all;
}

HK_INLINE bool visit_in(const hk_warp *warp, const hk_touch *touch, hk_ptx_space space, bool sets) {
    switch (touch->size) {
    case 4: return visit_lanes(warp, touch, space, 4, sets);
    case 8: return visit_lanes(warp, touch, space, 8, sets);
    case 16: return visit_lanes(warp, touch, space, 16, sets);
    default: return visit_lanes(warp, touch, space, touch->size, sets);
    }
}

HK_INLINE bool visit(const hk_warp *warp, const hk_touch *touch, bool sets) {
    if (!touch->lanes) return true;
    if (touch->space == HK_PTX_SHARED) return visit_in(warp, touch, HK_PTX_SHARED, sets);
    if (touch->space == HK_PTX_LOCAL) return visit_in(warp, touch, HK_PTX_LOCAL, sets);
    return visit_in(warp, touch, HK_PTX_GLOBAL, sets);
}

bool hk_is_all_written(hk_warp *warp, const hk_touch *touch) { return visit(warp, touch, false); }
void hk_mark_written(hk_warp *warp, const hk_touch *touch) { visit(warp, touch, true); }

static hk_origin *origin_at(const hk_warp *warp, uint32_t lane, hk_place place) {
    const hk_shadow *shadow = shadow_of(warp, place.space);
    if (place.space == HK_PTX_GLOBAL || !shadow->origins) return NULL;
    const size_t row = place.space == HK_PTX_LOCAL ? lane * shadow->origin_stride : 0;
    return (hk_origin *)(shadow->origins + row) + place.address / WORD;
}

/* Padding is shorter than its struct's alignment, so something near it has been written. */
static bool is_near_written(const uint8_t *written, uint64_t address) {
    static const uint8_t no_bits[HK_WIDEST_ACCESS];
    return memcmp(written - address % HK_WIDEST_ACCESS, no_bits, sizeof no_bits) != 0;
}

/* As the neighbours of a bit field are. */
static bool was_put_back(const hk_origin *origin, hk_place place) {
    return !origin->computed && origin->space == place.space &&
           place.address - origin->address < origin->size;
}

uint64_t hk_doubtful_bits(hk_warp *warp, const hk_op *op, uint32_t lane, hk_place place,
                          uint32_t size, hk_origin *origin) {
    stretch last = {0};
    const uint8_t *written = written_at(warp, lane, place, size, &last);
    uint64_t bits = UINT64_MAX;
    if (written) memcpy(&bits, written, size);
    bits = ~bits;
    if (!written || !bits) return 0;
    const hk_place first = {place.space, place.address + (uint32_t)__builtin_ctzll(bits) / 8};
    const hk_origin *stored = origin_at(warp, lane, first);
    if (stored && stored->op != HK_NO_OP && !was_put_back(stored, first))
        *origin = *stored;
    else
        *origin = (hk_origin){.address = place.address,
                              .op = hk_op_number(warp, op),
                              .thread = (uint16_t)hk_thread_number(warp, lane),
                              .size = (uint8_t)size,
                              .space = place.space,
                              .may_be_padding = !hk_role_of(warp, op)->is_number &&
                                                is_near_written(written, place.address)};
    return bits;
}

static bool widen_origins(hk_shadow *shadow, size_t rows) {
    return hk_widen_rows(&shadow->origins, &shadow->origin_stride,
                         shadow->written_stride * ORIGIN_SCALE, rows);
}

bool hk_store_doubt(hk_warp *warp, uint32_t lane, hk_place place, uint32_t size, uint64_t bits,
                    const hk_origin *origin) {
    stretch last = {0};
    uint8_t *written = written_at(warp, lane, place, size, &last);
    const uint64_t defined = ~bits;
    if (written) memcpy(written, &defined, size);
    if (place.space == HK_PTX_GLOBAL) return true;
    if (!widen_origins(shadow_of(warp, place.space), place.space == HK_PTX_LOCAL ? HK_WARP : 1))
        return hk_warp_out_of_memory(warp);
    for (uint32_t word = 0; word * WORD < size; word++)
        origin_at(warp, lane, place)[word] = *origin;
    return true;
}

/* Arguments count as written: what a caller leaves out of them is padding. */
bool hk_watch_frame(hk_warp *warp, const hk_frame *frame, uint32_t lanes) {
    hk_shadow *local = &warp->watch->local;
    const hk_function *function = frame->function;
    if (!hk_widen_rows(&local->written, &local->written_stride,
                       frame->local + function->local_bytes, HK_WARP) ||
        (local->origins && !widen_origins(local, HK_WARP)))
        return hk_warp_out_of_memory(warp);
    /* A kernel's arguments for its calls stay where they are from block to block. */
    HK_EACH_LANE(lane, frame->depth || function->local_bytes > function->local_start ? lanes : 0) {
        char *written = local->written + lane * local->written_stride + frame->local;
        hk_origin *origins = origin_at(warp, lane, (hk_place){HK_PTX_LOCAL, frame->local});
        if (frame->depth) memset(written, UINT8_MAX, function->local_start);
        memset(written + function->local_start, 0, function->local_bytes - function->local_start);
        if (origins)
            memset(origins, UINT8_MAX, hk_round_up(function->local_bytes, WORD) * ORIGIN_SCALE);
    }
    return true;
}

void hk_watch_argument(hk_warp *warp, uint32_t lanes, uint64_t to, uint64_t from, uint64_t size) {
    const hk_shadow *local = &warp->watch->local;
    HK_EACH_LANE(lane, lanes) {
        char *written = local->written + lane * local->written_stride;
        hk_origin *origins = origin_at(warp, lane, (hk_place){HK_PTX_LOCAL, 0});
        memcpy(written + to, written + from, size);
        for (uint64_t at = 0; origins && at < size; at++)
            origins[(to + at) / WORD] = origins[(from + at) / WORD];
    }
}
