/* matmul and addmm: NumPy's rules for shapes and dtypes. */
#include <hotkiln/linalg.h>
#include <hotkiln/views.h>
#include <inttypes.h>

#include "array/operand.h"
#include "base/error.h"
#include "ops/common/output.h"
#include "ops/linalg/product.h"

/* The stack of rows along the depth: a's rows, or b's columns. A vector is one such row. */
static hk_matrix_stack factor_stack(const hk_array *factor, bool is_second) {
    bool is_vector = hk_array_get_info(factor)->ndim == 1;
    hk_matrix_stack stack = is_vector ? hk_stack_of_columns(factor) : hk_stack_of_matrices(factor);
    if (!is_vector && !is_second) return stack;
    return (hk_matrix_stack){stack.info, stack.batch_ndim, stack.column_step, stack.row_step};
}

/* The result lacks the axis that a vector would give it. */
static hk_matrix_stack result_stack(const hk_array *array, bool has_rows, bool has_columns) {
    if (!array) return (hk_matrix_stack){0};
    const hk_array_info *info = hk_array_get_info(array);
    int32_t axis = info->ndim - has_rows - has_columns;
    return (hk_matrix_stack){info, axis, has_rows ? info->strides[axis] : 0,
                             has_columns ? info->strides[info->ndim - 1] : 0};
}

static hk_status find_shapes(const hk_array *first, const hk_array *second, hk_product *product,
                             hk_shape *batch, hk_shape *shape) {
    hk_status status = HK_OK;
    const hk_array_info *a = hk_array_get_info(first);
    const hk_array_info *b = hk_array_get_info(second);
    HK_REQUIRE(a->ndim && b->ndim, HK_ERROR_VALUE,
               "a matrix product needs at least 1 dimension in each factor: scale with multiply");
    const int64_t depth_of_b = b->shape[b->ndim > 1 ? b->ndim - 2 : 0];
    product->rows = a->ndim > 1 ? a->shape[a->ndim - 2] : 1;
    product->columns = b->ndim > 1 ? b->shape[b->ndim - 1] : 1;
    product->depth = a->shape[a->ndim - 1];
    HK_REQUIRE(product->depth == depth_of_b, HK_ERROR_VALUE,
               "cannot multiply the shapes %s and %s: the first's rows have %" PRId64
               " elements, and the second's columns %" PRId64,
               hk_shape_text_of(a).text, hk_shape_text_of(b).text, product->depth, depth_of_b);
    const hk_matrix_stack stacks[] = {factor_stack(first, false), factor_stack(second, true)};
    HK_TRY(hk_batch_shape(&stacks[0], &stacks[1], batch));
    *shape = *batch;
    if (a->ndim > 1) shape->extents[shape->ndim++] = product->rows;
    if (b->ndim > 1) shape->extents[shape->ndim++] = product->columns;
done:
    return status;
}

static hk_status run_batch(hk_stream *stream, const linalg_batch *batch, const hk_matrix *matrices,
                           const void *context) {
    hk_product product = *(const hk_product *)context;
    product.batch = *batch;
    product.a = matrices[0];
    product.b = matrices[1];
    product.c = matrices[2];
    product.addend = matrices[3];
    return hk_run_product(stream, product);
}

/* Then each element is read just where it is written, and the two may be one. */
static bool lie_alike(const hk_array *addend, const hk_array *out) {
    if (!addend || !out) return false;
    const hk_array_info *info = hk_array_get_info(addend);
    return info->contiguous && info->address == hk_array_get_info(out)->address;
}

/* `product` has its dtype and its scales. The addend may be NULL. */
static hk_status multiply(hk_stream *stream, hk_product *product, const hk_array *addend,
                          bool ignores_addend, const hk_array *a, const hk_array *b, hk_array *out,
                          hk_array **result) {
    hk_status status = HK_OK;
    hk_array *first = NULL;
    hk_array *second = NULL;
    hk_array *converted = NULL;
    hk_array *spread = NULL;
    hk_array *written = NULL;
    hk_shape batch;
    hk_shape shape;
    HK_TRY(find_shapes(a, b, product, &batch, &shape));
    if (addend) {
        int64_t strides[HK_MAX_DIMS];
        HK_TRY(hk_broadcast_strides(hk_array_get_info(addend), &shape, "the addend", strides));
    }
    if (addend && !ignores_addend) {
        HK_TRY(hk_with_dtype(stream, addend, product->dtype, &converted));
        HK_TRY(hk_broadcast_to(converted, shape.ndim, shape.extents, &spread));
    }
    HK_TRY(hk_with_dtype(stream, a, product->dtype, &first));
    HK_TRY(hk_with_dtype(stream, b, product->dtype, &second));
    const hk_array *inputs[] = {first, second, lie_alike(spread, out) ? NULL : spread};
    HK_TRY(hk_output_begin(stream, out, product->dtype, &shape, inputs, 3, &written));

    bool has_rows = hk_array_get_info(a)->ndim > 1;
    bool has_columns = hk_array_get_info(b)->ndim > 1;
    const hk_matrix_stack stacks[] = {factor_stack(first, false), factor_stack(second, true),
                                      result_stack(written, has_rows, has_columns),
                                      result_stack(spread, has_rows, has_columns)};
    if (hk_array_get_info(written)->size)
        HK_TRY(hk_over_batch(stream, &batch, stacks, HK_COUNT(stacks), run_batch, product));
    HK_TRY(hk_output_finish(stream, out, written, result));
done:
    hk_array_release(first);
    hk_array_release(second);
    hk_array_release(converted);
    hk_array_release(spread);
    hk_array_release(written);
    return status;
}

hk_status hk_matmul(hk_stream *stream, const hk_array *a, const hk_array *b, hk_array *out,
                    hk_array **result) {
    hk_status status = hk_begin_pair(stream, a, b, result);
    if (status != HK_OK) return status;
    const hk_operand operands[] = {hk_operand_array(a), hk_operand_array(b)};
    hk_product product = {.dtype = hk_result_type(operands, 2)};
    return multiply(stream, &product, NULL, true, a, b, out, result);
}

hk_status hk_addmm(hk_stream *stream, const hk_array *addend, const hk_array *a, const hk_array *b,
                   const hk_operand *beta, const hk_operand *alpha, hk_array *out,
                   hk_array **result) {
    hk_status status = HK_OK;
    HK_TRY(hk_begin_pair(stream, a, b, result));
    HK_TRY(hk_require_numbers(stream, addend, "the addend"));
    const hk_operand one = hk_operand_bool(true);
    const hk_operand operands[] = {beta ? *beta : one, alpha ? *alpha : one,
                                   hk_operand_array(addend), hk_operand_array(a),
                                   hk_operand_array(b)};
    HK_REQUIRE(hk_is_scalar(&operands[0]) && hk_is_scalar(&operands[1]), HK_ERROR_TYPE,
               "alpha and beta must be numbers, not arrays");
    HK_TRY(hk_require_operand(stream, &operands[0], "beta"));
    HK_TRY(hk_require_operand(stream, &operands[1], "alpha"));
    hk_product product = {.dtype = hk_result_type(operands, HK_COUNT(operands)), .is_scaled = true};
    hk_element is_read = {0};
    HK_TRY(hk_scalar_convert(&operands[0], HK_BOOL, &is_read));
    HK_TRY(hk_scale_from(&operands[0], product.dtype, &product.beta));
    HK_TRY(hk_scale_from(&operands[1], product.dtype, &product.alpha));
    HK_TRY(multiply(stream, &product, addend, !is_read.bytes[0], a, b, out, result));
done:
    return status;
}
