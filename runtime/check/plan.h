/* Checked mode's view of a module: its PTX with checks added, and what is needed to launch that and
 * to make sense of its reports. docs/checked-mode.md has the method. */
#ifndef HK_CHECK_PLAN_H
#define HK_CHECK_PLAN_H

#include <hotkiln/program.h>

#include "check/layout.cuh"
#include "check/needs.h"
#include "ptx/ptx.h"

#define HK_LAUNCH_SYMBOL "__hk_launch"

/* A checked kernel must still run in the largest block, so what it calls can have no more. */
enum { HK_CHECKED_REGISTERS = 64 };

/* Memory that is one variable of the PTX, or one variable of the source in a stack frame. */
typedef struct hk_object {
    const hk_ptx_variable *variable;
    uint64_t offset;
    uint64_t size; /* 0 for dynamic shared memory */
} hk_object;

/* A place in the code that can report a fault. */
typedef struct hk_site {
    const struct hk_unit *unit;
    const hk_ptx_location *location;
    uint32_t ptx_line;
    hk_fault_kind kind; /* HK_FAULT_OTHER if the address decides */
    hk_fault_access access;
    hk_ptx_space space;
    uint32_t alignment;
    hk_object object;  /* if the pointer is sure to come from one; else its variable is NULL */
    int32_t parameter; /* likewise, or -1 */
} hk_site;

/* One program of the module. */
typedef struct hk_unit {
    hk_program *program;
    hk_ptx_module *ptx; /* NULL if it could not be checked */
    hk_text text;       /* what to load in its place */

    /* Its global and constant variables. The array `address_table` gives their addresses. */
    const hk_ptx_variable **variables;
    check_word *addresses;
    size_t variable_count;
    char address_table[32];
} hk_unit;

typedef struct hk_plan {
    hk_unit *units;
    size_t unit_count;
    hk_site *sites;
    size_t site_count;
    size_t site_capacity;
    hk_object *published; /* by slot; the heap's has no variable */
    size_t published_count;
    size_t published_capacity;
    hk_call_graph calls;
    unsigned open; /* CHECK_OPEN_* */
    bool has_constants;
    bool has_checks; /* some unit has, so the module has HK_LAUNCH_SYMBOL */
} hk_plan;

/* Borrows the programs. One that is a cubin, or whose PTX is not understood, is left as it is. So
 * are all, if one launches kernels. */
hk_status hk_plan_make(hk_program *const *programs, size_t count, const hk_target *target,
                       hk_plan **plan);
void hk_plan_free(hk_plan *plan);

/* Whether the line, or one that it was inlined into, is in the unit's source or own headers. */
bool hk_is_users_line(const hk_unit *unit, const hk_ptx_location *location);

#endif
