/* The families of kernel_src/ops/random/, and the word in which they report a bad parameter. */
#ifndef HK_OPS_RANDOM_KERNELS_H
#define HK_OPS_RANDOM_KERNELS_H

#include "builtin/builtin.h"
#include "ops/random/parameters.cuh"

/* Its settings: the distribution, the dtype, the rank class or 0, and whether indices are wide. */
extern const hk_family hk_random_draw_family;
extern const hk_family hk_random_weigh_family;
extern const hk_family hk_random_check_totals_family;
extern const hk_family hk_random_pick_family;

/* `dtype` is the result's. */
hk_status hk_random_refuse(random_fault fault, hk_dtype dtype);

hk_status hk_random_fault_create(hk_stream *stream, hk_buffer **fault);

/* Blocks, and refuses what the kernels reported. */
hk_status hk_random_fault_check(hk_stream *stream, hk_buffer *fault, hk_dtype dtype);

#endif
