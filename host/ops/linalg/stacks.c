#include "ops/linalg/stacks.h"

#include "array/view.h"
#include "base/error.h"

hk_matrix_stack hk_stack_of_matrices(const hk_array *array) {
    const hk_array_info *info = hk_array_get_info(array);
    int32_t axis = info->ndim - 2;
    return (hk_matrix_stack){info, axis, info->strides[axis], info->strides[axis + 1]};
}

hk_matrix_stack hk_stack_of_columns(const hk_array *array) {
    const hk_array_info *info = hk_array_get_info(array);
    return (hk_matrix_stack){info, info->ndim - 1, info->strides[info->ndim - 1], 0};
}

hk_matrix hk_matrix_from(hk_matrix matrix, int64_t row, int64_t column) {
    matrix.layout.first += row * matrix.layout.row_step + column * matrix.layout.column_step;
    return matrix;
}

hk_matrix hk_matrix_transposed(hk_matrix matrix) {
    int64_t row_step = matrix.layout.row_step;
    matrix.layout.row_step = matrix.layout.column_step;
    matrix.layout.column_step = row_step;
    return matrix;
}

hk_matrix hk_matrix_packed(hk_buffer *buffer, const linalg_batch *batch, int64_t step,
                           int64_t row_step, int64_t element_size) {
    hk_matrix matrix = {buffer, {.row_step = row_step, .column_step = element_size}};
    for (int axis = 0; axis < batch->rank; step *= batch->extents[axis++])
        matrix.layout.batch_steps[axis] = step;
    return matrix;
}

typedef struct batch_axis {
    int64_t extent;
    int64_t steps[HK_MAX_STACKS];
} batch_axis;

/* Fastest first. Returns how many there are. */
static int merge_axes(const hk_shape *shape, const hk_matrix_stack *stacks, size_t count,
                      batch_axis *axes) {
    int rank = 0;
    for (int32_t back = 1; back <= shape->ndim; back++) {
        batch_axis next = {.extent = shape->extents[shape->ndim - back]};
        if (next.extent == 1) continue;
        bool continues = rank > 0;
        for (size_t i = 0; i < count; i++) {
            int32_t axis = stacks[i].batch_ndim - back;
            if (axis >= 0 && stacks[i].info->shape[axis] > 1)
                next.steps[i] = stacks[i].info->strides[axis];
            continues =
                continues && next.steps[i] == axes[rank - 1].steps[i] * axes[rank - 1].extent;
        }
        if (continues)
            axes[rank - 1].extent *= next.extent;
        else
            axes[rank++] = next;
    }
    return rank;
}

hk_status hk_over_batch(hk_stream *stream, const hk_shape *shape, const hk_matrix_stack *stacks,
                        size_t count, hk_batch_job job, const void *context) {
    batch_axis axes[HK_MAX_DIMS];
    int rank = merge_axes(shape, stacks, count, axes);
    linalg_batch batch = {.count = 1, .rank = rank < LINALG_BATCH_AXES ? rank : LINALG_BATCH_AXES};
    int64_t calls = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (axis < batch.rank)
            batch.count *= batch.extents[axis] = axes[axis].extent;
        else
            calls *= axes[axis].extent;
    }

    hk_status status = HK_OK;
    for (int64_t call = 0; call < calls && status == HK_OK; call++) {
        hk_matrix matrices[HK_MAX_STACKS] = {0};
        for (size_t i = 0; i < count; i++) {
            if (!stacks[i].info) continue;
            linalg_matrix layout = {(int64_t)hk_offset_of(stacks[i].info),
                                    stacks[i].row_step,
                                    stacks[i].column_step,
                                    {0}};
            int64_t rest = call;
            for (int axis = 0; axis < rank; axis++) {
                if (axis < batch.rank) {
                    layout.batch_steps[axis] = axes[axis].steps[i];
                } else {
                    layout.first += rest % axes[axis].extent * axes[axis].steps[i];
                    rest /= axes[axis].extent;
                }
            }
            matrices[i] = (hk_matrix){stacks[i].info->buffer, layout};
        }
        status = job(stream, &batch, matrices, context);
    }
    return status;
}

hk_status hk_with_dtype(hk_stream *stream, const hk_array *array, hk_dtype dtype,
                        hk_array **converted) {
    if (hk_array_get_info(array)->dtype != dtype)
        return hk_array_astype(stream, (hk_array *)array, dtype, true, converted);
    *converted = hk_array_retain((hk_array *)array);
    return HK_OK;
}

hk_status hk_begin_pair(const hk_stream *stream, const hk_array *a, const hk_array *b,
                        hk_array **result) {
    hk_status status = HK_OK;
    HK_REQUIRE(result, HK_ERROR_VALUE, "`result` is NULL");
    *result = NULL;
    HK_TRY(hk_require_numbers(stream, a, "the first array"));
    HK_TRY(hk_require_numbers(stream, b, "the second array"));
done:
    return status;
}

hk_status hk_batch_shape(const hk_matrix_stack *a, const hk_matrix_stack *b, hk_shape *shape) {
    shape->ndim = 0;
    if (hk_broadcast_with(shape, a->batch_ndim, a->info->shape) == HK_OK &&
        hk_broadcast_with(shape, b->batch_ndim, b->info->shape) == HK_OK)
        return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "the leading axes of %s and %s do not match: %s",
                   hk_shape_text_of(a->info).text, hk_shape_text_of(b->info).text, hk_last_error());
}
