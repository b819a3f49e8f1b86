/* A walk over several strided operands of one shape, in as few axes as can be.
 * kernel_src/lib/walk.cuh follows it on the device. */
#ifndef HK_ARRAY_WALK_H
#define HK_ARRAY_WALK_H

#include <hotkiln/array.h>

enum { HK_MAX_WALKED = 33 };

/* It has at least one axis, and the fastest comes first. */
typedef struct hk_walk {
    int32_t rank;
    int32_t operand_count;
    struct hk_walk_axis {
        int64_t extent;
        int64_t strides[HK_MAX_WALKED];
    } axes[HK_MAX_DIMS];
} hk_walk;

typedef enum hk_walk_order {
    HK_WALK_C_ORDER,     /* step n is at the element whose flat index is n */
    HK_WALK_MEMORY_ORDER /* the first operand's smallest stride is the fastest */
} hk_walk_order;

/* `strides` has `ndim` strides for each operand, in any unit. */
void hk_walk_init(hk_walk *walk, hk_walk_order order, int32_t ndim, const int64_t *shape,
                  int32_t operand_count, const int64_t *const *strides);

/* Whether kernels need 64-bit indices for that many steps. */
static inline bool hk_needs_wide_index(int64_t steps) { return steps > INT32_MAX; }

/* The few values of Walk's MaxRank that kernels are compiled for: 1, 2, 4, 8 and HK_MAX_DIMS. */
uint8_t hk_rank_class(int32_t rank);

/* A kernel's Walk<Index, MaxRank, Count>. A kernel's parameters may take 4 KB in all. */
typedef struct hk_packed_walk {
    int64_t words[1 + HK_MAX_DIMS * (3 + HK_MAX_WALKED)];
} hk_packed_walk;

/* The argument points into `packed`. */
hk_arg hk_arg_walk(const hk_walk *walk, int32_t max_rank, bool wide_index, hk_packed_walk *packed);

#endif
