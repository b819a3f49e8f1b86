/* Where a buffer's memory comes from. Everything here needs the device's context. */
#ifndef HK_CORE_POOL_H
#define HK_CORE_POOL_H

#include <hotkiln/memory.h>

#include "core/stream.h"

/* A pool of our own, so that keeping its memory changes no other library's settings. */
typedef struct hk_pool {
    pthread_mutex_t lock;
    _Atomic(cu_pool *) native; /* made on first use; never if the device has no pools */
    atomic_bool is_refused;    /* by a driver that reports pools and will not make one */
    _Atomic(uint64_t) used;
    _Atomic(uint64_t) peak;
    _Atomic(uint64_t) limit;
} hk_pool;

/* Whether such memory is allocated and freed in stream order. */
bool hk_is_pooled(const hk_device *device, hk_memory_kind kind);

/* When memory is short, reclaims what it can and tries again. */
hk_status hk_allocate(hk_stream *stream, hk_memory_kind kind, uint64_t size, cu_address *address);

/* Puts device memory that is used again on the books, unless that would pass the limit. */
hk_status hk_pool_recount(hk_device *device, uint64_t size);

/* Takes a released buffer off the books, though its memory may be freed only later. */
void hk_pool_discount(hk_device *device, hk_memory_kind kind, uint64_t size);

/* For memory that is not pooled, once its work is done. */
void hk_free_now(hk_device *device, hk_memory_kind kind, cu_address address);

/* Waits for the device, and gives all unused memory back to the driver. */
hk_status hk_reclaim(hk_device *device);

#endif
