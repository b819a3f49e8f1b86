/* hk_conv2d and its weight gradient: their operands, and the choice of a method. */
#include <hotkiln/promotion.h>

#include "array/view.h"
#include "base/error.h"
#include "ops/common/output.h"
#include "ops/conv/geometry.h"
#include "ops/conv/plan.h"

static void release_problem(hk_conv_problem *problem) {
    hk_array_release(problem->x);
    hk_array_release(problem->w);
    hk_array_release(problem->y);
    hk_array_release(problem->bias);
    hk_buffer_release(problem->links);
    hk_buffer_release(problem->starts);
}

/* Checks an operand, and widens the problem's dtype, which starts as bool, to hold it. */
static hk_status admit(const hk_stream *stream, const hk_array *array, const char *what,
                       hk_conv_problem *problem, hk_shape *shape) {
    hk_status status = hk_require_numbers(stream, array, what);
    if (status != HK_OK) return status;
    problem->dtype = hk_promote_types(problem->dtype, hk_array_get_info(array)->dtype);
    *shape = hk_shape_of(hk_array_get_info(array));
    return HK_OK;
}

static hk_status convert(hk_stream *stream, const hk_array *array, hk_dtype dtype,
                         hk_array **converted) {
    if (dtype == HK_BOOL)
        return hk_fail(HK_ERROR_TYPE, "a convolution needs numbers: convert bools with astype");
    return array ? hk_array_astype(stream, (hk_array *)array, dtype, false, converted) : HK_OK;
}

hk_status hk_conv2d(hk_stream *stream, const hk_array *x, const hk_array *w, const hk_array *bias,
                    const hk_conv2d_options *options, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_conv_problem problem = {.dtype = HK_BOOL};
    hk_conv2d_options settings;
    hk_shape x_shape;
    hk_shape w_shape;
    hk_shape y_shape;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_TRY(hk_conv_read_options(options, &settings));
    HK_TRY(admit(stream, x, "x", &problem, &x_shape));
    HK_TRY(admit(stream, w, "w", &problem, &w_shape));
    HK_TRY(hk_conv_lay_out(&settings, &x_shape, &w_shape, &problem.layout, &y_shape));
    if (bias) {
        hk_shape shape;
        HK_TRY(admit(stream, bias, "bias", &problem, &shape));
        HK_REQUIRE(shape.ndim == 1 && shape.extents[0] == problem.layout.output_planes,
                   HK_ERROR_VALUE, "bias must have the shape (%d,), not %s",
                   problem.layout.output_planes, hk_format_shape(shape.ndim, shape.extents).text);
    }
    HK_TRY(convert(stream, x, problem.dtype, &problem.x));
    HK_TRY(convert(stream, w, problem.dtype, &problem.w));
    HK_TRY(convert(stream, bias, problem.dtype, &problem.bias));
    const hk_array *inputs[] = {problem.x, problem.w, problem.bias};
    HK_TRY(hk_output_begin(stream, out, problem.dtype, &y_shape, inputs, 3, &problem.y));
    HK_TRY(hk_conv_upload_links(stream, &settings, &problem));
    if (hk_array_get_info(problem.y)->size)
        HK_TRY(hk_conv_suits_products(hk_stream_device(stream), &problem)
                   ? hk_conv_by_products(stream, &problem)
                   : hk_conv_direct(stream, &problem));
    HK_TRY(hk_output_finish(stream, out, problem.y, result));
done:
    release_problem(&problem);
    return status;
}

static hk_shape weight_shape(const hk_conv2d_options *options, const hk_shape *x, const hk_shape *y,
                             int64_t rows, int64_t columns) {
    if (options->connections) return (hk_shape){3, {options->connection_count, rows, columns}};
    if (x->ndim < 3 || y->ndim < 3) return (hk_shape){2, {rows, columns}};
    int64_t inputs = x->extents[x->ndim - 3] / options->groups;
    return (hk_shape){4, {y->extents[y->ndim - 3], inputs, rows, columns}};
}

static hk_status compute_gradient(hk_stream *stream, const hk_conv_problem *problem) {
    const hk_array_info *w = hk_array_get_info(problem->w);
    if (!w->size) return HK_OK;
    if (!problem->layout.images)
        return hk_buffer_fill(stream, w->buffer, hk_offset_of(w), 0,
                              hk_byte_count(w->dtype, w->size));
    return hk_conv_gradient_suits_products(problem) ? hk_conv_gradient_by_products(stream, problem)
                                                    : hk_conv_direct_gradient(stream, problem);
}

hk_status hk_conv2d_weight_gradient(hk_stream *stream, const hk_array *x, const hk_array *gradient,
                                    int64_t rows, int64_t columns, const hk_conv2d_options *options,
                                    hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_conv_problem problem = {.dtype = HK_BOOL};
    hk_conv2d_options settings;
    hk_shape x_shape;
    hk_shape given;
    hk_shape y_shape;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_TRY(hk_conv_read_options(options, &settings));
    HK_TRY(admit(stream, x, "x", &problem, &x_shape));
    HK_TRY(admit(stream, gradient, "gradient", &problem, &given));
    const hk_shape w_shape = weight_shape(&settings, &x_shape, &given, rows, columns);
    HK_TRY(hk_conv_lay_out(&settings, &x_shape, &w_shape, &problem.layout, &y_shape));
    HK_REQUIRE(hk_has_shape(hk_array_get_info(gradient), &y_shape), HK_ERROR_VALUE,
               "gradient has the shape %s, and that convolution gives %s",
               hk_format_shape(given.ndim, given.extents).text,
               hk_format_shape(y_shape.ndim, y_shape.extents).text);
    HK_TRY(convert(stream, x, problem.dtype, &problem.x));
    HK_TRY(convert(stream, gradient, problem.dtype, &problem.y));
    const hk_array *inputs[] = {problem.x, problem.y};
    HK_TRY(hk_output_begin(stream, out, problem.dtype, &w_shape, inputs, 2, &problem.w));
    HK_TRY(hk_conv_upload_links(stream, &settings, &problem));
    HK_TRY(compute_gradient(stream, &problem));
    HK_TRY(hk_output_finish(stream, out, problem.w, result));
done:
    release_problem(&problem);
    return status;
}
