/* A convolution of many planes as matrix products, one band of output positions at a time. */
#include <hotkiln/linalg.h>
#include <hotkiln/pointwise.h>

#include "array/kinds.h"
#include "array/view.h"
#include "base/error.h"
#include "ops/conv/plan.h"

enum { ROW_ALIGNMENT = 16, MAX_VIEW_DIMS = 4 };

const hk_family hk_conv_patches_family = {
    .file = "ops/conv/patches.cu", .kernel = "patches", .macros = {"DTYPE"}};

/* `first` and `steps` count elements of the contiguous `array`. */
static hk_status view(const hk_array *array, int64_t first, int32_t ndim, const int64_t *shape,
                      const int64_t *steps, hk_array **result) {
    const hk_array_info *info = hk_array_get_info(array);
    int64_t strides[MAX_VIEW_DIMS];
    for (int32_t axis = 0; axis < ndim; axis++)
        strides[axis] = (int64_t)hk_byte_count(info->dtype, steps[axis]);
    return hk_array_from_buffer(info->buffer,
                                hk_offset_of(info) + hk_byte_count(info->dtype, first), info->dtype,
                                ndim, shape, strides, info->read_only, result);
}

static int64_t positions_in(const hk_conv_band *band) {
    return band->extents[0] * band->extents[1] * band->extents[2];
}

/* (plane, image, row, column), of `y`. */
static hk_status view_band(const hk_conv_problem *problem, const hk_conv_band *band,
                           hk_array **result) {
    const hk_conv_layout *layout = &problem->layout;
    int64_t line = layout->columns.outputs;
    int64_t plane = line * layout->rows.outputs;
    int64_t image = plane * layout->output_planes;
    const int64_t shape[] = {layout->output_planes, band->extents[0], band->extents[1],
                             band->extents[2]};
    return view(problem->y, band->first[0] * image + band->first[1] * line + band->first[2], 4,
                shape, (int64_t[]){plane, image, line, 1}, result);
}

/* The same axes, of a matrix with a row of `pitch` elements for each output plane. */
static hk_status view_as_band(const hk_array *matrix, int64_t planes, int64_t pitch,
                              const hk_conv_band *band, hk_array **result) {
    const long long *extents = band->extents;
    return view(matrix, 0, 4, (int64_t[]){planes, extents[0], extents[1], extents[2]},
                (int64_t[]){pitch, extents[1] * extents[2], extents[2], 1}, result);
}

static int64_t pitch_for(const hk_conv_problem *problem, const hk_conv_band *band) {
    return hk_round_up(positions_in(band), ROW_ALIGNMENT / (int64_t)hk_dtype_size(problem->dtype));
}

/* (group, term, position), or with the last two swapped. */
static hk_status make_patches(hk_stream *stream, const hk_conv_problem *problem,
                              const hk_conv_band *band, bool transposed, hk_array **patches) {
    hk_status status = HK_OK;
    hk_array *matrix = NULL;
    const hk_conv_layout *layout = &problem->layout;
    int64_t depth = hk_conv_depth(layout);
    int64_t positions = positions_in(band);
    int64_t pitch = pitch_for(problem, band);
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, problem->dtype, 3,
                          (int64_t[]){layout->groups, depth, pitch}, &matrix));
    hk_arg target = hk_arg_array(matrix);
    hk_arg source = hk_arg_array(problem->x);
    target.dtype = source.dtype = HK_VOID;
    const hk_geometry geometry = {.blocks = hk_ceil_div(positions, HK_CONV_THREADS) *
                                            layout->input_planes,
                                  .threads = HK_CONV_THREADS};
    HK_TRY(hk_builtin_launch(
        stream, &hk_conv_patches_family, (hk_variant){{hk_carrier_dtype(problem->dtype)}}, geometry,
        HK_ARGS(target, source, hk_arg_int(pitch), hk_arg_struct(band, sizeof *band, NULL),
                hk_arg_struct(layout, sizeof *layout, NULL))));
    int64_t shape[3] = {layout->groups};
    int64_t steps[3] = {depth * pitch};
    shape[1 + transposed] = depth, steps[1 + transposed] = pitch;
    shape[2 - transposed] = positions, steps[2 - transposed] = 1;
    HK_TRY(view(matrix, 0, 3, shape, steps, patches));
done:
    hk_array_release(matrix);
    return status;
}

/* (group, output plane, term). */
static hk_status view_weights(const hk_conv_layout *layout, const hk_array *w, hk_array **result) {
    int64_t depth = hk_conv_depth(layout);
    return view(w, 0, 3, (int64_t[]){layout->groups, layout->group_outputs, depth},
                (int64_t[]){layout->group_outputs * depth, depth, 1}, result);
}

