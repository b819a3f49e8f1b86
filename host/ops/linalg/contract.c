/* The products that are matmul, or multiply, on other views of their operands. */
#include <hotkiln/linalg.h>
#include <hotkiln/pointwise.h>
#include <hotkiln/views.h>

#include "base/error.h"
#include "ops/common/output.h"
#include "ops/linalg/stacks.h"

static int32_t ndim_of(const hk_array *array) { return hk_array_get_info(array)->ndim; }

static hk_status multiply_elements(hk_stream *stream, const hk_array *a, const hk_array *b,
                                   hk_array *out, hk_array **result) {
    const hk_operand operands[] = {hk_operand_array(a), hk_operand_array(b)};
    return hk_pointwise(stream, hk_operator_named("multiply"), operands, 2, out, result);
}

/* The array as a matrix: `axes` make its columns, or for a second factor its rows. The extents of
 * its other axes are added to `kept`. */
static hk_status as_factor(hk_stream *stream, const hk_array *array, const int32_t *axes,
                           int32_t count, bool is_second, hk_shape *kept, hk_array **factor) {
    hk_status status = HK_OK;
    hk_array *permuted = NULL;
    const hk_array_info *info = hk_array_get_info(array);
    int32_t order[HK_MAX_DIMS];
    int64_t shape[2] = {1, 1};
    uint32_t summed = 0;
    HK_TRY(hk_axis_mask(axes, count, info->ndim, &summed));
    HK_REQUIRE(kept->ndim + info->ndim - count <= HK_MAX_DIMS, HK_ERROR_VALUE,
               "the result would have more than %d dimensions", HK_MAX_DIMS);
    for (int32_t i = 0; i < count; i++) {
        order[is_second ? i : info->ndim - count + i] = axes[i];
        shape[!is_second] *= info->shape[axes[i]];
    }
    for (int32_t axis = 0, place = is_second ? count : 0; axis < info->ndim; axis++) {
        if (summed >> axis & 1) continue;
        order[place++] = axis;
        shape[is_second] *= kept->extents[kept->ndim++] = info->shape[axis];
    }
    HK_TRY(hk_permute_dims(array, order, info->ndim, &permuted));
    HK_TRY(hk_reshape(stream, permuted, 2, shape, HK_COPY_IF_NEEDED, factor));
done:
    hk_array_release(permuted);
    return status;
}

/* Two matrices whose product, reshaped to `shape`, is tensordot's. The caller releases them. */
static hk_status pair_up(hk_stream *stream, const hk_array *a, const hk_array *b,
                         const int32_t *axes_of_a, const int32_t *axes_of_b, int32_t count,
                         hk_shape *shape, hk_array *factors[2]) {
    hk_status status = HK_OK;
    const hk_array_info *first = hk_array_get_info(a);
    const hk_array_info *second = hk_array_get_info(b);
    int32_t axes[2][HK_MAX_DIMS] = {0};
    HK_REQUIRE(count >= 0 && count <= first->ndim && count <= second->ndim, HK_ERROR_VALUE,
               "cannot sum over %d axes of the shapes %s and %s", count,
               hk_shape_text_of(first).text, hk_shape_text_of(second).text);
    for (int32_t i = 0; i < count; i++) {
        HK_TRY(hk_normalize_axis(axes_of_a ? axes_of_a[i] : i - count, first->ndim, &axes[0][i]));
        HK_TRY(hk_normalize_axis(axes_of_b ? axes_of_b[i] : i, second->ndim, &axes[1][i]));
        HK_REQUIRE(
            first->shape[axes[0][i]] == second->shape[axes[1][i]], HK_ERROR_VALUE,
            "cannot sum over axis %d of the shape %s and axis %d of %s: their extents differ",
            axes[0][i], hk_shape_text_of(first).text, axes[1][i], hk_shape_text_of(second).text);
    }
    shape->ndim = 0;
    HK_TRY(as_factor(stream, a, axes[0], count, false, shape, &factors[0]));
    HK_TRY(as_factor(stream, b, axes[1], count, true, shape, &factors[1]));
done:
    return status;
}

hk_status hk_tensordot(hk_stream *stream, const hk_array *a, const hk_array *b,
                       const int32_t *axes_of_a, const int32_t *axes_of_b, int32_t axis_count,
                       hk_array **result) {
    hk_status status = HK_OK;
    hk_array *factors[2] = {0};
    hk_array *product = NULL;
    hk_shape shape;
    HK_TRY(hk_begin_pair(stream, a, b, result));
    HK_TRY(pair_up(stream, a, b, axes_of_a, axes_of_b, axis_count, &shape, factors));
    HK_TRY(hk_matmul(stream, factors[0], factors[1], NULL, &product));
    HK_TRY(hk_reshape(stream, product, shape.ndim, shape.extents, HK_COPY_NEVER, result));
done:
    hk_array_release(factors[0]);
    hk_array_release(factors[1]);
    hk_array_release(product);
    return status;
}

