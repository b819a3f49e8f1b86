/* Writing, finding and launching the kernels of kernel_src/ops/reduce/. */
#ifndef HK_OPS_REDUCE_KERNELS_H
#define HK_OPS_REDUCE_KERNELS_H

#include "ops/reduce/lines.h"

typedef enum hk_engine { HK_ENGINE_REDUCE, HK_ENGINE_SCAN, HK_ENGINE_SOFTMAX } hk_engine;

/* What a kernel is specialised on, besides its terms; source.cuh explains it. It has no padding,
 * since its bytes are a cache key. */
typedef struct hk_form {
    const char *rule; /* a literal that names one in rules.cuh or statistics.cuh; NULL for
                         hk_terms::hk_Rule, which the terms' source defines */
    uint32_t packed;
    uint16_t state_size; /* at least that of the rule's State */
    uint8_t engine;      /* hk_engine */
    uint8_t value;       /* hk_dtype; HK_VOID leaves the terms as they are */
    uint8_t output;
    uint8_t width;
    uint8_t rounds;
    uint8_t line_rank;
    uint8_t along_rank;
    bool is_across;
    bool is_exclusive;
    bool is_logarithm;
} hk_form;

/* `args` are the kernel's own parameters, up to 5, which those of the terms follow. */
hk_status hk_launch_on_lines(hk_stream *stream, const hk_form *form, const hk_terms *terms,
                             const hk_lines *lines, hk_geometry geometry, const hk_arg *args,
                             size_t arg_count);

hk_status hk_form_compile(const hk_form *form, const hk_terms *terms, const hk_target *target,
                          hk_program **program);

#endif
