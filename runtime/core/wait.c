#include "core/wait.h"

#include <time.h>

#include "base/callbacks.h"
#include "base/threads.h"
#include "core/context.h"

/* The driver's own waits spin, and cannot be interrupted. These spin too at first, so they add no
 * latency; once a nap is under 1% of the time waited, they nap. */
static const double SPIN_SECONDS = 0.1;
static const double SECONDS_BETWEEN_POLLS = 0.025;
static const double SECONDS_BETWEEN_QUERIES = 5e-7; /* leaves the driver's lock to other threads */
static const struct timespec NAP = {.tv_nsec = 500000};

typedef cu_result (*query_function)(hk_device *device, void *subject);

static hk_status poll_until_over(hk_device *device, query_function query, void *subject) {
    /* A driver that can explain an interrupt polls for one in its own waits. */
    if (device->driver->explain_failure) return HK_OK;
    double start = hk_seconds();
    double last_poll = start;
    while (query(device, subject) == CU_ERROR_NOT_READY) {
        double now = hk_seconds();
        if (now - last_poll > SECONDS_BETWEEN_POLLS) {
            hk_status status = hk_poll_interrupt();
            if (status != HK_OK) return status;
            last_poll = now;
        }
        if (now - start > SPIN_SECONDS) nanosleep(&NAP, NULL);
        while (hk_seconds() < now + SECONDS_BETWEEN_QUERIES) continue;
    }
    return HK_OK;
}

static cu_result query_stream(hk_device *device, void *stream) {
    return device->driver->stream_query(stream);
}

static cu_result query_event(hk_device *device, void *event) {
    return device->driver->event_query(event);
}

/* A wrapped stream is left out: nothing here may depend on when its owner destroys it. */
static cu_result query_own_streams(hk_device *device, void *unused) {
    (void)unused;
    cu_result result = CU_SUCCESS;
    pthread_mutex_lock(&device->streams.lock);
    for (hk_stream *each = device->streams.live; each && result == CU_SUCCESS; each = each->next)
        if (each->owned || each->permanent) result = device->driver->stream_query(each->native);
    pthread_mutex_unlock(&device->streams.lock);
    return result;
}

/* `result` is that of the driver's own wait, which also flushes printf and reports faults. */
static hk_status conclude(hk_device *device, cu_result result) {
    hk_status status = hk_check(device, result, "waiting");
    hk_dispose_of_all_finished(device);
    return status;
}

hk_status hk_wait_for_stream(hk_stream *stream) {
    hk_device *device = stream->device;
    hk_status status = poll_until_over(device, query_stream, stream->native);
    if (status != HK_OK) return status;
    return conclude(device, device->driver->stream_synchronize(stream->native));
}

hk_status hk_wait_for_event(hk_device *device, cu_event *event) {
    hk_status status = poll_until_over(device, query_event, event);
    if (status != HK_OK) return status;
    return conclude(device, device->driver->event_synchronize(event));
}

hk_status hk_wait_for_device(hk_device *device) {
    hk_status status = poll_until_over(device, query_own_streams, NULL);
    if (status != HK_OK) return status;
    return conclude(device, device->driver->context_synchronize());
}

hk_status hk_check_query(hk_device *device, cu_result result, bool *done) {
    *done = result == CU_SUCCESS;
    if (result == CU_ERROR_NOT_READY) return HK_OK;
    return conclude(device, result);
}

hk_status hk_device_synchronize(hk_device *device) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_enter(device, &scope));
    HK_TRY(hk_wait_for_device(device));
done:
    hk_leave(&scope);
    return status;
}
