/* The entries for streams and events. */
#include <stdlib.h>

#include "base/map.h"
#include "cpu/device/queue.h"

enum { EVENT_BLOCKING_SYNC = 1 };

struct cu_event {
    cu_context *context;
    bool timing;
    hk_cpu_work *mark; /* NULL until it is recorded */
};

/* By address. Users can hand in any number as a stream, such as a GPU's. */
static hk_map live_streams;
static uint64_t last_stream_id;
static _Thread_local uint64_t per_thread_id;

static cu_result find_stream(const cu_stream *handle, cu_stream *stream) {
    uintptr_t number = (uintptr_t)handle;
    if (number > CU_STREAM_PER_THREAD) {
        if (!hk_map_get(&live_streams, &number, sizeof number)) return CU_ERROR_INVALID_HANDLE;
        *stream = *handle;
        return CU_SUCCESS;
    }
    *stream = (cu_stream){.context = hk_cpu_current(), .kind = HK_CPU_STREAM_LEGACY};
    if (number == CU_STREAM_PER_THREAD) {
        if (!per_thread_id) per_thread_id = ++last_stream_id;
        stream->kind = HK_CPU_STREAM_BLOCKING;
        stream->id = per_thread_id;
    }
    return stream->context ? CU_SUCCESS : CU_ERROR_INVALID_CONTEXT;
}

cu_result hk_cpu_stream_resolve(const cu_stream *handle, cu_stream *stream) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    cu_result result = find_stream(handle, stream);
    if (result == CU_SUCCESS && stream->context != hk_cpu_current()) return CU_ERROR_INVALID_HANDLE;
    return result;
}

cu_result hk_cpu_cu_stream_create(cu_stream **stream, unsigned flags) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    if (flags > CU_STREAM_NON_BLOCKING) return CU_ERROR_INVALID_VALUE;
    cu_stream *created = malloc(sizeof *created);
    if (!created) return CU_ERROR_OUT_OF_MEMORY;
    uintptr_t number = (uintptr_t)created;
    hk_cpu_lock();
    *created = (cu_stream){.context = hk_cpu_current(),
                           .kind = flags ? HK_CPU_STREAM_NON_BLOCKING : HK_CPU_STREAM_BLOCKING,
                           .id = ++last_stream_id};
    hk_status status = hk_map_put(&live_streams, &number, sizeof number, created);
    hk_cpu_unlock();
    if (status != HK_OK) {
        free(created);
        return CU_ERROR_OUT_OF_MEMORY;
    }
    *stream = created;
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_stream_destroy(cu_stream *stream) {
    uintptr_t number = (uintptr_t)stream;
    hk_cpu_lock();
    cu_stream *known = hk_map_remove(&live_streams, &number, sizeof number);
    hk_cpu_unlock();
    if (!known) return CU_ERROR_INVALID_HANDLE;
    free(known);
    return CU_SUCCESS;
}

static cu_result with_stream(const cu_stream *handle, cu_result (*action)(const cu_stream *)) {
    cu_stream stream;
    hk_cpu_lock();
    cu_result result = find_stream(handle, &stream);
    if (result == CU_SUCCESS) result = action(&stream);
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_stream_synchronize(cu_stream *stream) {
    return with_stream(stream, hk_cpu_wait_for_stream);
}

cu_result hk_cpu_cu_stream_query(cu_stream *stream) {
    return with_stream(stream, hk_cpu_poll_stream);
}

cu_result hk_cpu_cu_context_synchronize(void) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    cu_stream whole_device = hk_cpu_barrier_stream(hk_cpu_current());
    hk_cpu_lock();
    cu_result result = hk_cpu_wait_for_stream(&whole_device);
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_stream_wait_event(cu_stream *stream, cu_event *event, unsigned flags) {
    cu_result result = CU_SUCCESS;
    cu_stream waiting;
    hk_cpu_work *mark = NULL;
    hk_cpu_lock();
    CU_REQUIRE(event, CU_ERROR_INVALID_HANDLE);
    CU_REQUIRE(flags == 0, CU_ERROR_INVALID_VALUE);
    hk_cpu_make_room_for_mark();
    CU_TRY(hk_cpu_stream_resolve(stream, &waiting));
    if (event->mark && event->mark->queue) CU_TRY(hk_cpu_mark(&waiting, event->mark, &mark));
done:
    hk_cpu_work_release(mark);
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_event_create(cu_event **event, unsigned flags) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    if (flags & ~(unsigned)(EVENT_BLOCKING_SYNC | CU_EVENT_NO_TIMING))
        return CU_ERROR_INVALID_VALUE;
    *event = malloc(sizeof **event);
    if (!*event) return CU_ERROR_OUT_OF_MEMORY;
    **event = (cu_event){.context = hk_cpu_current(), .timing = !(flags & CU_EVENT_NO_TIMING)};
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_event_destroy(cu_event *event) {
    if (!event) return CU_ERROR_INVALID_HANDLE;
    hk_cpu_lock();
    hk_cpu_work_release(event->mark);
    hk_cpu_unlock();
    free(event);
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_event_record(cu_event *event, cu_stream *stream) {
    cu_result result = CU_SUCCESS;
    cu_stream marked;
    hk_cpu_work *mark = NULL;
    hk_cpu_lock();
    CU_TRY(hk_cpu_stream_resolve(stream, &marked));
    CU_REQUIRE(event && event->context == marked.context, CU_ERROR_INVALID_HANDLE);
    hk_cpu_make_room_for_mark();
    CU_TRY(hk_cpu_mark(&marked, NULL, &mark));
    hk_cpu_work_release(event->mark);
    event->mark = mark;
done:
    hk_cpu_unlock();
    return result;
}

static cu_result with_event(const cu_event *event, cu_result (*action)(hk_cpu_work *)) {
    if (!event) return CU_ERROR_INVALID_HANDLE;
    hk_cpu_lock();
    cu_result result = action(event->mark);
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_event_synchronize(cu_event *event) { return with_event(event, hk_cpu_wait); }
cu_result hk_cpu_cu_event_query(cu_event *event) { return with_event(event, hk_cpu_poll); }

static bool is_timed(const cu_event *event) { return event && event->timing && event->mark; }

cu_result hk_cpu_cu_event_elapsed(float *milliseconds, cu_event *start, cu_event *end) {
    cu_result result = CU_SUCCESS;
    hk_cpu_lock();
    CU_REQUIRE(is_timed(start) && is_timed(end) && start->context == end->context,
               CU_ERROR_INVALID_HANDLE);
    CU_REQUIRE(!start->mark->queue && !end->mark->queue, CU_ERROR_NOT_READY);
    *milliseconds = (float)(1e3 * (end->mark->time - start->mark->time));
done:
    hk_cpu_unlock();
    return result;
}
