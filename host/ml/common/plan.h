/* What the plans of k-NN and k-means share: the description of the rows, and tile shapes. */
#ifndef HK_ML_COMMON_PLAN_H
#define HK_ML_COMMON_PLAN_H

#include <hotkiln/array.h>

#include "builtin/builtin.h"
#include "ml/common/layout.cuh"

/* With no pitch yet. */
ml_problem hk_ml_problem(const hk_array_info *data, int metric, int filter, unsigned run_shift);

unsigned hk_ml_tensor_pitch(int64_t row_bytes);

/* As TileShape in kernel_src/lib/tile_loop.cuh. */
typedef struct hk_tile_shape {
    uint8_t warps_a;
    uint8_t warps_b;
    uint8_t fragments_a;
    uint8_t fragments_b;
    uint8_t slab;
    uint8_t stages;
    bool resident;
} hk_tile_shape;

static inline int64_t hk_tile_rows_a(hk_tile_shape shape) {
    return (int64_t)shape.warps_a * shape.fragments_a * 16;
}

static inline int64_t hk_tile_rows_b(hk_tile_shape shape) {
    return (int64_t)shape.warps_b * shape.fragments_b * 8;
}

/* The shared memory of the main loop. */
uint64_t hk_tile_shared(hk_tile_shape shape, int64_t pitch);

/* Whether `blocks` that each use so much fit on one multiprocessor. */
bool hk_ml_shared_fits(const hk_device_properties *device, uint64_t shared, int blocks);

#endif
