/* What is behind an hk_graph. Its steps and uses do not change once its capture has ended. */
#ifndef HK_CORE_GRAPH_H
#define HK_CORE_GRAPH_H

#include "core/capture.h"

enum { HK_MOST_GRAPH_STEPS = 1 << 20 };

/* A launch if that has a kernel, which it holds a reference to. Else a transfer. */
typedef struct hk_step {
    hk_launch launch;
    hk_transfer transfer;
} hk_step;

typedef struct hk_use {
    hk_buffer *buffer; /* a reference */
    hk_access access;
    struct hk_use *next;
} hk_use;

struct hk_graph {
    hk_refcount references;
    hk_device *device;
    hk_arena arena; /* for the uses, and what the launches point to */
    hk_step *steps;
    size_t step_count;
    size_t step_capacity;
    hk_use *uses;
    hk_map uses_by_buffer;
    const char *spoiler; /* see hk_capture_spoil */

    cu_executable *native; /* NULL if the steps are queued one by one */
    pthread_mutex_t lock;  /* CUDA's graphs are for one thread at a time */
};

hk_status hk_graph_create(hk_device *device, hk_graph **graph);

/* Sets `native`, if the driver can run the steps by itself. Needs the device's context. */
hk_status hk_graph_instantiate(hk_graph *graph);

#endif
