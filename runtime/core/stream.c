#include "core/stream.h"

#include <stdlib.h>

#include "core/capture.h"
#include "core/context.h"
#include "core/wait.h"

void hk_streams_init(hk_device *device) {
    hk_streams *streams = &device->streams;
    pthread_mutex_init(&streams->lock, NULL);
    streams->legacy.device = streams->cleanup.device = device;
    streams->legacy.permanent = streams->cleanup.permanent = true;
    streams->live = &streams->legacy;
}

/* Needs the lock. */
static hk_status add_stream(hk_device *device, cu_stream *native, bool owned, hk_stream **added) {
    hk_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return hk_fail_host_memory();
    stream->device = device;
    stream->native = native;
    stream->owned = owned;
    hk_refcount_init(&stream->references);
    hk_refcount_init(&stream->holds);
    stream->next = device->streams.live;
    *added = device->streams.live = stream;
    return HK_OK;
}

static hk_status create_stream(hk_device *device, unsigned flags, hk_stream **stream) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    cu_stream *native = NULL;
    HK_REQUIRE(stream, HK_ERROR_VALUE, "creating a stream: `stream` is NULL");
    *stream = NULL;
    HK_REQUIRE(device, HK_ERROR_VALUE, "creating a stream: `device` is NULL");
    HK_TRY(hk_enter(device, &scope));
    HK_TRY(HK_CALL(device, stream_create, &native, flags));
    pthread_mutex_lock(&device->streams.lock);
    status = add_stream(device, native, true, stream);
    pthread_mutex_unlock(&device->streams.lock);
    if (status != HK_OK) (void)device->driver->stream_destroy(native);
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_stream_create(hk_device *device, hk_stream **stream) {
    return create_stream(device, CU_STREAM_NON_BLOCKING, stream);
}

hk_status hk_stream_create_blocking(hk_device *device, hk_stream **stream) {
    return create_stream(device, 0, stream);
}

hk_status hk_stream_default(hk_device *device, hk_stream **stream) {
    return hk_stream_wrap(device, 0, stream);
}

hk_status hk_stream_wrap(hk_device *device, uintptr_t native, hk_stream **stream) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(stream);
    *stream = NULL;
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_refuse_fork());
    /* The per-thread handle names a different stream on each thread. CUDA orders the legacy stream
     * with all of those, so it can stand in. */
    if (native <= CU_STREAM_PER_THREAD) {
        *stream = &device->streams.legacy;
        goto done;
    }
    pthread_mutex_lock(&device->streams.lock);
    hk_stream *known = device->streams.live;
    while (known && (uintptr_t)known->native != native) known = known->next;
    *stream = hk_stream_retain(known);
    if (!known) status = add_stream(device, (cu_stream *)native, false, stream);
    pthread_mutex_unlock(&device->streams.lock);
done:
    return status;
}

hk_stream *hk_stream_retain(hk_stream *stream) {
    if (stream && !stream->permanent) hk_refcount_retain(&stream->references);
    return stream;
}

static cu_result move_marker(hk_stream *stream) {
    const hk_driver *driver = stream->device->driver;
    cu_result result = CU_SUCCESS;
    if (!stream->marker) result = driver->event_create(&stream->marker, CU_EVENT_NO_TIMING);
    return result == CU_SUCCESS ? driver->event_record(stream->marker, stream->native) : result;
}

cu_result hk_stream_follow(hk_stream *stream, hk_stream *earlier) {
    if (!earlier || earlier == stream) return CU_SUCCESS;
    cu_result result = earlier->retired ? CU_SUCCESS : move_marker(earlier);
    if (result != CU_SUCCESS || !earlier->marker) return result;
    return stream->device->driver->stream_wait_event(stream->native, earlier->marker, 0);
}

static void retire(hk_stream *stream) {
    hk_device *device = stream->device;
    hk_stream **link = &device->streams.live;
    while (*link != stream) link = &(*link)->next;
    *link = stream->next;
    stream->retired = true;
    if (atomic_load(&stream->holds) > 1 && move_marker(stream) != CU_SUCCESS)
        (void)device->driver->stream_synchronize(stream->native);
    if (stream->owned) (void)device->driver->stream_destroy(stream->native);
}

void hk_stream_drop(hk_stream *stream) {
    if (!stream || stream->permanent || !hk_refcount_release(&stream->holds)) return;
    if (stream->marker) (void)stream->device->driver->event_destroy(stream->marker);
    free(stream);
}

void hk_stream_release(hk_stream *stream) {
    if (!stream || stream->permanent || hk_is_forked()) return;
    hk_device *device = stream->device;
    hk_scope scope = {0};
    hk_graph *unfinished = NULL;
    /* Under the lock, or hk_stream_wrap could find a stream that is on its way out. */
    pthread_mutex_lock(&device->streams.lock);
    if (hk_refcount_release(&stream->references)) {
        hk_enter_quietly(device, &scope);
        unfinished = hk_capture_take(stream);
        retire(stream);
        hk_stream_drop(stream);
    }
    pthread_mutex_unlock(&device->streams.lock);
    hk_graph_release(unfinished);
    hk_leave(&scope);
}

hk_device *hk_stream_device(const hk_stream *stream) { return stream ? stream->device : NULL; }
uintptr_t hk_stream_native(const hk_stream *stream) {
    return stream ? (uintptr_t)stream->native : 0;
}

hk_status hk_stream_synchronize(hk_stream *stream) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_refuse_capture(stream, "waiting for the stream"));
    HK_TRY(hk_enter(stream->device, &scope));
    HK_TRY(hk_wait_for_stream(stream));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_stream_query(hk_stream *stream, bool *done) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(done);
    *done = false;
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_refuse_capture(stream, "asking whether the stream is done"));
    HK_TRY(hk_enter(stream->device, &scope));
    HK_TRY(
        hk_check_query(stream->device, stream->device->driver->stream_query(stream->native), done));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_stream_wait_stream(hk_stream *stream, hk_stream *other) {
    hk_status status = HK_OK;
    hk_event *event = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(other);
    if (stream == other) goto done;
    HK_TRY(hk_refuse_capture(other, "another stream's wait"));
    HK_TRY(hk_event_create(other->device, false, &event));
    HK_TRY(hk_event_record(event, other));
    HK_TRY(hk_stream_wait_event(stream, event));
done:
    hk_event_release(event);
    return status;
}
