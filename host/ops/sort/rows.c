#include "ops/sort/rows.h"

#include "array/view.h"
#include "base/error.h"

/* The elements that a view of `source` has, from `skipped` bytes after its first, as a contiguous
 * array. It shares the memory if they lie so already. */
static hk_status pack(hk_stream *stream, const hk_array *source, uint64_t skipped,
                      const hk_shape *shape, const int64_t *strides, bool copy, hk_array **packed) {
    hk_status status = HK_OK;
    hk_array *view = NULL;
    const hk_array_info *info = hk_array_get_info(source);
    if (!info->size)
        return hk_array_empty(stream, HK_MEMORY_DEVICE, info->dtype, shape->ndim, shape->extents,
                              packed);
    HK_TRY(hk_array_from_buffer(info->buffer, hk_offset_of(info) + skipped, info->dtype,
                                shape->ndim, shape->extents, strides, false, &view));
    HK_TRY(hk_array_astype(stream, view, info->dtype, copy, packed));
done:
    hk_array_release(view);
    return status;
}

hk_status hk_rows_along(hk_stream *stream, const hk_array *x, const int32_t *axes,
                        int32_t axis_count, hk_key_rows *rows) {
    hk_status status = HK_OK;
    *rows = (hk_key_rows){.count = 1, .length = 1, .is_flat = !axes};
    HK_TRY(hk_require_numbers(stream, x, "the array"));
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(hk_axis_mask(axes, axis_count, info->ndim, &rows->axes));
    rows->dtype = info->dtype;
    rows->shape = hk_shape_of(info);

    hk_shape moved = {0};
    int64_t strides[HK_MAX_DIMS] = {0};
    for (uint32_t is_along = 0; is_along < 2; is_along++) {
        for (int32_t axis = 0; axis < info->ndim; axis++) {
            if ((rows->axes >> axis & 1) != is_along) continue;
            *(is_along ? &rows->length : &rows->count) *= info->shape[axis];
            strides[moved.ndim] = info->strides[axis];
            moved.extents[moved.ndim++] = info->shape[axis];
        }
    }
    HK_TRY(pack(stream, x, 0, &moved, strides, false, &rows->elements));
done:
    return status;
}

hk_status hk_rows_allocate(hk_stream *stream, const hk_key_rows *rows, hk_dtype dtype,
                           int64_t width, hk_array **array) {
    return hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, 2, (int64_t[]){rows->count, width},
                          array);
}

/* Views columns of `matrix` in `shape`, whose axes in the mask `along` run along a row. */
static hk_status unpack(hk_stream *stream, const hk_array *matrix, int64_t first,
                        const hk_shape *shape, uint32_t along, int64_t width, hk_array **result) {
    const hk_array_info *info = hk_array_get_info(matrix);
    int64_t size = (int64_t)hk_dtype_size(info->dtype);
    int64_t strides[HK_MAX_DIMS] = {0};
    int64_t across = info->shape[1] * size;
    for (int32_t axis = shape->ndim - 1; axis >= 0; axis--) {
        strides[axis] = along >> axis & 1 ? size : across;
        if (!(along >> axis & 1)) across *= shape->extents[axis];
    }
    /* A small result must not keep a large matrix alive. */
    bool copy = width < info->shape[1];
    return pack(stream, matrix, (uint64_t)(first * size), shape, strides, copy, result);
}

hk_status hk_rows_restore(hk_stream *stream, const hk_key_rows *rows, const hk_array *matrix,
                          int64_t width, hk_array **result) {
    if (!result) return HK_OK;
    hk_shape shape = rows->is_flat ? (hk_shape){.ndim = 1} : rows->shape;
    uint32_t along = rows->is_flat ? 1 : rows->axes;
    shape.extents[__builtin_ctz(along)] = width;
    return unpack(stream, matrix, 0, &shape, along, width, result);
}

hk_shape hk_rows_reduced_shape(const hk_key_rows *rows, bool keepdims) {
    hk_shape shape = {0};
    for (int32_t axis = 0; axis < rows->shape.ndim; axis++) {
        bool is_along = rows->axes >> axis & 1;
        if (!is_along || keepdims)
            shape.extents[shape.ndim++] = is_along ? 1 : rows->shape.extents[axis];
    }
    return shape;
}

hk_status hk_rows_column(hk_stream *stream, const hk_key_rows *rows, const hk_array *matrix,
                         int64_t column, bool keepdims, hk_array **result) {
    if (!result) return HK_OK;
    const hk_shape shape = hk_rows_reduced_shape(rows, keepdims);
    return unpack(stream, matrix, column, &shape, 0, 1, result);
}

void hk_clear_outputs(hk_array **const *outputs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (outputs[i]) *outputs[i] = NULL;
}

hk_status hk_settle_outputs(hk_status status, hk_array **const *outputs, size_t count) {
    if (status == HK_OK) return HK_OK;
    for (size_t i = 0; i < count; i++)
        if (outputs[i]) hk_array_release(*outputs[i]);
    hk_clear_outputs(outputs, count);
    return status;
}
