#include "ops/index/selection.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array/kinds.h"
#include "ops/index/kernels.h"

hk_status hk_selection_add_pick(hk_stream *stream, hk_selection *selection, const hk_array *indices,
                                int32_t axis, int64_t extent, int64_t stride) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_array(stream, indices, "the array of indices"));
    hk_dtype dtype = hk_array_get_info(indices)->dtype;
    HK_REQUIRE(hk_is_integer(dtype), HK_ERROR_INDEX,
               "indices must be integers, not %s: convert them with astype", hk_dtype_name(dtype));
    HK_REQUIRE(selection->pick_count < HK_MAX_DIMS, HK_ERROR_INDEX,
               "an index may hold at most %d arrays", HK_MAX_DIMS);
    selection->picks[selection->pick_count++] =
        (hk_pick){hk_array_retain((hk_array *)indices), axis, extent, extent > 1 ? stride : 0};
done:
    return status;
}

void hk_selection_free(hk_selection *selection) {
    while (selection->pick_count)
        hk_array_release(selection->picks[--selection->pick_count].indices);
}

int64_t hk_selection_places(const hk_selection *selection) {
    int64_t places = 1;
    for (int32_t i = 0; i < selection->rank; i++)
        places *= selection->axes.shape[selection->first + i];
    return places;
}

hk_status hk_selection_shape(const hk_selection *selection, hk_shape *shape) {
    const hk_axes *axes = &selection->axes;
    hk_view view;
    hk_status status =
        hk_view_init(&view, hk_array_get_info(selection->x)->dtype, axes->ndim, axes->shape, NULL);
    shape->ndim = status == HK_OK ? axes->ndim : 0;
    memcpy(shape->extents, axes->shape, sizeof shape->extents);
    return status;
}

void hk_pick_strides(const hk_selection *selection, const hk_pick *pick,
                     int64_t strides[HK_MAX_DIMS]) {
    const hk_array_info *info = hk_array_get_info(pick->indices);
    int32_t first = selection->first + selection->rank - info->ndim;
    memset(strides, 0, HK_MAX_DIMS * sizeof *strides);
    for (int32_t axis = 0; axis < info->ndim; axis++)
        if (info->shape[axis] > 1) strides[first + axis] = info->strides[axis];
}

hk_status hk_faults_create(hk_stream *stream, const hk_selection *selection, hk_array **faults) {
    const int64_t count = selection->pick_count;
    return hk_array_full(stream, HK_MEMORY_DEVICE, HK_UINT64, 1, &count, NULL, faults);
}

/* `offset` is that of one of the indices in their buffer. */
static hk_status check_index_at(hk_stream *stream, const hk_pick *pick, uint64_t offset) {
    const hk_array_info *info = hk_array_get_info(pick->indices);
    size_t size = hk_dtype_size(info->dtype);
    uint64_t bits = 0;
    hk_status status = hk_buffer_download(stream, info->buffer, offset, size, &bits);
    if (status != HK_OK) return status;
    bool is_negative = hk_is_signed(info->dtype) && bits >> (8 * size - 1);
    if (is_negative) bits = -bits & UINT64_MAX >> (64 - 8 * size);
    if (bits - is_negative < (uint64_t)pick->extent) return HK_OK;
    char text[24];
    (void)snprintf(text, sizeof text, "%s%" PRIu64, is_negative ? "-" : "", bits);
    return hk_fail_index(text, pick->axis, pick->extent);
}

hk_status hk_faults_read(hk_stream *stream, const hk_selection *selection, const hk_array *faults) {
    uint64_t words[HK_MAX_DIMS];
    hk_status status = hk_array_to_host(stream, faults, sizeof words, words);
    for (int32_t i = 0; status == HK_OK && i < selection->pick_count; i++)
        if (words[i]) status = check_index_at(stream, &selection->picks[i], ~words[i]);
    return status;
}

/* Keys count from the lowest place, in the largest step that reaches them all. */
typedef struct key_space {
    int64_t step;
    int64_t lowest;
    int64_t highest;
} key_space;

