/* Destroying things only once the device has finished with them, without waiting for that. */
#ifndef HK_CORE_DISPOSAL_H
#define HK_CORE_DISPOSAL_H

#include "core/usage.h"

/* The first member of what it destroys. */
typedef struct hk_disposal {
    void (*destroy)(struct hk_disposal *self); /* runs with the device's context and no lock */
    cu_event *event;
    struct hk_disposal *next;
} hk_disposal;

typedef struct hk_disposals {
    pthread_mutex_t lock;
    atomic_size_t count;
    hk_disposal *oldest;
    hk_disposal *newest;
} hk_disposals;

/* These need the device's context, and leave the thread's last error alone. */

/* Frees `usage`. Destroys at once if its work is done, else in a later call. */
void hk_dispose_after(hk_device *device, hk_usage *usage, hk_disposal *disposal);

/* Cheap: stops at the first whose work goes on. */
void hk_dispose_of_oldest_finished(hk_device *device);
void hk_dispose_of_all_finished(hk_device *device);

#endif