hk_status hk_dot(hk_stream *stream, const hk_array *a, const hk_array *b, hk_array *out,
                 hk_array **result) {
    hk_status status = HK_OK;
    hk_array *product = NULL;
    HK_TRY(hk_begin_pair(stream, a, b, result));
    if (!ndim_of(a) || !ndim_of(b)) return multiply_elements(stream, a, b, out, result);
    if (ndim_of(a) == 1 || ndim_of(b) <= 2) return hk_matmul(stream, a, b, out, result);
    HK_TRY(hk_tensordot(stream, a, b, NULL, (const int32_t[]){-2}, 1, &product));
    const hk_shape shape = hk_shape_of(hk_array_get_info(product));
    if (out) HK_TRY(hk_check_out(stream, out, hk_array_get_info(product)->dtype, &shape));
    HK_TRY(hk_output_finish(stream, out, product, result));
done:
    hk_array_release(product);
    return status;
}

hk_status hk_inner(hk_stream *stream, const hk_array *a, const hk_array *b, hk_array **result) {
    hk_status status = hk_begin_pair(stream, a, b, result);
    if (status != HK_OK) return status;
    if (!ndim_of(a) || !ndim_of(b)) return multiply_elements(stream, a, b, NULL, result);
    return hk_tensordot(stream, a, b, NULL, (const int32_t[]){-1}, 1, result);
}

/* All of a as a column, and all of b as a row. The caller releases them. */
static hk_status column_and_row(hk_stream *stream, const hk_array *a, const hk_array *b,
                                hk_array *factors[2]) {
    const int64_t column[] = {hk_array_get_info(a)->size, 1};
    const int64_t row[] = {1, hk_array_get_info(b)->size};
    hk_status status = hk_reshape(stream, a, 2, column, HK_COPY_IF_NEEDED, &factors[0]);
    return status == HK_OK ? hk_reshape(stream, b, 2, row, HK_COPY_IF_NEEDED, &factors[1]) : status;
}

hk_status hk_outer(hk_stream *stream, const hk_array *a, const hk_array *b, hk_array *out,
                   hk_array **result) {
    hk_status status = HK_OK;
    hk_array *factors[2] = {0};
    HK_TRY(hk_begin_pair(stream, a, b, result));
    HK_TRY(column_and_row(stream, a, b, factors));
    HK_TRY(multiply_elements(stream, factors[0], factors[1], out, result));
done:
    hk_array_release(factors[0]);
    hk_array_release(factors[1]);
    return status;
}

static hk_status require_dimensions(const hk_array *a, const hk_array *b, int32_t ndim,
                                    const char *need) {
    if (ndim_of(a) == ndim && ndim_of(b) == ndim) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "%s, not the shapes %s and %s", need,
                   hk_shape_text_of(hk_array_get_info(a)).text,
                   hk_shape_text_of(hk_array_get_info(b)).text);
}

hk_status hk_addr(hk_stream *stream, const hk_array *addend, const hk_array *a, const hk_array *b,
                  const hk_operand *beta, const hk_operand *alpha, hk_array *out,
                  hk_array **result) {
    hk_status status = HK_OK;
    hk_array *factors[2] = {0};
    HK_TRY(hk_begin_pair(stream, a, b, result));
    HK_TRY(require_dimensions(a, b, 1, "addr needs two vectors"));
    HK_TRY(column_and_row(stream, a, b, factors));
    HK_TRY(hk_addmm(stream, addend, factors[0], factors[1], beta, alpha, out, result));
done:
    hk_array_release(factors[0]);
    hk_array_release(factors[1]);
    return status;
}

hk_status hk_addbmm(hk_stream *stream, const hk_array *addend, const hk_array *a, const hk_array *b,
                    const hk_operand *beta, const hk_operand *alpha, hk_array *out,
                    hk_array **result) {
    hk_status status = HK_OK;
    hk_array *factors[2] = {0};
    hk_shape shape;
    HK_TRY(hk_begin_pair(stream, a, b, result));
    HK_TRY(require_dimensions(a, b, 3, "addbmm needs two arrays of 3 dimensions"));
    HK_TRY(pair_up(stream, a, b, (const int32_t[]){0, 2}, NULL, 2, &shape, factors));
    HK_TRY(hk_addmm(stream, addend, factors[0], factors[1], beta, alpha, out, result));
done:
    hk_array_release(factors[0]);
    hk_array_release(factors[1]);
    return status;
}
