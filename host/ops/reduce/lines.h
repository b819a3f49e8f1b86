/* Terms seen as lines: the axes that are worked along, and all the others. */
#ifndef HK_OPS_REDUCE_LINES_H
#define HK_OPS_REDUCE_LINES_H

#include "ops/reduce/terms.h"

/* The operands of both walks are the inputs, then the output, then the position. */
typedef struct hk_lines {
    hk_walk across; /* from line to line */
    hk_walk along;
    int64_t count;
    int64_t length;
    bool lie_across; /* in memory, neighbouring lines are nearer than a line's own elements */
} hk_lines;

/* `mask` has the axes along a line. The strides are in elements, for each axis of the terms;
 * `position_strides` may be NULL. */
hk_status hk_lines_init(hk_lines *lines, const hk_terms *terms, uint32_t mask,
                        const int64_t *output_strides, const int64_t *position_strides);

/* The strides of a contiguous array of the axes in `mask`, and 0 for the others. */
void hk_strides_within(const hk_shape *shape, uint32_t mask, int64_t strides[HK_MAX_DIMS]);

/* Whether chunks of `width` elements can be loaded at once along the fastest axis of `walk`, which
 * is one of the two. `packed` gets a bit for each input that is not repeated along it. */
bool hk_lines_have_chunks(const hk_lines *lines, const hk_walk *walk, const hk_terms *terms,
                          int64_t width, uint32_t *packed);

/* Whether the operand steps by `unit` along the fastest axis of `walk`, and by whole chunks along
 * all others. */
bool hk_lines_are_packed(const hk_lines *lines, const hk_walk *walk, size_t operand, int64_t unit,
                         int64_t width);

#endif
