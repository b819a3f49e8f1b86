#include "cpu/device/failures.h"

typedef struct failure {
    hk_status status;
    hk_error *error;
} failure;

static _Thread_local failure own;
static failure shared;

/* The first fault is the likely cause of later ones, but an interrupt must get through. */
static void put(failure *slot, failure latest) {
    bool replaces = slot->status == HK_OK || latest.status == HK_ERROR_INTERRUPTED;
    hk_error_free(replaces ? slot->error : latest.error);
    if (replaces) *slot = latest;
}

static failure take(failure *slot) {
    failure taken = *slot;
    *slot = (failure){HK_OK, NULL};
    return taken;
}

void hk_cpu_keep_failure(hk_status status) { put(&own, (failure){status, hk_error_take()}); }

void hk_cpu_share_failure(void) {
    if (own.status != HK_OK && own.status != HK_ERROR_INTERRUPTED) put(&shared, take(&own));
}

bool hk_cpu_has_failure(void) { return own.status != HK_OK || shared.status != HK_OK; }

hk_status hk_cpu_explain_failure(void) {
    hk_cpu_lock();
    failure taken = take(own.status != HK_OK ? &own : &shared);
    hk_cpu_unlock();
    if (taken.status == HK_OK)
        return hk_fail(HK_ERROR_DEVICE, "queued work failed, and another thread was told why");
    hk_error_restore(taken.error);
    return taken.status;
}
