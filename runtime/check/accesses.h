/* Which memory an instruction touches. */
#ifndef HK_CHECK_ACCESSES_H
#define HK_CHECK_ACCESSES_H

#include "ptx/ptx.h"

typedef struct hk_memory_access {
    const hk_ptx_operand *address; /* what the brackets hold */
    hk_ptx_space space;
    hk_fault_access access;
    uint32_t alignment;

    /* It covers `size` bytes, and `bytes_per_count` more for each of `count`, if that is given. */
    uint32_t size;
    const hk_ptx_operand *count;
    uint32_t bytes_per_count;

    const hk_ptx_operand *unless; /* a predicate that calls it off, or NULL */
    uint32_t lanes;               /* only lanes below this give an address; 0 for all */
} hk_memory_access;

typedef struct hk_accesses {
    hk_memory_access items[2];
    uint32_t count;
    bool is_collective; /* the whole warp runs it, or none of it */
    bool is_unknown;    /* it has an address, and what it does there is not known */
} hk_accesses;

hk_accesses hk_accesses_of(const hk_ptx_statement *statement);

/* The state space among the modifiers; HK_PTX_GENERIC if there is none. */
hk_ptx_space hk_space_of(const hk_ptx_statement *statement);

/* The last type among the modifiers. */
hk_ptx_type hk_type_of(const hk_ptx_statement *statement);

/* The registers that an instruction writes, one after another. Not all need be registers. */
const hk_ptx_operand *hk_results_of(const hk_ptx_statement *statement, uint32_t *count);

/* Whether the opcode is one of `names`, which have a space between them. */
bool hk_is_opcode(const hk_ptx_statement *statement, const char *names);

static inline bool hk_is_register(const hk_ptx_operand *operand) {
    return operand->kind == HK_PTX_NAME && operand->variable &&
           operand->variable->space == HK_PTX_REG;
}

static inline uint32_t hk_register_bits(const hk_ptx_operand *operand) {
    return hk_is_register(operand) ? hk_ptx_type_bits(operand->variable->type) : 0;
}

#endif
