/* Making a device's context current for the length of a call. */
#ifndef HK_CORE_CONTEXT_H
#define HK_CORE_CONTEXT_H

#include "core/device.h"

/* Start from {0}. Leaving a scope that was never entered does nothing. */
typedef struct hk_scope {
    const hk_driver *driver; /* NULL if there is nothing to restore */
    cu_context *previous;
} hk_scope;

/* Fails if this is a forked child, or if the device has a failure to report. */
hk_status hk_enter(hk_device *device, hk_scope *scope);

/* For releases, which go ahead after a failure and leave the thread's last error alone. */
void hk_enter_quietly(hk_device *device, hk_scope *scope);

void hk_leave(hk_scope *scope);

/* Call before a driver is first used. Fails in a child that was forked after that. */
hk_status hk_watch_for_fork(void);

/* In such a child any lock may be held for good, so ask before taking one. */
bool hk_is_forked(void);
hk_status hk_refuse_fork(void);

#endif
