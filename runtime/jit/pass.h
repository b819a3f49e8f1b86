/* One run of NVRTC. */
#ifndef HK_JIT_PASS_H
#define HK_JIT_PASS_H

#include "jit/request.h"
#include "jit/standard.h"

typedef enum hk_goal {
    HK_GOAL_CODE,
    HK_GOAL_TYPES,       /* only what the probes tell */
    HK_GOAL_REPORT,      /* a log with what ptxas says of each kernel */
    HK_GOAL_DEBUG,       /* PTX with debugging information */
    HK_GOAL_DEBUG_REPLAY /* the same, from the request's copies of the files */
} hk_goal;

/* A kernel's symbol tells its parameters' types, unless it is extern "C" or they depend on template
 * arguments. A probe is a template that is named with the kernel's type as its argument, so that
 * its own symbol tells them. It is never defined, and leaves nothing in the code. */
#define HK_PROBE "__hk_probe"

typedef struct hk_recipe {
    hk_goal goal;
    const char *source;
    hk_own_names own;
    /* Kernels, by qualified name. A plain name need not exist; "name(int n)" picks an overload. */
    const hk_list *probed;
    bool probes_instances;
} hk_recipe;

/* What a compile leaves, and the disk cache keeps. */
typedef struct hk_output {
    hk_text cubin; /* empty if the code is the PTX */
    hk_text ptx;
    hk_text log;
    hk_text symbols; /* for each name and probe: its expression and its symbol, each with a NUL */
} hk_output;

hk_status hk_pass_run(const hk_request *request, const hk_recipe *recipe, hk_output *output);
void hk_output_free(hk_output *output);

/* The symbol of a name that was instantiated, or of a name's probe. NULL if there is none. */
const char *hk_output_symbol(const hk_output *output, const char *name);
const char *hk_output_probe(const hk_output *output, const char *name);

typedef struct hk_probe {
    const char *name; /* one from `probed` begins with "::" */
    size_t name_length;
    const char *symbol;
    size_t position;
} hk_probe;

/* Steps through the probes. Start from {0}. */
bool hk_output_next_probe(const hk_output *output, hk_probe *probe);

#endif
