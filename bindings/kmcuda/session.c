#include "session.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_SUCH_DEVICE "No such CUDA device exists: "

enum { MOST_FEATURE_WORDS = UINT16_MAX };

/* kmcuda frees its memory when it returns, and its callers know of no pool to trim. A small part of
 * the device is kept all the same, since a repeated call is much quicker with it. */
enum { KEPT_PART_OF_DEVICE = 16 };

void kmcuda_say(const kmcuda_session *session, int32_t level, const char *format, ...) {
    if (session->call->verbosity < level) return;
    va_list arguments;
    va_start(arguments, format);
    (void)vprintf(format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
}

static hk_status check_samples(const hk_kmcuda_call *call) {
    hk_status status = HK_OK;
    int64_t per_word = call->dtype == HK_FLOAT16 ? 2 : 1;
    HK_REQUIRE(call->rows >= 1 && call->rows <= INT32_MAX, HK_ERROR_VALUE,
               "samples has %" PRId64 " rows, and must have from 1 to %d", call->rows, INT32_MAX);
    HK_REQUIRE(call->features >= 1 && call->features <= per_word * MOST_FEATURE_WORDS,
               HK_ERROR_VALUE, "samples has %" PRId64 " features, and must have from 1 to %" PRId64,
               call->features, per_word * MOST_FEATURE_WORDS);
    HK_REQUIRE(call->features % per_word == 0, HK_ERROR_VALUE,
               "float16 samples must have an even number of features, not %" PRId64
               ": add a column of zeros",
               call->features);
    HK_REQUIRE(call->samples, HK_ERROR_VALUE, "samples is a null pointer");
done:
    return status;
}

static int32_t chosen_ordinal(const hk_kmcuda_call *call, int32_t preferred) {
    uint32_t mask = call->device_mask;
    if (call->pointer_device >= 0) return call->pointer_device;
    if (!mask || (preferred < KMCUDA_MASK_BITS && mask >> preferred & 1)) return preferred;
    return __builtin_ctz(mask);
}

static const char *kind_of(const hk_kmcuda_call *call) {
    return hk_device_get_properties(call->preferred)->kind == HK_DEVICE_GPU ? "gpu" : "cpu";
}

static hk_status open_ordinal(const hk_kmcuda_call *call, int32_t ordinal, hk_device **device) {
    char id[16];
    (void)snprintf(id, sizeof id, "%s:%d", kind_of(call), ordinal);
    return hk_device_open(id, device);
}

static hk_status choose_device(const hk_kmcuda_call *call, hk_device **device) {
    hk_status status = HK_OK;
    const hk_device_properties *preferred = hk_device_get_properties(call->preferred);
    const char *kind = kind_of(call);
    int32_t count = 0;
    HK_TRY(hk_device_count(preferred->kind, &count));
    HK_REQUIRE(count >= KMCUDA_MASK_BITS || call->device_mask >> count == 0, HK_ERROR_NO_GPU,
               NO_SUCH_DEVICE "device is a mask with bit i for GPU i, and %#x goes past the last "
                              "one, %s:%d. Pass 0 for all",
               call->device_mask, kind, count - 1);
    HK_REQUIRE(call->pointer_device < count, HK_ERROR_NO_GPU,
               NO_SUCH_DEVICE "the pointers are said to be on %s:%d, but the last one is %s:%d",
               kind, call->pointer_device, kind, count - 1);
    HK_TRY(open_ordinal(call, chosen_ordinal(call, preferred->ordinal), device));
done:
    return status;
}

static bool has_several_devices(const hk_kmcuda_call *call) {
    return call->pointer_device < 0 && __builtin_popcount(call->device_mask) > 1;
}

static hk_status list_devices(kmcuda_session *session) {
    hk_status status = HK_OK;
    const hk_kmcuda_call *call = session->call;
    if (!has_several_devices(call)) session->devices[session->device_count++] = session->device;
    for (int32_t ordinal = 0; has_several_devices(call) && ordinal < KMCUDA_MASK_BITS; ordinal++)
        if (call->device_mask >> ordinal & 1)
            HK_TRY(open_ordinal(call, ordinal, &session->devices[session->device_count++]));
done:
    return status;
}

/* A mask of 0 stands for all devices, unless the environment names one by its number. */
static hk_status fill_in_mask(hk_kmcuda_call *call) {
    const char *chosen = getenv("HOTKILN_DEVICE");
    if (call->device_mask || (chosen && strchr(chosen, ':'))) return HK_OK;
    int32_t count = 0;
    hk_status status = hk_device_count(hk_device_get_properties(call->preferred)->kind, &count);
    if (status == HK_OK && count > 1)
        call->device_mask = count < KMCUDA_MASK_BITS ? (1U << count) - 1 : UINT32_MAX;
    return status;
}

hk_status kmcuda_attempt(const hk_kmcuda_call *given, void *arguments,
                         hk_status (*attempt)(const hk_kmcuda_call *call, bool in_parts,
                                              void *arguments)) {
    hk_kmcuda_call call = *given;
    hk_status status = fill_in_mask(&call);
    if (status != HK_OK) return status;
    if (!has_several_devices(&call)) {
        status = attempt(&call, false, arguments);
        if (status != HK_ERROR_OUT_OF_MEMORY || call.pointer_device >= 0) return status;
    }
    return attempt(&call, true, arguments);
}

hk_status kmcuda_open(const hk_kmcuda_call *call, bool in_parts, kmcuda_session *session) {
    hk_status status = HK_OK;
    session->call = call;
    HK_TRY(check_samples(call));
    HK_TRY(choose_device(call, &session->device));
    HK_TRY(list_devices(session));
    for (int32_t i = 0; i < session->device_count; i++) {
        const hk_device_properties *device = hk_device_get_properties(session->devices[i]);
        kmcuda_say(session, KMCUDA_DEBUG, "samples: %" PRId64 " x %" PRId64 " %s, %s, on %s (%s)\n",
                   call->rows, call->features, hk_dtype_name(call->dtype),
                   call->metric == HK_METRIC_L2 ? "L2" : "angular", device->id, device->name);
    }
    HK_TRY(hk_stream_default(session->device, &session->stream));
    HK_TRY(in_parts
               ? hk_dataset_create(session->devices, session->device_count, NULL, &session->dataset)
               : kmcuda_take(session, "samples", call->samples, call->pointer_device < 0,
                             call->rows, &session->samples));
done:
    return status;
}

hk_status kmcuda_add_rows(const kmcuda_session *session, const void *pointer, int64_t rows) {
    const int64_t shape[] = {rows, session->call->features};
    const hk_host_array data = {pointer, session->call->dtype, 2, shape, NULL};
    return hk_dataset_add(session->dataset, 0, &data, NULL, NULL);
}

static void give_back_memory(hk_device *device) {
    hk_error *calls_error = hk_error_take();
    hk_memory_stats stats = {.struct_size = sizeof stats};
    if (hk_memory_get_stats(device, &stats) == HK_OK &&
        stats.pool_reserved > stats.pool_used + stats.total / KEPT_PART_OF_DEVICE)
        (void)hk_pool_trim(device);
    hk_error_restore(calls_error);
}

hk_status kmcuda_close(kmcuda_session *session, hk_status status) {
    if (status == HK_OK) status = hk_stream_synchronize(session->stream);
    for (size_t i = 0; status != HK_OK && i < session->allocated_count; i++) {
        hk_memory_free(session->device, (uintptr_t)*session->allocated[i]);
        *session->allocated[i] = NULL;
    }
    hk_array_release(session->samples);
    hk_dataset_release(session->dataset);
    /* Trimming waits for the device, which is what an interrupt asks not to do. */
    if (session->stream && status != HK_ERROR_INTERRUPTED)
        for (int32_t i = 0; i < session->device_count; i++) give_back_memory(session->devices[i]);
    hk_stream_release(session->stream);
    if (status == HK_OK) kmcuda_say(session, KMCUDA_DEBUG, "return kmcudaSuccess\n");
    return status;
}

static hk_status locate(const kmcuda_session *session, const char *name, uint64_t address,
                        hk_memory_kind *kind) {
    const hk_device_properties *wanted = hk_device_get_properties(session->device);
    hk_device *owner = NULL;
    hk_status status = hk_memory_locate(address, &owner, kind);
    if (status != HK_OK && status != HK_ERROR_VALUE) return status;
    bool is_shared =
        owner && *kind != HK_MEMORY_DEVICE && hk_device_get_properties(owner)->kind == wanted->kind;
    if (owner == session->device || is_shared) return HK_OK;
    return hk_fail(HK_ERROR_NOT_FOUND,
                   "%s reaches the address %#" PRIx64 ", which is not in the memory of %s: check "
                   "its size and the device's index, which is negative for host memory",
                   name, address, wanted->id);
}

/* A stray access would cost the process its GPU, so both ends are looked up first. */
static hk_status borrow(const kmcuda_session *session, const char *name, const void *pointer,
                        uint64_t size, hk_buffer **buffer) {
    hk_status status = HK_OK;
    hk_memory_kind kind = HK_MEMORY_DEVICE;
    uint64_t address = (uintptr_t)pointer;
    HK_TRY(locate(session, name, address, &kind));
    HK_TRY(locate(session, name, address + size - 1, &kind));
    HK_TRY(hk_buffer_wrap(session->stream, kind, address, size, NULL, NULL, buffer));
done:
    return status;
}

hk_status kmcuda_take(const kmcuda_session *session, const char *name, const void *pointer,
                      bool is_on_host, int64_t rows, hk_array **matrix) {
    hk_dtype dtype = session->call->dtype;
    const int64_t shape[] = {rows, session->call->features};
    if (is_on_host)
        return hk_array_from_host(session->stream, pointer, dtype, 2, shape, NULL, matrix);

    hk_status status = HK_OK;
    hk_buffer *buffer = NULL;
    HK_TRY(borrow(session, name, pointer, (uint64_t)(rows * shape[1]) * hk_dtype_size(dtype),
                  &buffer));
    HK_TRY(hk_array_from_buffer(buffer, 0, dtype, 2, shape, NULL, true, matrix));
done:
    hk_buffer_release(buffer);
    return status;
}

hk_status kmcuda_check_result(const kmcuda_session *session, const char *name, const void *pointer,
                              uint64_t size) {
    if (session->call->pointer_device < 0 || !pointer) return HK_OK;
    hk_buffer *buffer = NULL;
    hk_status status = borrow(session, name, pointer, size, &buffer);
    hk_buffer_release(buffer);
    return status;
}

hk_status kmcuda_deliver(kmcuda_session *session, hk_array *result, void **pointer) {
    const hk_array_info *info = hk_array_get_info(result);
    uint64_t size = (uint64_t)info->size * hk_dtype_size(info->dtype);
    if (session->call->pointer_device < 0)
        return hk_array_to_host(session->stream, result, size, *pointer);

    hk_status status = HK_OK;
    hk_buffer *target = NULL;
    if (!*pointer) {
        uint64_t address = 0;
        HK_TRY(hk_memory_allocate(session->device, size, &address));
        *pointer = (void *)(uintptr_t)address;
        session->allocated[session->allocated_count++] = pointer;
    }
    HK_TRY(borrow(session, "a result", *pointer, size, &target));
    HK_TRY(hk_buffer_copy(session->stream, target, 0, info->buffer,
                          info->address - hk_buffer_address(info->buffer), size));
done:
    hk_buffer_release(target);
    return status;
}
