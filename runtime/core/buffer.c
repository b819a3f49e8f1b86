#include "core/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/capture.h"
#include "core/context.h"
#include "core/wait.h"

static void destroy_buffer(hk_disposal *disposal) {
    hk_buffer *buffer = (hk_buffer *)disposal;
    if (buffer->origin == HK_BUFFER_ALLOCATED)
        hk_free_now(buffer->device, buffer->kind, buffer->address);
    else if (buffer->release)
        buffer->release(buffer->owner);
    free(buffer);
}

hk_status hk_buffer_borrow(hk_device *device, hk_memory_kind kind, cu_address address,
                           uint64_t size, hk_buffer **buffer) {
    if ((unsigned)kind > HK_MEMORY_MANAGED)
        return hk_fail(HK_ERROR_VALUE, "%d is no hk_memory_kind", kind);
    *buffer = malloc(sizeof **buffer);
    if (!*buffer) return hk_fail_host_memory();
    **buffer = (hk_buffer){.disposal.destroy = destroy_buffer,
                           .references = 1,
                           .device = device,
                           .kind = kind,
                           .origin = HK_BUFFER_BORROWED,
                           .address = address,
                           .size = size};
    return HK_OK;
}

static hk_status reuse(hk_buffer *spare, hk_buffer **buffer) {
    hk_status status = hk_pool_recount(spare->device, spare->size);
    if (status != HK_OK) {
        hk_buffer_free(spare);
        return status;
    }
    hk_refcount_init(&spare->references);
    hk_census_add(spare);
    *buffer = spare;
    return HK_OK;
}

hk_status hk_buffer_create(hk_stream *stream, hk_memory_kind kind, uint64_t size,
                           hk_buffer **buffer) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    hk_buffer *created = NULL;
    HK_REQUIRE_ARG(buffer);
    *buffer = NULL;
    HK_REQUIRE_ARG(stream);
    hk_device *device = stream->device;
    HK_REQUIRE(kind != HK_MEMORY_MANAGED || device->properties.managed_memory, HK_ERROR_DEVICE,
               "%s has no managed memory: use device or pinned memory", device->id);
    HK_TRY(hk_enter(device, &scope));
    hk_dispose_of_oldest_finished(device);
    hk_buffer *spare = kind == HK_MEMORY_DEVICE ? hk_spares_take(stream, size) : NULL;
    if (spare) {
        status = reuse(spare, buffer);
        goto done;
    }
    HK_TRY(hk_buffer_borrow(device, kind, 0, size, &created));
    if (size) {
        HK_TRY(hk_allocate(stream, kind, size, &created->address));
        created->origin = HK_BUFFER_ALLOCATED;
        if (hk_is_pooled(device, kind)) hk_usage_start(&created->usage, stream);
        hk_census_add(created);
    }
    *buffer = created;
done:
    if (status != HK_OK) free(created);
    hk_leave(&scope);
    return status;
}

hk_status hk_buffer_wrap(hk_stream *stream, hk_memory_kind kind, uint64_t address, uint64_t size,
                         hk_release_callback release, void *owner, hk_buffer **buffer) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(buffer);
    *buffer = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE((address || !size) && size <= UINT64_MAX - address, HK_ERROR_VALUE,
               "there cannot be %" PRIu64 " bytes at address 0x%" PRIx64, size, address);
    HK_TRY(hk_refuse_fork());
    HK_TRY(hk_buffer_borrow(stream->device, kind, address, size, buffer));
    (*buffer)->release = release;
    (*buffer)->owner = owner;
    hk_usage_start(&(*buffer)->usage, stream);
done:
    return status;
}

hk_buffer *hk_buffer_retain(hk_buffer *buffer) {
    if (buffer) hk_refcount_retain(&buffer->references);
    return buffer;
}

static void free_in_stream_order(hk_buffer *buffer) {
    hk_device *device = buffer->device;
    hk_stream *last = NULL;
    if (hk_usage_join(device, &buffer->usage, &last) != CU_SUCCESS)
        (void)device->driver->context_synchronize();
    (void)device->driver->pool_free(buffer->address, last ? last->native : NULL);
    hk_usage_free(&buffer->usage);
    hk_stream_release(last);
    free(buffer);
}

