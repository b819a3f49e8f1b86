/* Matrices that are made from a diagonal, or cut along one. */
#include <hotkiln/creation.h>
#include <hotkiln/manipulation.h>
#include <hotkiln/pointwise.h>
#include <hotkiln/reduce.h>
#include <hotkiln/views.h>

#include "array/operand.h"
#include "ops/index/axes.h"
#include "ops/index/kernels.h"

static hk_status on_diagonal(hk_stream *stream, const hk_array *values, int64_t rows,
                             int64_t columns, int64_t offset, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *matrix = NULL;
    hk_array *diagonal = NULL;
    HK_TRY(hk_array_full(stream, HK_MEMORY_DEVICE, hk_array_get_info(values)->dtype, 2,
                         (const int64_t[]){rows, columns}, NULL, &matrix));
    HK_TRY(hk_diagonal(matrix, offset, 0, 1, &diagonal));
    HK_TRY(hk_copyto(stream, diagonal, values));
    *result = hk_array_retain(matrix);
done:
    hk_array_release(diagonal);
    hk_array_release(matrix);
    return status;
}

hk_status hk_eye(hk_stream *stream, int64_t rows, int64_t columns, int64_t offset, hk_dtype dtype,
                 hk_array **result) {
    hk_status status = HK_OK;
    hk_array *one = NULL;
    hk_element element;
    const hk_operand scalar = hk_operand_int(1);
    HK_BEGIN_RESULT(stream, result);
    if (dtype == HK_VOID) dtype = HK_FLOAT64;
    HK_REQUIRE(hk_dtype_size(dtype), HK_ERROR_TYPE, "%d is no hk_dtype", dtype);
    HK_TRY(hk_scalar_convert(&scalar, dtype, &element));
    HK_TRY(hk_array_from_host(stream, element.bytes, dtype, 0, NULL, NULL, &one));
    HK_TRY(on_diagonal(stream, one, rows, columns, offset, result));
done:
    hk_array_release(one);
    return status;
}

hk_status hk_diag(hk_stream *stream, const hk_array *x, int64_t offset, hk_array **result) {
    hk_status status = HK_OK;
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    if (info->ndim == 2) return hk_diagonal(x, offset, 0, 1, result);
    HK_REQUIRE(info->ndim == 1, HK_ERROR_VALUE, "diag needs 1 or 2 dimensions, not %d", info->ndim);
    HK_REQUIRE(offset > INT32_MIN && offset < INT32_MAX, HK_ERROR_VALUE,
               "a matrix with that diagonal is too large");
    int64_t side = info->size + hk_max(offset, -offset);
    HK_TRY(on_diagonal(stream, x, side, side, offset, result));
done:
    return status;
}

/* Bools that are true on one side of a diagonal. All that lie on one diagonal are the same byte. */
static hk_status triangle_mask(hk_stream *stream, int64_t rows, int64_t columns, int64_t offset,
                               bool is_upper, hk_array **mask) {
    hk_status status = HK_OK;
    hk_array *diagonals = NULL;
    HK_TRY(hk_empty_vector(stream, HK_BOOL, rows + columns + 1, &diagonals));
    hk_buffer *bytes = hk_array_get_info(diagonals)->buffer;
    uint64_t below = (uint64_t)(rows + hk_max(-rows, hk_min(offset, columns)) + !is_upper);
    HK_TRY(hk_buffer_fill(stream, bytes, 0, is_upper, hk_buffer_size(bytes)));
    HK_TRY(hk_buffer_fill(stream, bytes, 0, !is_upper, below));
    const hk_axes axes = {.ndim = 2, .shape = {rows, columns}, .strides = {-1, 1}, .shift = rows};
    HK_TRY(hk_axes_view(&axes, diagonals, mask));
done:
    hk_array_release(diagonals);
    return status;
}

static hk_status keep_triangle(hk_stream *stream, const hk_array *x, int64_t offset, bool is_upper,
                               hk_array **result) {
    hk_status status = HK_OK;
    hk_array *mask = NULL;
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    HK_REQUIRE(info->ndim, HK_ERROR_VALUE, "a 0-dimensional array has no triangle");
    const int64_t *last = &info->shape[info->ndim - 1];
    if (!info->size && info->ndim > 1)
        return hk_array_astype(stream, (hk_array *)x, info->dtype, true, result);
    /* NumPy takes a vector as each row of a square. */
    HK_TRY(
        triangle_mask(stream, info->ndim > 1 ? last[-1] : *last, *last, offset, is_upper, &mask));
    const hk_operand operands[] = {hk_operand_array(mask), hk_operand_array(x),
                                   hk_operand_bool(false)};
    HK_TRY(hk_pointwise(stream, hk_operator_named("where"), operands, 3, NULL, result));
done:
    hk_array_release(mask);
    return status;
}

hk_status hk_tril(hk_stream *stream, const hk_array *x, int64_t offset, hk_array **result) {
    return keep_triangle(stream, x, offset, false, result);
}

hk_status hk_triu(hk_stream *stream, const hk_array *x, int64_t offset, hk_array **result) {
    return keep_triangle(stream, x, offset, true, result);
}

hk_status hk_trace(hk_stream *stream, const hk_array *x, int64_t offset, int32_t axis1,
                   int32_t axis2, hk_dtype dtype, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *diagonal = NULL;
    HK_BEGIN_RESULT(x, result);
    HK_TRY(hk_diagonal(x, offset, axis1, axis2, &diagonal));
    HK_TRY(hk_reduce(stream, HK_REDUCE_SUM, diagonal, (const int32_t[]){-1}, 1, false, dtype, out,
                     result));
done:
    hk_array_release(diagonal);
    return status;
}
