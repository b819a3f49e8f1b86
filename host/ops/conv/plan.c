#include "ops/conv/plan.h"

enum {
    /* Each element of the patches goes to memory and back, which many output planes must repay. */
    MIN_PRODUCT_OUTPUTS = 32,
    MIN_GRADIENT_PRODUCT_OUTPUTS = 16,
    MIN_PRODUCT_DEPTH = 16,
    /* A few long sums would leave the direct kernel with too few threads. */
    LONG_DEPTH = 1024,
    FEW_OUTPUTS_PER_MULTIPROCESSOR = 256,

    TILE_ROWS = 8,
    TILE_PLANES = 4,
    GRADIENT_WARPS_PER_MULTIPROCESSOR = 128,
    MAX_TILES_PER_LANE = 64, /* a longer sum would lose accuracy */
    PATCH_BYTES_PER_MULTIPROCESSOR = 2 << 20
};

static int64_t multiprocessors(const hk_device *device) {
    return hk_device_get_properties(device)->multiprocessors;
}

bool hk_conv_suits_products(const hk_device *device, const hk_conv_problem *problem) {
    int64_t depth = hk_conv_depth(&problem->layout);
    bool has_few_outputs = hk_array_get_info(problem->y)->size <=
                           multiprocessors(device) * FEW_OUTPUTS_PER_MULTIPROCESSOR;
    if (problem->links || depth < MIN_PRODUCT_DEPTH) return false;
    return problem->layout.group_outputs >= MIN_PRODUCT_OUTPUTS ||
           (has_few_outputs && depth >= LONG_DEPTH);
}

bool hk_conv_gradient_suits_products(const hk_conv_problem *problem) {
    return !problem->links && hk_conv_depth(&problem->layout) >= MIN_PRODUCT_DEPTH &&
           problem->layout.group_outputs >= MIN_GRADIENT_PRODUCT_OUTPUTS;
}

hk_conv_tile hk_conv_plan_tile(const hk_conv_problem *problem) {
    const hk_conv_axis *rows = &problem->layout.rows;
    bool is_tall = rows->outputs >= TILE_ROWS / 2;
    bool has_planes = problem->layout.group_outputs > 2 && problem->dtype != HK_COMPLEX128;
    return (hk_conv_tile){.rows = is_tall ? TILE_ROWS : 1,
                          .planes = has_planes ? TILE_PLANES : 1,
                          .slides = is_tall && rows->taps > 1 && rows->stride == rows->dilation};
}

int64_t hk_conv_tiles_per_plane(const hk_conv_layout *layout, hk_conv_tile tile) {
    return layout->images * hk_ceil_div(layout->rows.outputs, tile.rows) * layout->columns.outputs;
}

int64_t hk_conv_plan_slices(const hk_device *device, int64_t tiles, int64_t warps) {
    int64_t rounds = hk_ceil_div(tiles, 32);
    int64_t filling =
        hk_ceil_div(multiprocessors(device) * GRADIENT_WARPS_PER_MULTIPROCESSOR, warps);
    return hk_max(hk_min(filling, rounds), hk_ceil_div(rounds, MAX_TILES_PER_LANE));
}

hk_conv_band hk_conv_plan_band(const hk_device *device, const hk_conv_problem *problem) {
    const hk_conv_layout *layout = &problem->layout;
    const int64_t whole[] = {layout->images, layout->rows.outputs, layout->columns.outputs};
    int64_t position_bytes = (hk_conv_depth(layout) * layout->groups + layout->output_planes) *
                             (int64_t)hk_dtype_size(problem->dtype);
    int64_t room = multiprocessors(device) * PATCH_BYTES_PER_MULTIPROCESSOR / position_bytes;
    hk_conv_band band = {0};
    for (int axis = 2; axis >= 0; axis--) {
        int64_t bands = hk_ceil_div(whole[axis], hk_max(room, 1));
        band.extents[axis] = hk_ceil_div(whole[axis], bands);
        room /= whole[axis];
    }
    return band;
}