void hk_buffer_free(hk_buffer *buffer) {
    if (!hk_is_pooled(buffer->device, buffer->kind)) {
        hk_dispose_after(buffer->device, &buffer->usage, &buffer->disposal);
        return;
    }
    hk_buffer *unwanted = hk_spares_offer(buffer);
    if (unwanted) free_in_stream_order(unwanted);
}

void hk_free_spares(hk_device *device) {
    for (hk_buffer *spare; (spare = hk_spares_take_any(device));) free_in_stream_order(spare);
}

void hk_buffer_release(hk_buffer *buffer) {
    if (!buffer || hk_is_forked() || !hk_refcount_release(&buffer->references)) return;
    hk_device *device = buffer->device;
    hk_scope scope = {0};
    hk_enter_quietly(device, &scope);
    if (buffer->origin == HK_BUFFER_ALLOCATED) {
        hk_pool_discount(device, buffer->kind, buffer->size);
        hk_census_retire(buffer);
    } else if (buffer->release) {
        hk_dispose_after(device, &buffer->usage, &buffer->disposal);
    } else {
        hk_usage_free(&buffer->usage);
        free(buffer);
    }
    hk_leave(&scope);
}

uint64_t hk_buffer_address(const hk_buffer *buffer) { return buffer ? buffer->address : 0; }
uint64_t hk_buffer_size(const hk_buffer *buffer) { return buffer ? buffer->size : 0; }
hk_device *hk_buffer_device(const hk_buffer *buffer) { return buffer ? buffer->device : NULL; }

hk_memory_kind hk_buffer_kind(const hk_buffer *buffer) {
    return buffer ? buffer->kind : HK_MEMORY_DEVICE;
}

hk_status hk_buffer_use(hk_buffer *buffer, hk_stream *stream, hk_access access) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(buffer);
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE((unsigned)access <= HK_ACCESS_WRITE, HK_ERROR_VALUE, "%d is no hk_access", access);
    HK_TRY(hk_require_device(stream, buffer->device, "buffer"));
    HK_TRY(hk_enter(buffer->device, &scope));
    HK_TRY(hk_is_capturing(stream) ? hk_capture_use(stream, buffer, access)
                                   : hk_buffer_note(buffer, stream, access));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_buffer_synchronize(hk_buffer *buffer) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    hk_stream *last = NULL;
    HK_REQUIRE_ARG(buffer);
    hk_device *device = buffer->device;
    HK_TRY(hk_refuse_captured(buffer));
    hk_usage *usage = buffer->module_usage ? buffer->module_usage : &buffer->usage;
    HK_TRY(hk_enter(device, &scope));
    HK_TRY(hk_check(device, hk_usage_join(device, usage, &last), "ordering streams"));
    if (last) HK_TRY(hk_wait_for_stream(last));
done:
    hk_stream_release(last);
    hk_leave(&scope);
    return status;
}

static hk_status locate_in(hk_device_kind device_kind, cu_address address, hk_device **device,
                           hk_memory_kind *kind) {
    hk_status status = HK_OK;
    const hk_driver *driver = NULL;
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    HK_TRY(hk_driver_of(device_kind, &driver));
    if (driver->pointer_attribute(&type, CU_POINTER_MEMORY_TYPE, address) != CU_SUCCESS ||
        driver->pointer_attribute(&managed, CU_POINTER_IS_MANAGED, address) != CU_SUCCESS ||
        driver->pointer_attribute(&ordinal, CU_POINTER_DEVICE_ORDINAL, address) != CU_SUCCESS)
        goto done;
    HK_TRY(hk_device_open_ordinal(device_kind, ordinal < 0 ? 0 : ordinal, device));
    *kind = type == CU_MEMORY_TYPE_HOST ? HK_MEMORY_PINNED : HK_MEMORY_DEVICE;
    if (managed) *kind = HK_MEMORY_MANAGED;
done:
    return status == HK_ERROR_NO_GPU ? HK_OK : status;
}

hk_status hk_memory_locate(uint64_t address, hk_device **device, hk_memory_kind *kind) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(device);
    *device = NULL;
    HK_REQUIRE_ARG(kind);
    /* The CPU device first, since asking it does not start CUDA. */
    HK_TRY(locate_in(HK_DEVICE_CPU, address, device, kind));
    if (!*device) HK_TRY(locate_in(HK_DEVICE_GPU, address, device, kind));
    HK_REQUIRE(*device, HK_ERROR_VALUE, "address 0x%" PRIx64 " is not in any device's memory",
               address);
done:
    return status;
}
