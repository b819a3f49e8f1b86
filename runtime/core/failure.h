/* Turning the driver's results into errors, and remembering those that outlast a call. */
#ifndef HK_CORE_FAILURE_H
#define HK_CORE_FAILURE_H

#include <hotkiln/device.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "driver/driver.h"

enum { HK_RECENT_LAUNCHES = 8 };

typedef struct hk_failures {
    atomic_bool lost; /* the context is, for good */

    /* A ring of kernel names, since a GPU does not say which kernel faulted. */
    _Atomic(const char *) recent[HK_RECENT_LAUNCHES];
    atomic_uint newest;

    pthread_mutex_t lock;
    char *cause; /* of the loss; every later call repeats it */
    const char *faulting_kernel;
    hk_status status;
    hk_map names; /* symbol -> source name, of every kernel that was looked up */
} hk_failures;

/* Sets the thread's error. `action` completes "... failed". */
hk_status hk_driver_failure(hk_device *device, cu_result result, const char *action);

static inline hk_status hk_check(hk_device *device, cu_result result, const char *action) {
    if (result == CU_SUCCESS) return HK_OK;
    hk_status status = hk_driver_failure(device, result, action);
    return status != HK_OK ? status : HK_ERROR_DEVICE;
}

/* Calls an entry of the device's table, and gives an hk_status. */
#define HK_CALL(device, entry, ...) hk_check(device, (device)->driver->entry(__VA_ARGS__), #entry)

/* Whether a query's result means that the work is over, well or badly. For releases: it reports
 * nothing, and the driver repeats a failure until a call that can report it does. */
bool hk_work_is_over(const hk_device *device, cu_result result);

hk_status hk_repeat_loss(const hk_failures *failures);

/* Gives a copy of `name` that outlives the module, for hk_note_launch. */
hk_status hk_remember_kernel(hk_device *device, const char *symbol, const char *name,
                             const char **lasting_name);

/* Racing threads can lose each other's entry, which only makes a message less complete. */
static inline void hk_note_launch(hk_failures *failures, const char *lasting_name) {
    unsigned slot = atomic_load_explicit(&failures->newest, memory_order_relaxed);
    if (atomic_load_explicit(&failures->recent[slot], memory_order_relaxed) == lasting_name) return;
    slot = (slot + 1) % HK_RECENT_LAUNCHES;
    atomic_store_explicit(&failures->recent[slot], lasting_name, memory_order_release);
    atomic_store_explicit(&failures->newest, slot, memory_order_relaxed);
}

#endif
