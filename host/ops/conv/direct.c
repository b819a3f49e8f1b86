/* The kernels that read the images where they lie. */
#include <hotkiln/reduce.h>
#include <string.h>

#include "array/checks.h"
#include "array/kinds.h"
#include "base/error.h"
#include "ops/conv/plan.h"

const hk_family hk_conv_direct_family = {.file = "ops/conv/direct.cu",
                                         .kernel = "direct",
                                         .macros = {"DTYPE", "ROWS", "SLIDING", "PLANES"}};

const hk_family hk_conv_direct_gradient_family = {.file = "ops/conv/direct_gradient.cu",
                                                  .kernel = "direct_gradient",
                                                  .macros = {"DTYPE", "ROWS", "SLIDING"}};

static hk_geometry geometry_for(int64_t threads) {
    return (hk_geometry){.blocks = hk_ceil_div(threads, HK_CONV_THREADS),
                         .threads = HK_CONV_THREADS};
}

hk_status hk_conv_direct(hk_stream *stream, const hk_conv_problem *problem) {
    const hk_conv_layout *layout = &problem->layout;
    hk_conv_tile tile = hk_conv_plan_tile(problem);
    int64_t threads = hk_conv_tiles_per_plane(layout, tile) * layout->groups *
                      hk_ceil_div(layout->group_outputs, tile.planes);
    return hk_builtin_launch(
        stream, &hk_conv_direct_family,
        (hk_variant){{problem->dtype, tile.rows, tile.slides, tile.planes}}, geometry_for(threads),
        HK_ARGS(hk_arg_elements(problem->y), hk_arg_elements(problem->x),
                hk_arg_elements(problem->w), hk_arg_elements(problem->bias),
                hk_arg_buffer(problem->links, HK_VOID), hk_arg_buffer(problem->starts, HK_INT32),
                hk_arg_struct(layout, sizeof *layout, NULL)));
}

/* The kernel's Sum. */
static hk_dtype sum_dtype(hk_dtype dtype) {
    if (hk_is_inexact(dtype)) return hk_dtype_size(dtype) == 2 ? HK_FLOAT32 : dtype;
    return hk_dtype_size(dtype) == 8 ? HK_UINT64 : HK_UINT32;
}

hk_status hk_conv_direct_gradient(hk_stream *stream, const hk_conv_problem *problem) {
    hk_status status = HK_OK;
    hk_array *partials = NULL;
    hk_array *total = NULL;
    const hk_conv_layout *layout = &problem->layout;
    const hk_array_info *w = hk_array_get_info(problem->w);
    hk_conv_tile tile = hk_conv_plan_tile(problem);
    int64_t kernels = w->size / layout->rows.taps / layout->columns.taps;
    int64_t warps = kernels * hk_ceil_div(layout->columns.taps, HK_CONV_GRADIENT_COLUMNS) *
                    hk_ceil_div(layout->rows.taps, tile.slides ? HK_CONV_SLIDING_TAPS : 1);
    int64_t slices =
        hk_conv_plan_slices(hk_stream_device(stream), hk_conv_tiles_per_plane(layout, tile), warps);

    hk_dtype dtype = sum_dtype(problem->dtype);
    hk_shape shape = {w->ndim + 1, {slices}};
    memcpy(shape.extents + 1, w->shape, (size_t)w->ndim * sizeof *w->shape);
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, shape.ndim, shape.extents, &partials));
    HK_TRY(hk_builtin_launch(
        stream, &hk_conv_direct_gradient_family,
        (hk_variant){{problem->dtype, tile.rows, tile.slides}}, geometry_for(slices * warps * 32),
        HK_ARGS(hk_arg_elements(partials), hk_arg_elements(problem->x), hk_arg_elements(problem->y),
                hk_arg_buffer(problem->links, HK_VOID), hk_arg_int(kernels), hk_arg_int(slices),
                hk_arg_struct(layout, sizeof *layout, NULL))));
    HK_TRY(hk_reduce(stream, HK_REDUCE_SUM, partials, (int32_t[]){0}, 1, false, dtype, problem->w,
                     &total));
done:
    hk_array_release(total);
    hk_array_release(partials);
    return status;
}
