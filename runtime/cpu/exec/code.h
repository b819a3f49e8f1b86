/* Decoded code. An instruction of PTX becomes one or a few ops, each of which does one thing to a
 * whole warp. */
#ifndef HK_CPU_EXEC_CODE_H
#define HK_CPU_EXEC_CODE_H

#include "base/map.h"
#include "cpu/exec/lanes.h"
#include "cpu/executor.h"
#include "ptx/ptx.h"

enum {
    HK_WIDEST_ACCESS = 16,
    HK_MAX_CALL_DEPTH = 4096,
    HK_MAX_STATIC_SHARED = 48 << 10,
    HK_MAX_CONSTANT_BYTES = 64 << 10,
    HK_MAX_PARAMETER_BYTES = 32764,
    HK_RESERVED_SHARED = 1024 /* comes before a kernel's own, as on sm_80 */
};

/* A generic address outside global memory is an offset in a window where no host has memory. */
#define HK_WINDOW(space) ((UINT64_C(0xCD000000) + (uint64_t)(space)) << 32)
#define HK_FUNCTION_WINDOW HK_WINDOW(HK_PTX_PARAM + 1)

/* Where an op finds a register. The low two bits are the bank. The rest is the register's number
 * while a function is decoded, and its byte offset in the bank afterwards. */
typedef uint32_t hk_slot;
enum { HK_SLOT_WIDE = 1, HK_SLOT_CONSTANT = 2, HK_SLOT_BANK = 3, HK_BANKS = 4 };

/* The first narrow register of a frame holds each lane's call op. */
enum { HK_RETURN_SLOT = 0 };

typedef struct hk_op hk_op;
typedef struct hk_warp hk_warp;
typedef struct hk_function hk_function;

/* False after a fault. */
typedef bool hk_action(hk_warp *warp, const hk_op *op, uint32_t lanes);

/* Lanes that met in a shuffle, vote or the like, perhaps at different ops. */
typedef struct hk_meeting {
    uint32_t lanes;
    const hk_lanes *members, *a, *b, *c;
    hk_lanes value, predicate;
} hk_meeting;
typedef void hk_collective(hk_meeting *meeting, uint32_t mode);

typedef enum hk_op_kind {
    HK_OP_LANES,      /* d = loop(a, b, c) */
    HK_OP_ROUNDED,    /* the same under a directed rounding */
    HK_OP_ACTION,     /* touches memory, or the state of the machine */
    HK_OP_WHOLE_WARP, /* an action for which all 32 lanes gather first */
    HK_OP_POLL,       /* marks what a spin-wait is made of */
    HK_OP_COLLECTIVE, /* value, predicate = collective(members, a, b, c) */
    HK_OP_BARRIER,    /* result = barrier(number, threads, predicate) */
    HK_OP_JUMP,
    HK_OP_BRANCH, /* taken by the lanes whose predicate differs from `mode` */
    HK_OP_SWITCH, /* among `mode` targets */
    HK_OP_CALL,
    HK_OP_RETURN,
    HK_OP_EXIT
} hk_op_kind;

typedef enum hk_barrier_mode {
    HK_BARRIER_SYNC,
    HK_BARRIER_ARRIVE,
    HK_BARRIER_COUNT,
    HK_BARRIER_ALL,
    HK_BARRIER_ANY
} hk_barrier_mode;

/* Places in a frame's local memory. */
typedef struct hk_signature {
    hk_cpu_range *parameters;
    uint32_t parameter_count;
    hk_cpu_range result;
} hk_signature;

typedef struct hk_call {
    const hk_function *caller;
    const hk_function *callee; /* NULL if the op's input points to it */
    hk_signature arguments;
} hk_call;

struct hk_op {
    uint8_t kind;
    uint8_t outputs;
    uint8_t inputs;
    uint8_t space;
    uint32_t mode;
    union {
        hk_lane_loop *loop;
        hk_action *action;
        hk_collective *collective;
        uint32_t *targets;
        const hk_call *call;
    };
    hk_slot *slots; /* outputs, then inputs */
    union {
        uint64_t offset; /* added to an address */
        uint32_t target;
        int rounding; /* of <fenv.h> */
        const void *details;
    };
};

