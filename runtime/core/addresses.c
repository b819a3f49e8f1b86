/* Copying, filling and pinning by raw address. */
#include <hotkiln/addresses.h>
#include <inttypes.h>

#include "core/capture.h"
#include "core/context.h"
#include "core/wait.h"

static hk_status check_queued(hk_device *device, cu_result result, const char *action) {
    if (result != CU_ERROR_INVALID_VALUE) return hk_check(device, result, action);
    return hk_fail(HK_ERROR_VALUE,
                   "%s: %s failed: an address is in no allocation, or the range goes past its end",
                   device->id, action);
}

static hk_status enter(const hk_stream *stream, hk_scope *scope) {
    const hk_status status = hk_refuse_capture(stream, "a copy or fill by raw address");
    return status == HK_OK ? hk_enter(stream->device, scope) : status;
}

static hk_status copy_with_host(const hk_host_copy *copy) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE(copy->stream, HK_ERROR_VALUE, "copying: `stream` is NULL");
    hk_device *device = copy->stream->device;
    HK_TRY(enter(copy->stream, &scope));
    if (!copy->size) goto done;
    HK_REQUIRE(copy->host, HK_ERROR_VALUE, "the host side of a copy of %" PRIu64 " bytes is NULL",
               copy->size);
    const bool pageable = hk_is_pageable(device, copy->host);
    const bool staged = pageable && hk_staging_pays(&device->staging, copy->size);
    /* The driver would wait too, but no interrupt could end that. */
    if (staged || (pageable && !copy->to_device)) HK_TRY(hk_wait_for_stream(copy->stream));
    status = staged ? hk_staged_copy(copy)
                    : check_queued(device, hk_enqueue_host_copy(copy, 0, copy->host, copy->size),
                                   "copying");
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_address_upload(hk_stream *stream, uint64_t target, const void *source, uint64_t size) {
    return copy_with_host(&(hk_host_copy){stream, target, (char *)source, size, true});
}

hk_status hk_address_download(hk_stream *stream, uint64_t source, uint64_t size, void *target) {
    return copy_with_host(&(hk_host_copy){stream, source, target, size, false});
}

hk_status hk_address_copy(hk_stream *stream, uint64_t target, uint64_t source, uint64_t size) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(stream);
    hk_device *device = stream->device;
    HK_TRY(enter(stream, &scope));
    if (!size) goto done;
    HK_TRY(check_queued(
        device, device->driver->copy_on_device(target, source, size, stream->native), "copying"));
done:
    hk_leave(&scope);
    return status;
}

static hk_status describe_rows(const hk_device *device, const hk_rows *rows, const char *side,
                               const cu_rows_copy *copy, cu_rows *described) {
    hk_status status = HK_OK;
    void *host = (void *)(uintptr_t)rows->address;
    uint64_t span = 0;
    *described = (cu_rows){.pitch = copy->height > 1 || copy->depth > 1 ? rows->pitch : copy->width,
                           .slice_rows = copy->depth > 1 ? rows->slice_rows : copy->height};
    HK_REQUIRE(described->pitch >= copy->width, HK_ERROR_VALUE,
               "the %s's pitch of %zu bytes is less than the width of %zu", side, described->pitch,
               copy->width);
    HK_REQUIRE(described->slice_rows >= copy->height, HK_ERROR_VALUE,
               "the %s's slices of %zu rows are less than the height of %zu", side,
               described->slice_rows, copy->height);
    HK_REQUIRE(!__builtin_mul_overflow(described->pitch, described->slice_rows, &span) &&
                   !__builtin_mul_overflow(span, copy->depth, &span) && host &&
                   span <= UINT64_MAX - rows->address,
               HK_ERROR_VALUE, "the %s's rows cannot be at address 0x%" PRIx64, side,
               rows->address);
    if (rows->on_host && hk_is_pageable(device, host)) {
        described->memory_type = CU_MEMORY_TYPE_HOST;
        described->host = host;
    } else {
        described->memory_type = rows->on_host ? CU_MEMORY_TYPE_UNIFIED : CU_MEMORY_TYPE_DEVICE;
        described->device = rows->address;
    }
done:
    return status;
}