static void widen(key_space *space, int64_t extent, int64_t stride) {
    if (extent <= 1) return;
    *(stride < 0 ? &space->lowest : &space->highest) += (extent - 1) * stride;
    for (int64_t other = llabs(stride); other;) {
        int64_t remainder = space->step % other;
        space->step = other;
        other = remainder;
    }
}

static key_space key_space_of(const hk_selection *selection) {
    key_space space = {0};
    for (int32_t axis = selection->first; axis < selection->first + selection->rank; axis++)
        widen(&space, selection->axes.shape[axis], selection->axes.strides[axis]);
    for (int32_t i = 0; i < selection->pick_count; i++)
        widen(&space, selection->picks[i].extent, selection->picks[i].stride);
    if (!space.step) space.step = 16; /* any would do, and this one lets rows move in wide units */
    return space;
}

static hk_status fold_pick(hk_stream *stream, const hk_selection *selection, int32_t number,
                           key_space space, hk_array *keys, hk_array *faults) {
    const hk_pick *pick = &selection->picks[number];
    const hk_array_info *info = hk_array_get_info(keys);
    int64_t index_strides[HK_MAX_DIMS];
    int64_t key_strides[HK_MAX_DIMS];
    hk_pick_strides(selection, pick, index_strides);
    for (int32_t i = 0; i < selection->rank; i++)
        key_strides[i] = selection->axes.strides[selection->first + i] / space.step;
    hk_walk walk;
    hk_packed_walk packed;
    hk_walk_init(&walk, HK_WALK_C_ORDER, info->ndim, info->shape, 2,
                 (const int64_t *[]){index_strides + selection->first, key_strides});
    uint8_t max_rank = hk_coarse_rank_class(walk.rank);
    bool is_wide = info->dtype == HK_INT64;
    return hk_builtin_launch(
        stream, &hk_locate_family,
        (hk_variant){{hk_array_get_info(pick->indices)->dtype, max_rank, is_wide}},
        hk_blocks_for(info->size, INDEX_THREADS),
        HK_ARGS(hk_arg_memory(keys), hk_arg_int(number), hk_arg_int(-space.lowest / space.step),
                hk_arg_memory(pick->indices), hk_arg_int(hk_start_of(pick->indices)),
                hk_arg_int(pick->extent), hk_arg_int(pick->stride / space.step),
                hk_arg_int(info->size), hk_arg_walk(&walk, max_rank, is_wide, &packed),
                hk_arg_memory(faults)));
}

/* As in NumPy, a 0-d array is checked like an integer, even if nothing is chosen. */
static hk_status check_lone_indices(hk_stream *stream, const hk_selection *selection) {
    hk_status status = HK_OK;
    for (int32_t i = 0; status == HK_OK && i < selection->pick_count; i++) {
        const hk_array_info *info = hk_array_get_info(selection->picks[i].indices);
        if (!info->ndim) status = check_index_at(stream, &selection->picks[i], hk_offset_of(info));
    }
    return status;
}

hk_status hk_selection_locate(hk_stream *stream, hk_selection *selection) {
    if (!hk_selection_places(selection)) return check_lone_indices(stream, selection);
    hk_status status = HK_OK;
    hk_array *keys = NULL;
    hk_array *faults = NULL;
    key_space space = key_space_of(selection);
    int64_t key_count = (space.highest - space.lowest) / space.step + 1;
    bool is_wide = hk_needs_wide_index(hk_max(key_count, hk_selection_places(selection)));
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, is_wide ? HK_INT64 : HK_INT32, selection->rank,
                          selection->axes.shape + selection->first, &keys));
    if (!selection->is_in_range) HK_TRY(hk_faults_create(stream, selection, &faults));
    for (int32_t i = 0; i < selection->pick_count; i++)
        HK_TRY(fold_pick(stream, selection, i, space, keys, faults));
    if (faults) HK_TRY(hk_faults_read(stream, selection, faults));

    hk_selection_free(selection);
    selection->picks[selection->pick_count++] =
        (hk_pick){.indices = hk_array_retain(keys), .extent = key_count, .stride = space.step};
    selection->is_in_range = true;
    selection->axes.shift += space.lowest;
    memset(selection->axes.strides + selection->first, 0,
           (size_t)selection->rank * sizeof(int64_t));
done:
    hk_array_release(faults);
    hk_array_release(keys);
    return status;
}
