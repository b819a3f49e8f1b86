/* Where the pointers in a function's registers come from. An access is checked against the bounds
 * of its pointer's origin, which is how an overrun into a neighbouring array is caught. */
#ifndef HK_CHECK_ORIGINS_H
#define HK_CHECK_ORIGINS_H

#include "check/plan.h"
#include "jit/signature.h"

/* From the most known to the least. */
typedef enum hk_origin_kind {
    HK_ORIGIN_UNSET,
    HK_ORIGIN_NUMBER,  /* no pointer went into it */
    HK_ORIGIN_FIXED,   /* always the same source */
    HK_ORIGIN_TRACKED, /* the code must carry the bounds along, in two registers */
    HK_ORIGIN_LOST     /* such as the difference of two pointers */
} hk_origin_kind;

typedef struct hk_origin {
    hk_origin_kind kind;
    bool is_pointer; /* else it may as well be a 64-bit integer */
    uint32_t source;
} hk_origin;

/* An object, or else a word of the parameters. */
typedef struct hk_source {
    hk_object object;
    hk_word word;
    bool escapes; /* its address goes where it is not followed */
} hk_source;

typedef enum hk_flow_kind {
    HK_FLOW_NONE,
    HK_FLOW_COPY,   /* the bounds of from[0] */
    HK_FLOW_SELECT, /* those of from[0] or from[1], by the predicate of a selp */
    HK_FLOW_EITHER, /* those of the one that has any */
    HK_FLOW_LOOKUP  /* those of whatever the result points into */
} hk_flow_kind;

/* How one result of an instruction gets its bounds. */
typedef struct hk_flow {
    hk_flow_kind kind;
    hk_origin origin;
    const hk_ptx_operand *from[2];
} hk_flow;

typedef struct hk_origins {
    const hk_ptx_function *function;
    const hk_signature *signature; /* a kernel's; else NULL */
    const hk_map *globals;         /* name -> hk_ptx_variable */
    hk_origin *registers;
    uint32_t *shadows; /* for each register, the number of its two, from 1; 0 if it needs none */
    uint32_t shadow_count;
    hk_source *sources;
    size_t source_count;
    size_t source_capacity;
    hk_map source_numbers;
    uint64_t *frame_offsets; /* where the stack frame's variables start */
    size_t frame_offset_count;
    size_t frame_offset_capacity;
    unsigned open; /* CHECK_OPEN_* */
    hk_status status;
} hk_origins;

/* `origins` starts with its first three members, and needs hk_origins_free after a failure too. */
hk_status hk_origins_find(hk_origins *origins);
void hk_origins_free(hk_origins *origins);

hk_origin hk_origin_of(hk_origins *origins, const hk_ptx_operand *operand);

/* NULL unless the origin is fixed. */
static inline const hk_source *hk_source_of(const hk_origins *origins, hk_origin origin) {
    return origin.kind == HK_ORIGIN_FIXED ? &origins->sources[origin.source] : NULL;
}

/* What is known of a value that is either. */
hk_origin hk_origin_join(hk_origin a, hk_origin b);

/* NVRTC puts a function's arrays into one frame, and names each by `add.u64 r, %SP, offset`. */
bool hk_names_frame_object(const hk_ptx_statement *statement);

/* Must see each statement before hk_flow_of sees any. */
void hk_note_frame_object(hk_origins *origins, const hk_ptx_statement *statement);

/* For the statement's `index`th result. */
hk_flow hk_flow_of(hk_origins *origins, const hk_ptx_statement *statement, uint32_t index);

/* 0 if the operand is no register with shadows. */
uint32_t hk_shadow_of(const hk_origins *origins, const hk_ptx_operand *operand);

/* The words that a parameter takes in HK_LAUNCH_SYMBOL. */
static inline uint32_t hk_word_count(const hk_ptx_variable *parameter) {
    return (uint32_t)(parameter->size / sizeof(check_word));
}

#endif
