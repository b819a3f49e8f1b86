/* Large copies between pageable host memory and a device, through a ring of pinned slots.
 *
 * The driver stages such a copy on one thread, whose memcpy is several times slower than the bus.
 * Here several threads fill or drain the slots while the caller's thread keeps the bus busy. */
#ifndef HK_CORE_STAGING_H
#define HK_CORE_STAGING_H

#include "core/stream.h"

enum { HK_STAGING_SLOTS = 16 };

typedef struct hk_staging {
    pthread_mutex_t lock; /* one copy at a time: it fills the bus */
    _Atomic(uint64_t) bytes_seen;
    char *ring;
    cu_event *events[HK_STAGING_SLOTS];
} hk_staging;

typedef struct hk_host_copy {
    hk_stream *stream;
    cu_address device;
    char *host;
    uint64_t size;
    bool to_device;
} hk_host_copy;

/* Whether the driver knows nothing of that host memory. */
bool hk_is_pageable(const hk_device *device, const void *host);

/* Counts the copy: pinning the ring is slow, so it waits until there has been enough traffic. */
bool hk_staging_pays(hk_staging *staging, uint64_t size);

/* Needs the device's context and an idle stream, and returns when the copy is complete. */
hk_status hk_staged_copy(const hk_host_copy *copy);

/* One call of the driver, for `size` bytes at `offset` on the device and at `host`. */
cu_result hk_enqueue_host_copy(const hk_host_copy *copy, uint64_t offset, char *host,
                               uint64_t size);

#endif
