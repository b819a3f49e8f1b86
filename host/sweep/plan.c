#include "sweep/plan.h"

#include <stdlib.h>

#include "array/view.h"

enum {
    VECTOR_BYTES = 16,
    BYTES_IN_FLIGHT = 32, /* what a thread should load before it waits */
    MOST_PACKS = 4,
    MOST_NARROW_PACKS = 8, /* of under 4 bytes */
    MOST_UNROLLED = 16,    /* copies of a short body */
    MOST_UNROLLED_IF_LONG = 4,
    MOST_OPERANDS_WITH_PACKS = 16, /* more would spill, and they keep memory busy as they are */
    LARGE_TILE = 64,
    SMALL_TILE = 32,
    SHORTEST_TILED_AXIS = 12,
    STAGED_BYTES_IN_LARGE_TILE = 8, /* for each element, so that tiles fit in 48 KB */
    STAGED_BYTES_IN_SMALL_TILE = 40
};

static int64_t size_of(const struct hk_sweep_form *form) {
    return (int64_t)hk_dtype_size(form->dtype);
}

static bool is_walked_array(const struct hk_sweep_form *form) {
    return form->role < HK_SWEEP_INDEX;
}

static int64_t most_copies(const hk_sweep_variant *variant, hk_body_length length) {
    if (length == HK_BODY_VERY_LONG || variant->count > MOST_OPERANDS_WITH_PACKS) return 1;
    return length == HK_BODY_LONG ? MOST_UNROLLED_IF_LONG : MOST_UNROLLED;
}

static hk_status find_strides(const hk_sweep_operand *operand, const hk_shape *shape,
                              int64_t *strides) {
    if (operand->array) return hk_broadcast_strides(operand->array, shape, "an operand", strides);
    int64_t stride = 1;
    for (int32_t axis = shape->ndim - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= shape->extents[axis];
    }
    return HK_OK;
}

static hk_status make_walk(const hk_sweep *sweep, hk_sweep_plan *plan) {
    hk_status status = HK_OK;
    int64_t strides[HK_MAX_WALKED][HK_MAX_DIMS];
    const int64_t *by_slot[HK_MAX_WALKED];
    int32_t slots = 0;
    for (int outputs = 1; outputs >= 0; outputs--)
        for (int32_t i = 0; i < sweep->count; i++) {
            const hk_sweep_operand *operand = &sweep->operands[i];
            if (hk_is_written(operand->role) != outputs) continue;
            plan->variant.operands[i] = (struct hk_sweep_form){
                operand->role, operand->array ? operand->array->dtype : HK_INT64, HK_BY_LANE,
                (uint8_t)slots};
            if (hk_is_raw(operand->role)) continue;
            HK_TRY(find_strides(operand, &sweep->shape, strides[slots]));
            plan->starts[slots] = operand->array ? (int64_t)hk_offset_of(operand->array) : 0;
            by_slot[slots] = strides[slots];
            slots++;
        }
    hk_walk_init(&plan->walk, HK_WALK_MEMORY_ORDER, sweep->shape.ndim, sweep->shape.extents, slots,
                 by_slot);
done:
    return status;
}

/* The axis along which an operand moves least, if that is not axis 0; else 0. */
static int32_t crossing_axis(const hk_walk *walk, int32_t slot) {
    int32_t best = 0;
    for (int32_t axis = 1; axis < walk->rank; axis++) {
        int64_t stride = llabs(walk->axes[axis].strides[slot]);
        if (stride && stride < llabs(walk->axes[best].strides[slot])) best = axis;
    }
    return best;
}

static void move_axis(hk_walk *walk, int32_t from, int32_t to) {
    const struct hk_walk_axis moved = walk->axes[from];
    for (; from > to; from--) walk->axes[from] = walk->axes[from - 1];
    walk->axes[to] = moved;
}

/* Sets `tile_side` if inputs are transposed against the output, and both axes are long enough. */
static void plan_tiles(hk_body_length length, hk_sweep_plan *plan) {
    hk_sweep_variant *variant = &plan->variant;
    hk_walk *walk = &plan->walk;
    int32_t across = 0;
    for (int32_t i = 0; !across && i < variant->count; i++)
        if (variant->operands[i].role == HK_SWEEP_INPUT)
            across = crossing_axis(walk, variant->operands[i].slot);
    if (!across || walk->axes[0].extent < SHORTEST_TILED_AXIS) return;
    /* With a short axis first, a warp touches a few runs on one side and one run on the other. */
    if (walk->axes[across].extent < SHORTEST_TILED_AXIS) {
        move_axis(walk, across, 0);
        return;
    }
    move_axis(walk, across, 1);
    int64_t staged = 0;
    for (int32_t i = 0; i < variant->count; i++) {
        struct hk_sweep_form *form = &variant->operands[i];
        if (form->role != HK_SWEEP_INPUT || crossing_axis(walk, form->slot) != 1) continue;
        if (staged + size_of(form) > STAGED_BYTES_IN_SMALL_TILE) break;
        staged += size_of(form);
        form->access = HK_STAGED;
    }
    bool is_large = staged <= STAGED_BYTES_IN_LARGE_TILE &&
                    hk_min(walk->axes[0].extent, walk->axes[1].extent) > SMALL_TILE;
    variant->tile_side = is_large ? LARGE_TILE : SMALL_TILE;
    variant->packs = (uint8_t)hk_min(most_copies(variant, length), MOST_PACKS);
    plan->blocks = 1;
    for (int32_t axis = 0; axis < walk->rank; axis++)
        plan->blocks *= hk_ceil_div(walk->axes[axis].extent, axis < 2 ? variant->tile_side : 1);
}

