#include <stdlib.h>

#include "core/capture.h"
#include "core/context.h"
#include "core/wait.h"

struct hk_event {
    hk_refcount references;
    hk_device *device;
    cu_event *native;
    bool timing;
    atomic_bool recorded;
};

hk_status hk_event_create(hk_device *device, bool timing, hk_event **event) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    hk_event *created = NULL;
    HK_REQUIRE_ARG(event);
    *event = NULL;
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_enter(device, &scope));
    created = calloc(1, sizeof *created);
    HK_REQUIRE_MEMORY(created);
    HK_TRY(HK_CALL(device, event_create, &created->native, timing ? 0 : CU_EVENT_NO_TIMING));
    hk_refcount_init(&created->references);
    created->device = device;
    created->timing = timing;
    *event = created;
done:
    if (status != HK_OK) free(created);
    hk_leave(&scope);
    return status;
}

hk_event *hk_event_retain(hk_event *event) {
    if (event) hk_refcount_retain(&event->references);
    return event;
}

void hk_event_release(hk_event *event) {
    if (!event || hk_is_forked() || !hk_refcount_release(&event->references)) return;
    hk_scope scope = {0};
    hk_enter_quietly(event->device, &scope);
    (void)event->device->driver->event_destroy(event->native);
    hk_leave(&scope);
    free(event);
}

uintptr_t hk_event_native(const hk_event *event) { return event ? (uintptr_t)event->native : 0; }

hk_status hk_event_record(hk_event *event, hk_stream *stream) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(event);
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_require_device(stream, event->device, "event"));
    HK_TRY(hk_refuse_capture(stream, "recording an event"));
    HK_TRY(hk_enter(event->device, &scope));
    HK_TRY(HK_CALL(event->device, event_record, event->native, stream->native));
    atomic_store_explicit(&event->recorded, true, memory_order_relaxed);
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_stream_wait_event(hk_stream *stream, hk_event *event) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(event);
    HK_REQUIRE(stream->device->driver == event->device->driver, HK_ERROR_VALUE,
               "a stream on %s cannot wait for work on %s: synchronize that work instead",
               stream->device->id, event->device->id);
    HK_TRY(hk_refuse_capture(stream, "waiting for another stream"));
    HK_TRY(hk_enter(stream->device, &scope));
    HK_TRY(HK_CALL(stream->device, stream_wait_event, stream->native, event->native, 0));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_event_synchronize(hk_event *event) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(event);
    HK_TRY(hk_enter(event->device, &scope));
    HK_TRY(hk_wait_for_event(event->device, event->native));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_event_query(hk_event *event, bool *done) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(done);
    *done = false;
    HK_REQUIRE_ARG(event);
    HK_TRY(hk_enter(event->device, &scope));
    HK_TRY(hk_check_query(event->device, event->device->driver->event_query(event->native), done));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_event_elapsed_ms(hk_event *start, hk_event *end, double *milliseconds) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    float elapsed = 0;
    HK_REQUIRE_ARG(milliseconds);
    *milliseconds = 0;
    HK_REQUIRE_ARG(start);
    HK_REQUIRE_ARG(end);
    HK_REQUIRE(start->device == end->device, HK_ERROR_VALUE,
               "the events are on %s and %s: time within one device", start->device->id,
               end->device->id);
    HK_REQUIRE(start->timing && end->timing, HK_ERROR_VALUE,
               "both events must be created with timing on");
    HK_REQUIRE(start->recorded && end->recorded, HK_ERROR_VALUE,
               "both events must be recorded before the time between them is read");
    HK_TRY(hk_enter(start->device, &scope));
    HK_TRY(hk_wait_for_event(start->device, start->native));
    HK_TRY(hk_wait_for_event(end->device, end->native));
    HK_TRY(HK_CALL(start->device, event_elapsed, &elapsed, start->native, end->native));
    *milliseconds = elapsed;
done:
    hk_leave(&scope);
    return status;
}
