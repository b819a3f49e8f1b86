/* The families of kernel_src/ops/index/, and what their launches share. */
#ifndef HK_OPS_INDEX_KERNELS_H
#define HK_OPS_INDEX_KERNELS_H

#include "array/view.h"
#include "array/walk.h"
#include "builtin/builtin.h"
#include "ops/index/layout.cuh"

extern const hk_family hk_move_family;
extern const hk_family hk_locate_family;
extern const hk_family hk_keep_last_family;
extern const hk_family hk_sum_runs_family;
extern const hk_family hk_count_mask_family;
extern const hk_family hk_compact_family;
extern const hk_family hk_coordinates_family;
extern const hk_family hk_ramp_family;

/* A walk stops at its own rank, so two classes cost little and save compiles. */
static inline uint8_t hk_coarse_rank_class(int32_t rank) { return rank <= 4 ? 4 : HK_MAX_DIMS; }

static inline hk_geometry hk_blocks_for(int64_t steps, int64_t steps_per_block) {
    return (hk_geometry){.blocks = hk_ceil_div(steps, steps_per_block), .threads = INDEX_THREADS};
}

/* Where in its buffer the first element is. */
static inline int64_t hk_start_of(const hk_array *array) {
    return (int64_t)hk_offset_of(hk_array_get_info(array));
}

static inline hk_status hk_empty_vector(hk_stream *stream, hk_dtype dtype, int64_t length,
                                        hk_array **vector) {
    return hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, 1, &length, vector);
}

#endif
