#include "core/usage.h"

#include <stdlib.h>

#include "core/device.h"

static void set_ready(hk_usage *usage, hk_stream *to_read, hk_stream *to_write) {
    atomic_store_explicit(&usage->ready[HK_ACCESS_READ], to_read, memory_order_release);
    atomic_store_explicit(&usage->ready[HK_ACCESS_WRITE], to_write, memory_order_release);
}

void hk_usage_start(hk_usage *usage, hk_stream *stream) {
    usage->writer = hk_stream_hold(stream);
    set_ready(usage, stream, stream);
}

static void forget_streams(hk_usage *usage) {
    set_ready(usage, NULL, NULL);
    hk_stream_drop(usage->writer);
    usage->writer = NULL;
    while (usage->reader_count) hk_stream_drop(usage->readers[--usage->reader_count]);
}

static cu_result follow_all(const hk_usage *usage, hk_stream *stream) {
    cu_result result = hk_stream_follow(stream, usage->writer);
    for (size_t i = 0; i < usage->reader_count && result == CU_SUCCESS; i++)
        result = hk_stream_follow(stream, usage->readers[i]);
    return result;
}

static hk_status add_writer(hk_usage *usage, hk_stream *stream) {
    hk_status status = hk_check(stream->device, follow_all(usage, stream), "ordering streams");
    if (status != HK_OK) return status;
    forget_streams(usage);
    hk_usage_start(usage, stream);
    return HK_OK;
}

static bool has_stream(const hk_usage *usage, const hk_stream *stream) {
    for (size_t i = 0; i < usage->reader_count; i++)
        if (usage->readers[i] == stream) return true;
    return usage->writer == stream;
}

static cu_result open_cleanup(hk_device *device) {
    hk_stream *cleanup = &device->streams.cleanup;
    if (cleanup->native) return CU_SUCCESS;
    return device->driver->stream_create(&cleanup->native, CU_STREAM_NON_BLOCKING);
}

/* Keeps the list short for memory that many short-lived streams read: the cleanup stream follows
 * those that have retired, and takes their place. */
static void merge_retired_readers(hk_device *device, hk_usage *usage) {
    hk_stream *cleanup = &device->streams.cleanup;
    set_ready(usage, NULL, NULL);
    for (size_t i = usage->reader_count; i-- > 0;) {
        hk_stream *reader = usage->readers[i];
        if (!reader->retired) continue;
        if (open_cleanup(device) != CU_SUCCESS || hk_stream_follow(cleanup, reader) != CU_SUCCESS)
            return;
        usage->readers[i] = usage->readers[--usage->reader_count];
        if (!has_stream(usage, cleanup)) usage->readers[usage->reader_count++] = cleanup;
        hk_stream_drop(reader);
    }
}

static hk_status add_reader(hk_usage *usage, hk_stream *stream) {
    hk_status status = HK_OK;
    if (has_stream(usage, stream)) goto done;
    if (usage->reader_count == usage->reader_capacity) merge_retired_readers(stream->device, usage);
    HK_TRY(hk_reserve(&usage->readers, &usage->reader_capacity, usage->reader_count + 1,
                      sizeof(hk_stream *)));
    HK_TRY(hk_check(stream->device, hk_stream_follow(stream, usage->writer), "ordering streams"));
    usage->readers[usage->reader_count++] = hk_stream_hold(stream);
done:
    if (status == HK_OK) set_ready(usage, stream, usage->reader_count ? NULL : stream);
    return status;
}

hk_status hk_usage_add(hk_usage *usage, hk_stream *stream, hk_access access) {
    pthread_mutex_lock(&stream->device->streams.lock);
    hk_status status =
        access == HK_ACCESS_WRITE ? add_writer(usage, stream) : add_reader(usage, stream);
    pthread_mutex_unlock(&stream->device->streams.lock);
    return status;
}

cu_result hk_usage_join(hk_device *device, hk_usage *usage, hk_stream **last) {
    hk_stream *cleanup = &device->streams.cleanup;
    cu_result result = CU_SUCCESS;
    pthread_mutex_lock(&device->streams.lock);
    size_t count = usage->reader_count + (usage->writer != NULL);
    *last = usage->reader_count ? usage->readers[0] : usage->writer;
    if (count > 1 || (count == 1 && (*last)->retired)) {
        result = open_cleanup(device);
        if (result == CU_SUCCESS) result = follow_all(usage, cleanup);
        *last = result == CU_SUCCESS ? cleanup : NULL;
    }
    hk_stream_retain(*last);
    pthread_mutex_unlock(&device->streams.lock);
    return result;
}

void hk_usage_free(hk_usage *usage) {
    forget_streams(usage);
    free(usage->readers);
    usage->readers = NULL;
    usage->reader_capacity = 0;
}
