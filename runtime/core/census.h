/* Every buffer that a device has allocated, so that checked mode can tell what an address is in.
 * While the device has a checked module, freed buffers are held back for a time: nothing else gets
 * their addresses, so a late use is known for one. */
#ifndef HK_CORE_CENSUS_H
#define HK_CORE_CENSUS_H

#include <hotkiln/memory.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"
#include "check/layout.cuh"

typedef struct hk_buffer_list {
    hk_buffer *oldest;
    hk_buffer *newest;
    size_t count;
    uint64_t bytes;
} hk_buffer_list;

typedef struct hk_census {
    pthread_mutex_t lock;
    hk_buffer_list live;
    hk_buffer_list freed;
    atomic_size_t watchers; /* checked modules */
} hk_census;

/* A malloc'ed array. Start from {0}. */
typedef struct hk_regions {
    check_region *items;
    size_t count;
    size_t capacity;
} hk_regions;

void hk_census_add(hk_buffer *buffer);

/* These three need the device's context. */

/* Takes over a buffer that has no references left, and frees it now or later. */
void hk_census_retire(hk_buffer *buffer);
void hk_census_free_held(hk_device *device);
void hk_census_unwatch(hk_device *device);

void hk_census_watch(hk_device *device);

hk_status hk_regions_add(hk_regions *regions, check_region region);
hk_status hk_regions_add_buffers(hk_regions *regions, hk_device *device);

/* Sorts them, and joins those that overlap. */
void hk_regions_tidy(hk_regions *regions);

#endif