static hk_sweep_access choose_access(const hk_sweep_plan *plan, const struct hk_sweep_form *form,
                                     uint64_t address) {
    const hk_walk *walk = &plan->walk;
    int64_t step = plan->size == 1 ? size_of(form) : walk->axes[0].strides[form->slot];
    if (step && step != size_of(form)) return HK_BY_LANE;
    uint64_t all_bits = address;
    int64_t flat_stride = step;
    for (int32_t axis = 1; axis < walk->rank; axis++) {
        int64_t stride = walk->axes[axis].strides[form->slot];
        flat_stride *= walk->axes[axis - 1].extent;
        if (plan->variant.ragged && stride != flat_stride) return HK_BY_LANE;
        if (!plan->variant.ragged) all_bits |= (uint64_t)stride;
    }
    if (!step) return HK_REPEATED;
    uint64_t pack_size = (uint64_t)(size_of(form) * plan->variant.lanes);
    return all_bits % pack_size == 0 ? HK_VECTOR : HK_BY_LANE;
}

/* False if an output cannot take vectors of that many lanes. */
static bool try_lanes(const hk_sweep *sweep, hk_sweep_plan *plan, int64_t lanes) {
    hk_sweep_variant *variant = &plan->variant;
    variant->lanes = (uint8_t)lanes;
    variant->ragged = plan->walk.rank > 1 && plan->walk.axes[0].extent % lanes;
    if (variant->ragged && variant->max_rank > 4) return false;
    for (int32_t i = 0; i < variant->count; i++) {
        struct hk_sweep_form *form = &variant->operands[i];
        if (!is_walked_array(form)) continue;
        form->access =
            lanes == 1 ? HK_BY_LANE : choose_access(plan, form, sweep->operands[i].array->address);
        if (lanes > 1 && hk_is_written(form->role) && form->access != HK_VECTOR) return false;
    }
    return true;
}

static void plan_rows(const hk_sweep *sweep, hk_body_length length, hk_sweep_plan *plan) {
    hk_sweep_variant *variant = &plan->variant;
    int64_t widest = 0;
    for (int32_t i = 0; i < variant->count; i++)
        if (is_walked_array(&variant->operands[i]))
            widest = hk_max(widest, size_of(&variant->operands[i]));
    int64_t unrolled = most_copies(variant, length);
    if (!widest || !try_lanes(sweep, plan, hk_min(VECTOR_BYTES / widest, unrolled)))
        try_lanes(sweep, plan, 1);

    int64_t loaded = 0;
    for (int32_t i = 0; i < variant->count; i++) {
        const struct hk_sweep_form *form = &variant->operands[i];
        bool is_streamed = plan->walk.rank == 1 || plan->walk.axes[1].strides[form->slot];
        if (form->role == HK_SWEEP_INPUT && form->access != HK_REPEATED && is_streamed)
            loaded += size_of(form) * variant->lanes;
    }
    if (variant->ragged) unrolled = MOST_UNROLLED_IF_LONG;
    int64_t packs = hk_min(hk_ceil_div(BYTES_IN_FLIGHT, hk_max(loaded, 1)),
                           loaded && loaded < 4 ? MOST_NARROW_PACKS : MOST_PACKS);
    variant->packs = (uint8_t)hk_max(hk_min(packs, unrolled / variant->lanes), 1);
    plan->blocks =
        hk_ceil_div(plan->size, (int64_t)HK_SWEEP_THREADS * variant->lanes * variant->packs);
}

hk_status hk_sweep_make_plan(const hk_sweep *sweep, hk_body_length length, hk_sweep_plan *plan) {
    plan->variant = (hk_sweep_variant){.lanes = 1, .count = (uint8_t)sweep->count};
    hk_status status = make_walk(sweep, plan);
    if (status != HK_OK) return status;
    plan->size = 1;
    for (int32_t axis = 0; axis < plan->walk.rank; axis++)
        plan->size *= plan->walk.axes[axis].extent;
    plan->variant.max_rank = hk_rank_class(plan->walk.rank);
    plan->variant.wide_index = hk_needs_wide_index(plan->size);
    plan_tiles(length, plan);
    if (!plan->variant.tile_side) plan_rows(sweep, length, plan);
    return HK_OK;
}
