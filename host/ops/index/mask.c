/* What a mask chooses. One pass over the mask alone counts it, and a second writes the result. */
#include "ops/index/mask.h"

#include <hotkiln/cumulative.h>
#include <hotkiln/indexing.h>

#include "array/kinds.h"
#include "ops/index/axes.h"
#include "ops/index/kernels.h"

typedef struct counted_mask {
    int64_t size;
    int64_t chosen;
    hk_array *bits;
    hk_array *totals; /* of the chosen elements, through each tile */
} counted_mask;

static void free_counted(counted_mask *counted) {
    hk_array_release(counted->bits);
    hk_array_release(counted->totals);
}

static hk_status count_mask(hk_stream *stream, const hk_array *mask, counted_mask *counted) {
    hk_status status = HK_OK;
    hk_array *packed = NULL;
    hk_array *counts = NULL;
    HK_TRY(hk_require_numbers(stream, mask, "the array"));
    const hk_array_info *info = hk_array_get_info(mask);
    counted->size = info->size;
    if (!info->size) goto done;
    hk_geometry geometry = hk_blocks_for(info->size, MASK_TILE);
    int64_t tiles = geometry.blocks;
    hk_dtype bytes = hk_dtype_size(info->dtype) == 1 ? info->dtype : HK_BOOL;
    HK_TRY(hk_array_astype(stream, (hk_array *)mask, bytes, info->address % 16 != 0, &packed));
    HK_TRY(hk_empty_vector(stream, HK_UINT8, tiles * (MASK_TILE / 8), &counted->bits));
    HK_TRY(hk_empty_vector(stream, HK_INT64, tiles, &counts));
    HK_TRY(hk_builtin_launch(stream, &hk_count_mask_family, (hk_variant){0}, geometry,
                             HK_ARGS(hk_arg_memory(packed), hk_arg_int(hk_start_of(packed)),
                                     hk_arg_int(info->size), hk_arg_memory(counted->bits),
                                     hk_arg_memory(counts))));
    if (tiles == 1)
        counted->totals = hk_array_retain(counts);
    else
        HK_TRY(hk_cumulative(stream, HK_REDUCE_SUM, counts, 0, false, HK_INT64, NULL,
                             &counted->totals));
    HK_TRY(hk_buffer_download(stream, hk_array_get_info(counted->totals)->buffer,
                              hk_byte_count(HK_INT64, tiles - 1), sizeof(int64_t),
                              &counted->chosen));
done:
    hk_array_release(counts);
    hk_array_release(packed);
    return status;
}

static uint8_t rank_class(const hk_walk *walk) {
    return walk->rank == 1 ? 1 : hk_coarse_rank_class(walk->rank);
}

hk_status hk_mask_select(hk_stream *stream, const hk_array *x, const hk_array *mask,
                         hk_array **result) {
    hk_status status = HK_OK;
    counted_mask counted = {0};
    hk_array *selected = NULL;
    hk_walk walk;
    hk_packed_walk packed;
    const hk_array_info *info = hk_array_get_info(x);
    hk_walk_init(&walk, HK_WALK_C_ORDER, info->ndim, info->shape, 1, &info->strides);
    bool is_wide = hk_needs_wide_index(info->size);
    const hk_variant variant = {{hk_carrier_dtype(info->dtype), rank_class(&walk), is_wide}};
    HK_TRY(count_mask(stream, mask, &counted));
    HK_TRY(hk_empty_vector(stream, info->dtype, counted.chosen, &selected));
    if (counted.chosen)
        HK_TRY(hk_builtin_launch(
            stream, &hk_compact_family, variant, hk_blocks_for(counted.size, MASK_TILE),
            HK_ARGS(hk_arg_memory(selected), hk_arg_memory(x), hk_arg_int(hk_start_of(x)),
                    hk_arg_walk(&walk, rank_class(&walk), is_wide, &packed),
                    hk_arg_memory(counted.bits), hk_arg_memory(counted.totals))));
    *result = hk_array_retain(selected);
done:
    hk_array_release(selected);
    free_counted(&counted);
    return status;
}

typedef enum place_form { FLAT_POSITIONS, ROW_FOR_EACH_AXIS, ROW_FOR_EACH_ELEMENT } place_form;

static hk_status find_places(hk_stream *stream, const hk_array *x, place_form form,
                             hk_array **result) {
    hk_status status = HK_OK;
    counted_mask counted = {0};
    hk_array *places = NULL;
    hk_walk walk;
    hk_packed_walk packed;
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    HK_REQUIRE(info->ndim || form != ROW_FOR_EACH_AXIS, HK_ERROR_VALUE,
               "a 0-dimensional array has no coordinates: reshape it to one element");
    HK_TRY(count_mask(stream, x, &counted));
    int32_t ndim = form == FLAT_POSITIONS ? 1 : info->ndim;
    bool is_by_axis = form == ROW_FOR_EACH_AXIS;
    const int64_t shape[] = {ndim, counted.chosen, ndim};
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_INT64, form == FLAT_POSITIONS ? 1 : 2,
                          is_by_axis ? shape : shape + 1, &places));
    walk.rank = ndim;
    walk.operand_count = 1;
    for (int32_t axis = 0; axis < ndim; axis++) {
        walk.axes[ndim - 1 - axis].extent = form == FLAT_POSITIONS ? info->size : info->shape[axis];
        walk.axes[ndim - 1 - axis].strides[0] = is_by_axis ? axis * counted.chosen : axis;
    }
    uint8_t max_rank = hk_coarse_rank_class(ndim);
    bool is_wide = hk_needs_wide_index(info->size);
    if (counted.chosen && ndim)
        HK_TRY(
            hk_builtin_launch(stream, &hk_coordinates_family, (hk_variant){{max_rank, is_wide}},
                              hk_blocks_for(counted.size, MASK_TILE),
                              HK_ARGS(hk_arg_memory(places), hk_arg_int(is_by_axis ? 1 : ndim),
                                      hk_arg_walk(&walk, max_rank, is_wide, &packed),
                                      hk_arg_memory(counted.bits), hk_arg_memory(counted.totals))));
    *result = hk_array_retain(places);
done:
    hk_array_release(places);
    free_counted(&counted);
    return status;
}

hk_status hk_flatnonzero(hk_stream *stream, const hk_array *x, hk_array **result) {
    return find_places(stream, x, FLAT_POSITIONS, result);
}

hk_status hk_nonzero(hk_stream *stream, const hk_array *x, hk_array **result) {
    return find_places(stream, x, ROW_FOR_EACH_AXIS, result);
}

hk_status hk_argwhere(hk_stream *stream, const hk_array *x, hk_array **result) {
    return find_places(stream, x, ROW_FOR_EACH_ELEMENT, result);
}