static hk_status add(hk_stream *stream, const hk_array *a, const hk_array *b, hk_array *out) {
    hk_array *sum = NULL;
    const hk_operand terms[] = {hk_operand_array(a), hk_operand_array(b)};
    hk_status status = hk_pointwise(stream, hk_operator_named("add"), terms, 2, out, &sum);
    hk_array_release(sum);
    return status;
}

typedef hk_status band_work(hk_stream *stream, const hk_conv_problem *problem,
                            const hk_conv_band *band, hk_array *weights);

static hk_status convolve_band(hk_stream *stream, const hk_conv_problem *problem,
                               const hk_conv_band *band, hk_array *weights) {
    hk_status status = HK_OK;
    hk_array *patches = NULL;
    hk_array *product = NULL;
    hk_array *source = NULL;
    hk_array *target = NULL;
    hk_array *bias = NULL;
    int64_t planes = problem->layout.output_planes;
    HK_TRY(make_patches(stream, problem, band, false, &patches));
    HK_TRY(hk_matmul(stream, weights, patches, NULL, &product));
    HK_TRY(view_as_band(product, planes, positions_in(band), band, &source));
    HK_TRY(view_band(problem, band, &target));
    if (problem->bias)
        HK_TRY(view(problem->bias, 0, 4, (int64_t[]){planes, 1, 1, 1}, (int64_t[4]){1}, &bias));
    HK_TRY(bias ? add(stream, source, bias, target) : hk_array_assign(stream, target, source));
done:
    hk_array_release(bias);
    hk_array_release(target);
    hk_array_release(source);
    hk_array_release(product);
    hk_array_release(patches);
    return status;
}

static hk_status add_gradient_of_band(hk_stream *stream, const hk_conv_problem *problem,
                                      const hk_conv_band *band, hk_array *total) {
    hk_status status = HK_OK;
    hk_array *patches = NULL;
    hk_array *matrix = NULL;
    hk_array *source = NULL;
    hk_array *target = NULL;
    hk_array *factors = NULL;
    hk_array *product = NULL;
    const hk_conv_layout *layout = &problem->layout;
    int64_t pitch = pitch_for(problem, band);
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, problem->dtype, 2,
                          (int64_t[]){layout->output_planes, pitch}, &matrix));
    HK_TRY(view_band(problem, band, &source));
    HK_TRY(view_as_band(matrix, layout->output_planes, pitch, band, &target));
    HK_TRY(hk_array_assign(stream, target, source));
    HK_TRY(view(matrix, 0, 3,
                (int64_t[]){layout->groups, layout->group_outputs, positions_in(band)},
                (int64_t[]){layout->group_outputs * pitch, pitch, 1}, &factors));
    HK_TRY(make_patches(stream, problem, band, true, &patches));
    HK_TRY(hk_matmul(stream, factors, patches, NULL, &product));
    HK_TRY(add(stream, total, product, total));
done:
    hk_array_release(product);
    hk_array_release(factors);
    hk_array_release(target);
    hk_array_release(source);
    hk_array_release(matrix);
    hk_array_release(patches);
    return status;
}

static hk_status for_each_band(hk_stream *stream, const hk_conv_problem *problem, band_work *work,
                               const hk_array *w) {
    hk_status status = HK_OK;
    hk_array *weights = NULL;
    const hk_conv_layout *layout = &problem->layout;
    const int64_t whole[] = {layout->images, layout->rows.outputs, layout->columns.outputs};
    const hk_conv_band largest = hk_conv_plan_band(hk_stream_device(stream), problem);
    HK_TRY(view_weights(layout, w, &weights));
    for (hk_conv_band band = largest; band.first[0] < whole[0];) {
        for (int axis = 0; axis < 3; axis++)
            band.extents[axis] = hk_min(largest.extents[axis], whole[axis] - band.first[axis]);
        HK_TRY(work(stream, problem, &band, weights));
        for (int axis = 2; (band.first[axis] += band.extents[axis]) == whole[axis] && axis; axis--)
            band.first[axis] = 0;
    }
done:
    hk_array_release(weights);
    return status;
}

hk_status hk_conv_by_products(hk_stream *stream, const hk_conv_problem *problem) {
    return for_each_band(stream, problem, convolve_band, problem->w);
}

hk_status hk_conv_gradient_by_products(hk_stream *stream, const hk_conv_problem *problem) {
    hk_status status = HK_OK;
    hk_array *total = NULL;
    const hk_array_info *w = hk_array_get_info(problem->w);
    hk_dtype dtype = w->dtype == HK_FLOAT16 || w->dtype == HK_BFLOAT16 ? HK_FLOAT32 : w->dtype;
    HK_TRY(hk_array_full(stream, HK_MEMORY_DEVICE, dtype, w->ndim, w->shape, NULL, &total));
    HK_TRY(for_each_band(stream, problem, add_gradient_of_band, total));
    HK_TRY(hk_array_assign(stream, problem->w, total));
done:
    hk_array_release(total);
    return status;
}
