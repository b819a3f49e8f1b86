/* The choices that decide a convolution's speed. */
#ifndef HK_OPS_CONV_PLAN_H
#define HK_OPS_CONV_PLAN_H

#include "ops/conv/problem.h"

bool hk_conv_suits_products(const hk_device *device, const hk_conv_problem *problem);
bool hk_conv_gradient_suits_products(const hk_conv_problem *problem);

/* What one thread of a direct kernel computes. */
typedef struct hk_conv_tile {
    uint8_t rows;
    uint8_t planes;
    bool slides;
} hk_conv_tile;

hk_conv_tile hk_conv_plan_tile(const hk_conv_problem *problem);

/* How many tiles cover one plane of every image. */
int64_t hk_conv_tiles_per_plane(const hk_conv_layout *layout, hk_conv_tile tile);

/* Into how many shares the weight gradient splits its `tiles`, if one share takes `warps`. */
int64_t hk_conv_plan_slices(const hk_device *device, int64_t tiles, int64_t warps);

/* The largest band whose patches are worth keeping in memory at once. */
hk_conv_band hk_conv_plan_band(const hk_device *device, const hk_conv_problem *problem);

#endif
