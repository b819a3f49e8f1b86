/* What each function asks of its launch, and what a kernel does with all that it calls. */
#ifndef HK_CHECK_NEEDS_H
#define HK_CHECK_NEEDS_H

#include "base/list.h"
#include "base/map.h"

/* Eight bytes of a kernel's parameters, which may hold a pointer. */
typedef struct hk_word {
    uint32_t parameter;
    uint32_t offset;
    uint32_t slot; /* of its bounds in HK_LAUNCH_SYMBOL */
} hk_word;

typedef struct hk_needs {
    struct hk_needs *next;
    bool is_kernel;
    hk_word *words;
    size_t word_count;
    size_t word_capacity;
    bool looks_up;     /* it may search the regions, or ask the host */
    bool may_recurse;  /* so that its stack has no known size */
    hk_list unchecked; /* what it does that cannot be checked */
    hk_list callees;   /* by symbol; "" for a call through a pointer */

    const struct hk_needs *seen_from; /* the kernel whose calls are being followed */
    bool is_calling;
} hk_needs;

/* Start from {0}. */
typedef struct hk_call_graph {
    hk_map by_symbol;
    hk_needs *first;
    hk_needs unknown; /* stands for all code that has no checks, and that may call any function */
} hk_call_graph;

/* Functions of one name in several units share a record: the linker may keep any. */
hk_status hk_call_graph_add(hk_call_graph *graph, const char *symbol, hk_needs **needs);

/* Adds to each kernel, and to `unknown`, the needs of what it can call. */
hk_status hk_call_graph_close(hk_call_graph *graph);

/* `unknown` for a kernel that has no checks. */
const hk_needs *hk_call_graph_find(const hk_call_graph *graph, const char *symbol);

void hk_call_graph_free(hk_call_graph *graph);

#endif
