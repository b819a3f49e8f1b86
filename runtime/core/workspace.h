/* The memory that a checked launch reports through, and the thread that answers its kernel's
 * questions. Everything here needs the device's context. */
#ifndef HK_CORE_WORKSPACE_H
#define HK_CORE_WORKSPACE_H

#include "check/layout.cuh"
#include "core/disposal.h"

/* As many bytes on the device as on the host, where they are pinned. */
typedef struct hk_workspace {
    hk_disposal disposal;
    hk_device *device;
    struct hk_workspace *next;
    char *on_host;
    cu_address on_device;
    size_t size;
} hk_workspace;

typedef struct hk_workspaces {
    pthread_mutex_t lock;
    hk_workspace *idle;
    check_bounds heap; /* spans all that malloc has given to checked kernels */
} hk_workspaces;

hk_status hk_workspace_take(hk_device *device, size_t size, hk_workspace **workspace);

/* `busy` is a stream that may still have work on it, or NULL. */
void hk_workspace_return(hk_workspace *workspace, hk_stream *busy);

/* Whether the driver knows the address, outside the pool, all of whose live blocks are in the
 * census. The bounds stay unknown if it cannot tell them. */
bool hk_find_allocation(const hk_device *device, check_word address, check_bounds *allocation);

/* Calls `work` on this thread, while another serves the mailbox. */
hk_status hk_answer_during(hk_device *device, check_mailbox *mailbox,
                           hk_status (*work)(void *context), void *context);

#endif
