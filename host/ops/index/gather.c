/* Moving elements out of a selection, or into it. */
#include "ops/index/kernels.h"
#include "ops/index/selection.h"

enum { TARGET, SOURCE, INDICES, WIDEST_UNIT = 16 };

/* Where one index moves a whole row, regroups the row's bytes into the widest aligned units.
 * `starts` has the bits of every address and stride that the walk lacks. */
static int64_t widen_units(hk_walk *walk, int64_t size, uint64_t starts) {
    struct hk_walk_axis *row = &walk->axes[0];
    if (row->strides[TARGET] != size || row->strides[SOURCE] != size || row->strides[INDICES])
        return size;
    uint64_t all_bits = starts | (uint64_t)(row->extent * size) | WIDEST_UNIT;
    for (int32_t axis = 1; axis < walk->rank; axis++)
        all_bits |= (uint64_t)(walk->axes[axis].strides[TARGET] | walk->axes[axis].strides[SOURCE]);
    int64_t unit = (int64_t)(all_bits & -all_bits);
    row->extent = row->extent * size / unit;
    row->strides[TARGET] = row->strides[SOURCE] = unit;
    return unit;
}

static hk_dtype unit_dtype(int64_t size) {
    static const hk_dtype by_log[] = {HK_UINT8, HK_UINT16, HK_UINT32, HK_UINT64, HK_COMPLEX128};
    return by_log[__builtin_ctzll((uint64_t)size)];
}

hk_status hk_selection_move(hk_stream *stream, const hk_selection *selection, uint8_t mode,
                            const hk_array *other, hk_array *faults) {
    const hk_pick *pick = &selection->picks[0];
    const hk_array_info *info = hk_array_get_info(other);
    const int picked = mode == MOVE_GATHER ? SOURCE : TARGET;
    const hk_array *arrays[2] = {other, other};
    int64_t starts[2] = {hk_start_of(other), hk_start_of(other)};
    int64_t index_strides[HK_MAX_DIMS];
    const int64_t *strides[3] = {info->strides, info->strides, index_strides};
    arrays[picked] = selection->x;
    starts[picked] = hk_start_of(selection->x) + selection->axes.shift;
    strides[picked] = selection->axes.strides;
    hk_pick_strides(selection, pick, index_strides);

    hk_walk walk;
    hk_packed_walk packed;
    hk_walk_init(&walk, HK_WALK_C_ORDER, info->ndim, info->shape, 3, strides);
    int64_t size = (int64_t)hk_dtype_size(info->dtype);
    uint64_t address = hk_array_get_info(selection->x)->address + (uint64_t)selection->axes.shift;
    int64_t unit = mode == MOVE_ADD
                       ? size
                       : widen_units(&walk, size, address | info->address | (uint64_t)pick->stride);
    int64_t count = info->size / (unit / size);
    uint8_t max_rank = hk_coarse_rank_class(walk.rank);
    bool is_wide = hk_needs_wide_index(count);
    const hk_variant variant = {
        {mode, unit_dtype(unit), hk_array_get_info(pick->indices)->dtype, max_rank, is_wide}};
    return hk_builtin_launch(
        stream, &hk_move_family, variant,
        hk_blocks_for(count, (int64_t)INDEX_THREADS * MOVED_PER_THREAD),
        HK_ARGS(hk_arg_memory(arrays[TARGET]), hk_arg_int(starts[TARGET]),
                hk_arg_memory(arrays[SOURCE]), hk_arg_int(starts[SOURCE]),
                hk_arg_memory(pick->indices), hk_arg_int(hk_start_of(pick->indices)),
                hk_arg_int(pick->extent), hk_arg_int(pick->stride), hk_arg_int(count),
                hk_arg_walk(&walk, max_rank, is_wide, &packed), hk_arg_memory(faults)));
}

hk_status hk_gather(hk_stream *stream, hk_selection *selection, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *gathered = NULL;
    hk_array *faults = NULL;
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, hk_array_get_info(selection->x)->dtype,
                          selection->axes.ndim, selection->axes.shape, &gathered));
    bool is_empty = !hk_array_get_info(gathered)->size;
    /* One array of indices is checked on the way, which saves a pass over it. */
    if (is_empty || selection->pick_count > 1) HK_TRY(hk_selection_locate(stream, selection));
    if (!is_empty) {
        if (!selection->is_in_range) HK_TRY(hk_faults_create(stream, selection, &faults));
        HK_TRY(hk_selection_move(stream, selection, MOVE_GATHER, gathered, faults));
        if (faults) HK_TRY(hk_faults_read(stream, selection, faults));
    }
    *result = hk_array_retain(gathered);
done:
    hk_array_release(faults);
    hk_array_release(gathered);
    return status;
}
