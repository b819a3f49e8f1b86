/* How a sweep's kernel goes through memory. */
#ifndef HK_SWEEP_PLAN_H
#define HK_SWEEP_PLAN_H

#include "sweep/sweep.h"

enum { HK_SWEEP_THREADS = 256 };

/* How a pack is read: in one aligned access, as one element for all lanes, lane by lane, or through
 * shared memory. */
typedef enum hk_sweep_access { HK_VECTOR, HK_REPEATED, HK_BY_LANE, HK_STAGED } hk_sweep_access;

/* All that the kernel is specialised on. It has no padding, as its used part is a cache's key. */
typedef struct hk_sweep_variant {
    uint8_t tile_side; /* 0 to go by rows */
    uint8_t lanes;
    uint8_t packs;
    uint8_t max_rank;
    uint8_t wide_index;
    uint8_t ragged; /* packs run on from one row into the next */
    uint8_t count;
    struct hk_sweep_form {
        uint8_t role, dtype, access, slot;
    } operands[HK_MAX_WALKED];
} hk_sweep_variant;

/* Each operand that is not raw has a slot in the walk. The first output has slot 0. */
typedef struct hk_sweep_plan {
    hk_sweep_variant variant;
    int64_t size;
    int64_t blocks;
    int64_t starts[HK_MAX_WALKED]; /* by slot: the first element's offset in its buffer */
    hk_walk walk;
} hk_sweep_plan;

static inline bool hk_is_raw(hk_sweep_role role) { return role >= HK_SWEEP_RAW_INPUT; }

static inline bool hk_is_written(hk_sweep_role role) {
    return role == HK_SWEEP_OUTPUT || role == HK_SWEEP_UPDATED || role == HK_SWEEP_RAW_OUTPUT;
}

/* The sweep is not empty. */
hk_status hk_sweep_make_plan(const hk_sweep *sweep, hk_body_length length, hk_sweep_plan *plan);

/* Writes the "generated.cuh" of kernel_src/sweep/sweep.cu. The kernel is in namespace hotkiln. */
void hk_sweep_write_source(const hk_sweep *sweep, const hk_sweep_plan *plan,
                           const hk_sweep_body *body, hk_text *text);

#endif