hk_status hk_address_copy_rows(hk_stream *stream, const hk_rows *target, const hk_rows *source,
                               uint64_t width, uint64_t height, uint64_t depth) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    cu_rows_copy copy = {.width = width, .height = height, .depth = depth};
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(target);
    HK_REQUIRE_ARG(source);
    hk_device *device = stream->device;
    HK_TRY(enter(stream, &scope));
    if (!width || !height || !depth) goto done;
    HK_TRY(describe_rows(device, target, "target", &copy, &copy.target));
    HK_TRY(describe_rows(device, source, "source", &copy, &copy.source));
    HK_TRY(check_queued(device, device->driver->copy_rows(&copy, stream->native), "copying"));
    if (copy.target.host) HK_TRY(HK_CALL(device, stream_synchronize, stream->native));
done:
    hk_leave(&scope);
    return status;
}

/* One row takes the plain entries, which have no limit on its length. */
static cu_result queue_fill(const hk_stream *stream, cu_address target, size_t pitch,
                            uint32_t value, uint32_t element_size, size_t width, size_t height) {
    const hk_driver *driver = stream->device->driver;
    cu_stream *native = stream->native;
    if (element_size == 1)
        return height == 1 ? driver->fill(target, value, width, native)
                           : driver->fill_rows_8(target, pitch, value, width, height, native);
    if (element_size == 2)
        return height == 1 ? driver->fill_16(target, value, width, native)
                           : driver->fill_rows_16(target, pitch, value, width, height, native);
    return height == 1 ? driver->fill_32(target, value, width, native)
                       : driver->fill_rows_32(target, pitch, value, width, height, native);
}

hk_status hk_address_fill(hk_stream *stream, uint64_t target, uint64_t pitch, uint32_t value,
                          uint32_t element_size, uint64_t width, uint64_t height) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE(element_size == 1 || element_size == 2 || element_size == 4, HK_ERROR_VALUE,
               "a fill has elements of 1, 2 or 4 bytes, not %" PRIu32, element_size);
    HK_TRY(enter(stream, &scope));
    if (!width || !height) goto done;
    if (height == 1) pitch = width * element_size;
    HK_REQUIRE(target % element_size == 0 && pitch % element_size == 0, HK_ERROR_VALUE,
               "the address and the pitch of a fill must be multiples of %" PRIu32, element_size);
    HK_REQUIRE(width <= pitch / element_size && height <= UINT64_MAX / pitch, HK_ERROR_VALUE,
               "there cannot be %" PRIu64 " rows of %" PRIu64 " elements at a pitch of %" PRIu64
               " bytes",
               height, width, pitch);
    HK_TRY(check_queued(stream->device,
                        queue_fill(stream, target, pitch, value, element_size, width, height),
                        "filling"));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_address_pin(hk_device *device, void *host, uint64_t size, uint64_t *address) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(address);
    *address = 0;
    HK_REQUIRE_ARG(device);
    HK_REQUIRE_ARG(host);
    HK_REQUIRE(size && size <= UINT64_MAX - (uintptr_t)host, HK_ERROR_VALUE,
               "%" PRIu64 " bytes cannot be pinned", size);
    HK_TRY(hk_enter(device, &scope));
    const cu_result result =
        device->driver->host_register(host, size, CU_HOST_ALLOC_PORTABLE | CU_HOST_ALLOC_MAPPED);
    HK_REQUIRE(result != CU_ERROR_ALREADY_REGISTERED, HK_ERROR_VALUE,
               "some of that memory is pinned already");
    HK_TRY(hk_check(device, result, "pinning"));
    status = HK_CALL(device, pointer_attribute, address, CU_POINTER_ON_DEVICE, (uintptr_t)host);
    if (status != HK_OK) (void)device->driver->host_unregister(host);
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_address_unpin(hk_device *device, void *host) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(device);
    HK_REQUIRE_ARG(host);
    HK_TRY(hk_enter(device, &scope));
    const cu_result waited = device->driver->context_synchronize();
    const cu_result result = device->driver->host_unregister(host);
    HK_TRY(hk_check(device, waited, "waiting"));
    HK_REQUIRE(result != CU_ERROR_NOT_REGISTERED && result != CU_ERROR_INVALID_VALUE,
               HK_ERROR_VALUE, "no memory was pinned at that address");
    HK_TRY(hk_check(device, result, "unpinning"));
done:
    hk_leave(&scope);
    return status;
}
