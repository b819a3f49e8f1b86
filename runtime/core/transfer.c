/* Copying and filling buffers. */
#include <inttypes.h>
#include <string.h>

#include "core/buffer.h"
#include "core/capture.h"
#include "core/context.h"
#include "core/wait.h"

static hk_status check_range(const hk_stream *stream, const hk_buffer *buffer, uint64_t offset,
                             uint64_t size) {
    if (!hk_buffer_has_range(buffer, offset, size))
        return hk_fail(HK_ERROR_VALUE,
                       "%" PRIu64 " bytes at offset %" PRIu64 " do not fit in a buffer of %" PRIu64
                       " bytes",
                       size, offset, buffer->size);
    return hk_require_device(stream, buffer->device, "buffer");
}

static hk_status copy_with_host(const hk_buffer *buffer, const hk_host_copy *copy) {
    hk_status status = HK_OK;
    hk_device *device = buffer->device;
    bool is_on_host = buffer->kind == HK_MEMORY_PINNED;
    bool pageable = !is_on_host && hk_is_pageable(device, copy->host);
    bool staged = pageable && hk_staging_pays(&device->staging, copy->size);
    /* The driver has read pageable memory by the time it returns, so this one needs no wait. */
    if (pageable && !staged && copy->to_device)
        return hk_check(device, hk_enqueue_host_copy(copy, 0, copy->host, copy->size), "copying");

    /* An interrupt can end this wait, but not one with the caller's memory in flight. */
    HK_TRY(hk_wait_for_stream(copy->stream));
    if (staged) return hk_staged_copy(copy);
    if (is_on_host) {
        char *pinned = (char *)(uintptr_t)copy->device;
        memmove(copy->to_device ? pinned : copy->host, copy->to_device ? copy->host : pinned,
                copy->size);
        goto done;
    }
    HK_TRY(hk_check(device, hk_enqueue_host_copy(copy, 0, copy->host, copy->size), "copying"));
    HK_TRY(HK_CALL(device, stream_synchronize, copy->stream->native));
done:
    return status;
}

/* The data goes to the device now, and each replay copies it from there. */
static hk_status capture_upload(hk_buffer *target, uint64_t offset, hk_host_copy copy) {
    hk_status status = HK_OK;
    hk_transfer step = {.target = target, .target_offset = offset, .size = copy.size};
    HK_TRY(hk_buffer_create(copy.stream, HK_MEMORY_DEVICE, copy.size, &step.source));
    HK_TRY(hk_buffer_note(step.source, copy.stream, HK_ACCESS_WRITE));
    copy.device = step.source->address;
    HK_TRY(copy_with_host(step.source, &copy));
    HK_TRY(hk_capture_transfer(copy.stream, &step));
done:
    hk_buffer_release(step.source);
    return status;
}

static hk_status transfer(hk_buffer *buffer, uint64_t offset, hk_host_copy copy) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_TRY(check_range(copy.stream, buffer, offset, copy.size));
    HK_TRY(hk_enter(buffer->device, &scope));
    if (!copy.size) goto done;
    HK_REQUIRE(copy.host, HK_ERROR_VALUE, "the host side of a copy of %" PRIu64 " bytes is NULL",
               copy.size);
    if (hk_is_capturing(copy.stream)) {
        status = copy.to_device ? capture_upload(buffer, offset, copy)
                                : hk_capture_spoil(copy.stream, "reading a result on the host");
        goto done;
    }
    HK_TRY(hk_buffer_note(buffer, copy.stream, copy.to_device ? HK_ACCESS_WRITE : HK_ACCESS_READ));
    copy.device = buffer->address + offset;
    HK_TRY(copy_with_host(buffer, &copy));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_buffer_upload(hk_stream *stream, hk_buffer *target, uint64_t offset,
                           const void *source, uint64_t size) {
    hk_status status = HK_OK;
    hk_host_copy copy = {.stream = stream, .host = (char *)source, .size = size, .to_device = true};
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(target);
    HK_TRY(transfer(target, offset, copy));
done:
    return status;
}

hk_status hk_buffer_download(hk_stream *stream, hk_buffer *source, uint64_t offset, uint64_t size,
                             void *target) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(source);
    HK_TRY(
        transfer(source, offset, (hk_host_copy){.stream = stream, .host = target, .size = size}));
done:
    return status;
}

hk_status hk_buffer_copy(hk_stream *stream, hk_buffer *target, uint64_t target_offset,
                         hk_buffer *source, uint64_t source_offset, uint64_t size) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(target);
    HK_REQUIRE_ARG(source);
    HK_TRY(check_range(stream, target, target_offset, size));
    HK_TRY(check_range(stream, source, source_offset, size));
    cu_address to = target->address + target_offset;
    cu_address from = source->address + source_offset;
    HK_REQUIRE(to >= from + size || from >= to + size, HK_ERROR_VALUE,
               "the source and the target of a copy overlap: go through a third buffer");
    HK_TRY(hk_enter(stream->device, &scope));
    if (!size) goto done;
    if (hk_is_capturing(stream)) {
        status = hk_capture_transfer(
            stream, &(hk_transfer){target, source, target_offset, source_offset, size, 0});
        goto done;
    }
    HK_TRY(hk_buffer_note(source, stream, HK_ACCESS_READ));
    HK_TRY(hk_buffer_note(target, stream, HK_ACCESS_WRITE));
    HK_TRY(HK_CALL(stream->device, copy, to, from, size, stream->native));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_buffer_fill(hk_stream *stream, hk_buffer *target, uint64_t offset, uint8_t byte,
                         uint64_t size) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(target);
    HK_TRY(check_range(stream, target, offset, size));
    HK_TRY(hk_enter(stream->device, &scope));
    if (!size) goto done;
    if (hk_is_capturing(stream)) {
        status = hk_capture_transfer(stream, &(hk_transfer){target, NULL, offset, 0, size, byte});
        goto done;
    }
    HK_TRY(hk_buffer_note(target, stream, HK_ACCESS_WRITE));
    HK_TRY(HK_CALL(stream->device, fill, target->address + offset, byte, size, stream->native));
done:
    hk_leave(&scope);
    return status;
}
