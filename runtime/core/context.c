#include "core/context.h"

static bool forked; /* written only in a new child, while it has one thread */
static pthread_once_t fork_handler_once = PTHREAD_ONCE_INIT;

static void note_fork(void) { forked = true; }
static void install_fork_handler(void) { pthread_atfork(NULL, NULL, note_fork); }

bool hk_is_forked(void) { return forked; }

hk_status hk_refuse_fork(void) {
    if (!forked) return HK_OK;
    return hk_fail(HK_ERROR_DEVICE,
                   "this process was forked after hotkiln was first used, and a device does not "
                   "survive a fork: start processes with `spawn` (in Python, "
                   "multiprocessing.get_context(\"spawn\")), or fork before the first use");
}

hk_status hk_watch_for_fork(void) {
    pthread_once(&fork_handler_once, install_fork_handler);
    return hk_refuse_fork();
}

/* Threads that race here get the same context, and it is never released. */
static cu_result primary_context(hk_device *device, cu_context **context) {
    *context = atomic_load_explicit(&device->context, memory_order_acquire);
    if (*context) return CU_SUCCESS;
    cu_result result = device->driver->context_retain(context, device->handle);
    if (result == CU_SUCCESS) atomic_store(&device->context, *context);
    return result;
}

static cu_result switch_context(hk_device *device, hk_scope *scope) {
    const hk_driver *driver = device->driver;
    cu_context *context = NULL;
    cu_result result = primary_context(device, &context);
    if (result == CU_SUCCESS) result = driver->context_get(&scope->previous);
    if (result != CU_SUCCESS || scope->previous == context) return result;
    /* A thread with no context keeps device 0's, which saves two switches in each later call.
     * CUDA's runtime would give it that very context, so other libraries see no difference. */
    if (scope->previous || device->properties.ordinal != 0) scope->driver = driver;
    return driver->context_set(context);
}

hk_status hk_enter(hk_device *device, hk_scope *scope) {
    if (forked) return hk_refuse_fork();
    if (atomic_load_explicit(&device->failures.lost, memory_order_acquire))
        return hk_repeat_loss(&device->failures);
    return hk_check(device, switch_context(device, scope), "opening the context");
}

void hk_enter_quietly(hk_device *device, hk_scope *scope) { (void)switch_context(device, scope); }

void hk_leave(hk_scope *scope) {
    if (scope->driver) (void)scope->driver->context_set(scope->previous);
    scope->driver = NULL;
}

hk_status hk_device_make_current(hk_device *device) {
    hk_status status = HK_OK;
    hk_scope never_left = {0};
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_enter(device, &never_left));
done:
    return status;
}

hk_status hk_device_native_context(hk_device *device, uintptr_t *context) {
    hk_status status = HK_OK;
    cu_context *primary = NULL;
    HK_REQUIRE_ARG(context);
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_refuse_fork());
    HK_TRY(hk_check(device, primary_context(device, &primary), "opening the context"));
done:
    if (context) *context = (uintptr_t)primary;
    return status;
}
