#include <hotkiln/linalg.h>
#include <hotkiln/promotion.h>
#include <hotkiln/views.h>

#include "base/error.h"
#include "ops/linalg/kernels.h"
#include "ops/linalg/plan.h"

static hk_status launch(hk_stream *stream, const linalg_batch *batch, const hk_matrix *matrices,
                        const void *dtype) {
    return hk_builtin_launch(stream, &hk_cross_family, (hk_variant){{*(const hk_dtype *)dtype}},
                             hk_over_teams(3 * batch->count, (linalg_team){1, false}),
                             HK_ARGS(HK_BY_VALUE(*batch), HK_MATRIX(matrices[0]),
                                     HK_MATRIX(matrices[1]), HK_MATRIX(matrices[2])));
}

/* The array in `dtype`, with `axis` last. */
static hk_status as_vectors(hk_stream *stream, const hk_array *array, hk_dtype dtype, int32_t axis,
                            hk_array **vectors) {
    hk_status status = HK_OK;
    hk_array *converted = NULL;
    const hk_array_info *info = hk_array_get_info(array);
    HK_REQUIRE(info->ndim, HK_ERROR_VALUE, "a cross product needs at least 1 dimension");
    HK_TRY(hk_normalize_axis(axis, info->ndim, &axis));
    HK_REQUIRE(info->shape[axis] == 3, HK_ERROR_VALUE,
               "a cross product needs 3 elements along axis %d, and the shape is %s", axis,
               hk_shape_text_of(info).text);
    HK_TRY(hk_with_dtype(stream, array, dtype, &converted));
    HK_TRY(hk_moveaxis(converted, &axis, (const int32_t[]){-1}, 1, vectors));
done:
    hk_array_release(converted);
    return status;
}

hk_status hk_cross(hk_stream *stream, const hk_array *a, const hk_array *b, int32_t axis,
                   hk_array **result) {
    hk_status status = HK_OK;
    hk_array *vectors[3] = {0};
    hk_array *product = NULL;
    hk_shape batch;
    HK_TRY(hk_begin_pair(stream, a, b, result));
    const hk_dtype dtype =
        hk_promote_types(hk_array_get_info(a)->dtype, hk_array_get_info(b)->dtype);
    HK_REQUIRE(dtype != HK_BOOL, HK_ERROR_TYPE,
               "bools have no cross product: convert them with astype");
    HK_TRY(as_vectors(stream, a, dtype, axis, &vectors[0]));
    HK_TRY(as_vectors(stream, b, dtype, axis, &vectors[1]));
    hk_matrix_stack stacks[3] = {hk_stack_of_columns(vectors[0]), hk_stack_of_columns(vectors[1])};
    HK_TRY(hk_batch_shape(&stacks[0], &stacks[1], &batch));

    int64_t shape[HK_MAX_DIMS];
    HK_TRY(hk_normalize_axis(axis, batch.ndim + 1, &axis));
    for (int32_t i = 0; i <= batch.ndim; i++)
        shape[i] = i == axis ? 3 : batch.extents[i - (i > axis)];
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, batch.ndim + 1, shape, &product));
    HK_TRY(as_vectors(stream, product, dtype, axis, &vectors[2]));
    stacks[2] = hk_stack_of_columns(vectors[2]);
    if (stacks[2].info->size) HK_TRY(hk_over_batch(stream, &batch, stacks, 3, launch, &dtype));
    *result = hk_array_retain(product);
done:
    for (size_t i = 0; i < HK_COUNT(vectors); i++) hk_array_release(vectors[i]);
    hk_array_release(product);
    return status;
}
