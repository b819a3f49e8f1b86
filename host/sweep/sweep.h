/* The engine of copies, pointwise operators, fused functions and users' elementwise kernels: it
 * runs a body once for each element of arrays that broadcast together. */
#ifndef HK_SWEEP_SWEEP_H
#define HK_SWEEP_SWEEP_H

#include "array/checks.h"
#include "array/walk.h"
#include "builtin/generated.h"
#include "sweep/scalars.h"

enum { HK_MAX_BODY_KEY = 240 };

typedef enum hk_sweep_role {
    HK_SWEEP_INPUT,
    HK_SWEEP_OUTPUT,
    HK_SWEEP_UPDATED,   /* an output that the body may read too */
    HK_SWEEP_INDEX,     /* no array, but the element's int64 index in C order */
    HK_SWEEP_RAW_INPUT, /* the body gets a void pointer to the whole contiguous array */
    HK_SWEEP_RAW_OUTPUT
} hk_sweep_role;

typedef struct hk_sweep_operand {
    hk_sweep_role role;
    const hk_array_info *array;
} hk_sweep_operand;

/* The longer a body, the fewer copies of it are unrolled: it is slow to compile, and it keeps the
 * device busy with less memory in flight. */
typedef enum hk_body_length { HK_BODY_SHORT, HK_BODY_LONG, HK_BODY_VERY_LONG } hk_body_length;

typedef struct hk_sweep_body {
    /* Its `write` defines `hk_apply(const hk_scalars &, operand...)`, which takes each output by
     * reference. Its `kernel` is any name, and its `file` is not read. */
    hk_source_generator source;
    hk_kernel_cache *cache;

    /* What tells bodies in that cache apart, beyond the operands' roles and dtypes. */
    const void *key;
    size_t key_size;

    hk_body_length length;
} hk_sweep_body;

typedef struct hk_sweep {
    hk_shape shape;
    int32_t count;
    hk_sweep_operand operands[HK_MAX_WALKED];
    hk_scalars scalars;
} hk_sweep;

static inline void hk_sweep_init(hk_sweep *sweep) {
    sweep->shape.ndim = sweep->count = 0;
    hk_scalars_init(&sweep->scalars);
}

/* Leaves `shape` to the caller. */
static inline void hk_sweep_add(hk_sweep *sweep, hk_sweep_role role, const hk_array_info *array) {
    sweep->operands[sweep->count++] = (hk_sweep_operand){role, array};
}

/* An input that overlaps an output, other than element for element, is copied first. */
hk_status hk_sweep_run(hk_stream *stream, hk_sweep *sweep, const hk_sweep_body *body);

#endif
