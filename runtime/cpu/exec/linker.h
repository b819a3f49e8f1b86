/* What exists only while PTX texts are linked and decoded into one hk_cpu_code. */
#ifndef HK_CPU_EXEC_LINKER_H
#define HK_CPU_EXEC_LINKER_H

#include "cpu/exec/code.h"

typedef struct hk_symbol {
    struct hk_symbol *next; /* among the linker's definitions */
    const char *name;
    struct hk_unit *unit;
    hk_ptx_linkage linkage;
    bool overridden; /* a weak definition that lost */
    const hk_ptx_function *source;
    const hk_ptx_variable *variable;
    hk_function *function;
    hk_ptx_space space; /* a function's .param variables are local */
    /* The host's address for global and constant memory, a number for shared memory, or else an
     * offset in the frame or in the kernel's parameters. */
    uint64_t address;
} hk_symbol;

/* One text. */
typedef struct hk_unit {
    hk_ptx_module *module;
    bool is_library;
    hk_symbol *variables; /* by their numbers */
    hk_map internal;      /* name -> symbol */
    hk_map files;         /* number -> the code's copy of the name */
} hk_unit;

typedef struct hk_linker {
    hk_cpu_code *code;
    hk_unit *units;
    size_t unit_count;
    hk_map exported; /* name -> symbol */
    hk_symbol *definitions;
    hk_symbol **next_definition;
    uint32_t shared_count;
    uint32_t local_alignment;
    uint64_t constant_memory; /* bytes of .const variables */

    hk_map opcodes;      /* name and type -> row */
    hk_map source_lines; /* hk_source_line -> the code's copy */
    size_t op_capacity, site_capacity;
    hk_map constant_slots;
    char *constants;
    size_t constant_bytes, constant_capacity;
    hk_arena arena;
} hk_linker;

/* The functions that a GPU's driver would supply. */
extern const char hk_library_ptx[];

/* NULL if nothing defines the name. */
hk_symbol *hk_linker_find(const hk_linker *linker, const hk_unit *unit, const char *name);

/* A function's address, or a global or constant variable's. */
uint64_t hk_linker_address(hk_linker *linker, const hk_symbol *symbol);

hk_status hk_place_variables(hk_linker *linker);
hk_status hk_lay_out_frame(hk_linker *linker, const hk_symbol *function);
hk_status hk_decode_function(hk_linker *linker, const hk_symbol *function);
hk_status hk_add_kernel(hk_linker *linker, const hk_symbol *function);

/* The action that gives the address of the .shared variable whose number is the op's `offset`. */
hk_action hk_query_shared_address;

#endif
