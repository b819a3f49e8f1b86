/* What is behind an hk_program. */
#ifndef HK_JIT_PROGRAM_H
#define HK_JIT_PROGRAM_H

#include "base/alloc.h"
#include "jit/pass.h"
#include "jit/signature.h"

/* A kernel, or a global, which has no parameters. */
typedef struct hk_symbol {
    hk_signature signature;
    const char *canonical_name; /* from the symbol; `signature.name` may be the user's spelling */
    const char *listed_name;    /* a kernel's, with the parameters if it is overloaded */
    bool lacks_types;           /* a probe could tell more */
} hk_symbol;

/* The parameter details of every kernel. */
typedef struct hk_description {
    hk_arena arena;
    const hk_parameter_details **kernels;
} hk_description;

/* It does not change once it is handed out, but for `description`. */
struct hk_program {
    hk_refcount references;
    hk_request request; /* for a loaded image, empty but for `is_checked` */
    hk_output output;
    hk_arena arena;
    hk_symbol *kernels;
    size_t kernel_count;
    hk_symbol *globals;
    size_t global_count;
    _Atomic(hk_description *) description;
};

/* Fills in the kernels and globals from the output. It may be called again. */
hk_status hk_program_list_symbols(hk_program *program);

void hk_description_free(hk_description *description);

/* Compiles, and goes on without whichever of its own guesses the source does not bear. */
hk_status hk_compile(const hk_request *request, hk_goal goal, const hk_list *probed,
                     hk_output *output);

#endif
