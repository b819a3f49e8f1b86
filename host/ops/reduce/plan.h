/* How lines are shared out among threads. A plan depends on the shapes, strides, alignment and
 * device alone, so results repeat. */
#ifndef HK_OPS_REDUCE_PLAN_H
#define HK_OPS_REDUCE_PLAN_H

#include "ops/reduce/kernels.h"
#include "ops/reduce/layout.cuh"

/* Each takes a form that has its rule, dtypes and state size, and completes it. */

reduce_job hk_plan_reduction(const hk_device *device, const hk_terms *terms, const hk_lines *lines,
                             hk_form *form);

/* The pass that merges the parts of `job`. */
reduce_job hk_plan_merge(const hk_form *form, const reduce_job *job);

/* `output` is the address of the results. */
scan_job hk_plan_scan(const hk_terms *terms, const hk_lines *lines, uint64_t output, hk_form *form);

reduce_grid hk_plan_softmax(const hk_terms *terms, const hk_lines *lines, uint64_t output,
                            hk_form *form, int64_t *threads);

/* The 64-bit cells that a scan's look-back needs; 0 if its lines have one tile. */
uint64_t hk_scan_cells(const scan_job *job, size_t state_size);

/* A count that is too large for a launch stays so, and is refused there. */
static inline int64_t hk_blocks_of(const reduce_grid *grid) {
    return (int64_t)grid->groups * grid->parts;
}

#endif
