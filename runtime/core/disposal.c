#include "core/disposal.h"

#include "core/device.h"

/* `destroy` can reach the application's code, which may call the library and fail. */
static void destroy(hk_device *device, hk_disposal *disposal) {
    hk_error *callers_error = hk_error_take();
    if (disposal->event) (void)device->driver->event_destroy(disposal->event);
    disposal->destroy(disposal);
    hk_error_restore(callers_error);
}

static cu_result enqueue(hk_device *device, const hk_stream *last, hk_disposal *disposal) {
    hk_disposals *disposals = &device->disposals;
    cu_result result = device->driver->event_create(&disposal->event, CU_EVENT_NO_TIMING);
    if (result == CU_SUCCESS) result = device->driver->event_record(disposal->event, last->native);
    if (result != CU_SUCCESS) return result;
    pthread_mutex_lock(&disposals->lock);
    *(disposals->newest ? &disposals->newest->next : &disposals->oldest) = disposal;
    disposals->newest = disposal;
    atomic_fetch_add(&disposals->count, 1);
    pthread_mutex_unlock(&disposals->lock);
    return CU_SUCCESS;
}

void hk_dispose_after(hk_device *device, hk_usage *usage, hk_disposal *disposal) {
    const hk_driver *driver = device->driver;
    hk_stream *last = NULL;
    cu_result result = hk_usage_join(device, usage, &last);
    hk_usage_free(usage);
    bool busy = last && !hk_work_is_over(device, driver->stream_query(last->native));
    if (busy) result = enqueue(device, last, disposal);
    hk_stream_release(last);
    if (result != CU_SUCCESS) (void)driver->context_synchronize();
    if (!busy || result != CU_SUCCESS) destroy(device, disposal);
    hk_dispose_of_oldest_finished(device);
}

static void put_back(hk_disposals *disposals, hk_disposal *oldest, hk_disposal *newest) {
    pthread_mutex_lock(&disposals->lock);
    newest->next = disposals->oldest;
    if (!disposals->oldest) disposals->newest = newest;
    disposals->oldest = oldest;
    pthread_mutex_unlock(&disposals->lock);
}

/* Takes the whole list, as a query can reach the application's callbacks and so needs no lock. */
static void dispose_of_finished(hk_device *device, bool look_at_all) {
    hk_disposals *disposals = &device->disposals;
    if (!atomic_load_explicit(&disposals->count, memory_order_relaxed)) return;
    pthread_mutex_lock(&disposals->lock);
    hk_disposal *oldest = disposals->oldest;
    hk_disposal *newest = disposals->newest;
    disposals->oldest = disposals->newest = NULL;
    pthread_mutex_unlock(&disposals->lock);

    hk_disposal *last_kept = NULL;
    hk_disposal **link = &oldest;
    while (*link && (look_at_all || !last_kept)) {
        hk_disposal *each = *link;
        if (hk_work_is_over(device, device->driver->event_query(each->event))) {
            *link = each->next;
            atomic_fetch_sub(&disposals->count, 1);
            destroy(device, each);
        } else {
            last_kept = each;
            link = &each->next;
        }
    }
    if (last_kept) put_back(disposals, oldest, *link ? newest : last_kept);
}

void hk_dispose_of_oldest_finished(hk_device *device) { dispose_of_finished(device, false); }
void hk_dispose_of_all_finished(hk_device *device) { dispose_of_finished(device, true); }