static inline uint32_t hk_op_targets(const hk_op *op, const uint32_t **targets) {
    *targets = op->kind == HK_OP_SWITCH ? op->targets : &op->target;
    if (op->kind == HK_OP_SWITCH) return op->mode;
    return op->kind == HK_OP_JUMP || op->kind == HK_OP_BRANCH;
}

static inline bool hk_op_falls_through(const hk_op *op) {
    return op->kind != HK_OP_JUMP && op->kind != HK_OP_SWITCH && op->kind != HK_OP_RETURN &&
           op->kind != HK_OP_EXIT;
}

typedef enum hk_role_kind {
    HK_ROLE_NONE,
    HK_ROLE_LOAD,
    HK_ROLE_STORE,
    HK_ROLE_ATOMIC,
    HK_ROLE_MBARRIER,
    HK_ROLE_COPY,       /* cp.async */
    HK_ROLE_TILES,      /* ldmatrix */
    HK_ROLE_FRAGMENT,   /* a wmma load or store */
    HK_ROLE_WHOLE_WARP, /* any other matrix instruction */
    HK_ROLE_FENCE,
    HK_ROLE_EXIT
} hk_role_kind;

typedef enum hk_strength { HK_PLAIN, HK_VOLATILE, HK_INDIVISIBLE } hk_strength;

/* What an op means for hazards. It is all zero in code that does not find them. */
typedef struct hk_role {
    uint8_t kind;
    uint8_t size; /* of an element in memory */
    uint8_t strength;
    bool releases : 1;
    bool swaps : 1;             /* a compare-and-swap, or the read before it */
    bool is_wrapped : 1;        /* a compare-and-swap whose caller makes that read */
    bool is_data : 1;           /* volatile, in a function that waits for no flag */
    bool overwrites : 1;        /* an exchange */
    bool moves : 1;             /* it computes nothing */
    bool is_number : 1;         /* a load of one float, so of no padding */
    bool is_argument : 1;       /* of a call */
    bool is_aligned : 1;        /* a barrier that all threads must reach in one place */
    bool has_own_line : 1;      /* the compiler has not merged it from several */
    bool has_joined_input : 1;  /* an access to which different ways give different operands */
    bool has_carried_input : 1; /* and other ops read those too, as a loop does its sum */
} hk_role;

/* The user's line behind an op. */
typedef struct hk_site {
    const char *file; /* NULL if the PTX does not say */
    uint32_t line;
    uint32_t ptx_line;
    const hk_source_line *source; /* from the innermost inlined function out to that line */
    hk_role role;
} hk_site;

struct hk_function {
    const char *symbol;
    bool is_kernel;
    bool address_taken;
    uint32_t entry, end;        /* ops */
    uint32_t register_bytes[2]; /* narrow, wide */
    uint32_t unset_bytes[2];    /* the leading registers can be read before they are written */
    uint32_t local_start;       /* before it lie the .param variables */
    uint32_t local_bytes;
    uint32_t frame_bytes; /* local_bytes, rounded up for the next frame */
    hk_signature signature;
};

struct hk_cpu_kernel {
    const hk_cpu_code *code;
    const hk_function *function;
    const char *name; /* readable */
    hk_cpu_kernel_info info;
    uint32_t required_threads[3];
    const uint32_t *shared_addresses;  /* by the number of the .shared variable */
    hk_cpu_variable *shared_variables; /* those that it uses; dynamic ones have no size */
    uint32_t shared_variable_count;
    uint32_t dynamic_shared_start;
};

struct hk_cpu_code {
    hk_variant variant;
    hk_op *ops;
    hk_site *sites;
    uint32_t op_count;
    char *constants;
    hk_function *functions;
    uint32_t function_count;
    hk_map kernels;
    hk_cpu_variable *variables;
    size_t variable_count;
    char *variable_memory;
    hk_cpu_range constant_memory;
    bool uses_reserved_shared;
    bool finds_hazards;
    hk_lane_loop *blend[2]; /* d = c ? a : b, narrow and wide */
    hk_arena arena;
};

/* Gives a function's registers their slots, sharing them between registers that are never live
 * together. Branch targets are already ops' numbers. */
hk_status hk_allocate_registers(hk_op *ops, hk_function *function, uint32_t register_count);

#endif
