/* Buffers as the rest of core/ sees them. */
#ifndef HK_CORE_BUFFER_H
#define HK_CORE_BUFFER_H

#include "core/disposal.h"

typedef enum hk_buffer_origin {
    HK_BUFFER_ALLOCATED,
    HK_BUFFER_BORROWED /* another library's, or a module's global */
} hk_buffer_origin;

struct hk_buffer {
    hk_disposal disposal;
    hk_refcount references;
    hk_device *device;
    hk_memory_kind kind;
    hk_buffer_origin origin;
    cu_address address;
    uint64_t size;
    hk_usage usage;
    hk_usage *module_usage; /* of a global, which is ordered with its module's launches instead */
    atomic_uint captured_writes; /* open captures that write it */
    hk_release_callback release;
    void *owner;
    hk_buffer *older, *newer; /* in the device's census */
};

/* Whoever uses such a buffer expects a write that has only been recorded. */
static inline hk_status hk_refuse_captured(const hk_buffer *buffer) {
    if (!atomic_load_explicit(&buffer->captured_writes, memory_order_relaxed)) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "a graph that is being captured writes this memory, and has not "
                                   "run: use it on the capturing stream, or after a replay");
}

/* Needs the device's context. */
static inline hk_status hk_buffer_note(hk_buffer *buffer, hk_stream *stream, hk_access access) {
    if (hk_refuse_captured(buffer) != HK_OK) return HK_ERROR_VALUE;
    /* Launches are the readers of their module's usage, so that they need not wait for each other.
     * As they may write a global, even a read of one has to go in as the writer. */
    if (buffer->module_usage) return hk_usage_note(buffer->module_usage, stream, HK_ACCESS_WRITE);
    return hk_usage_note(&buffer->usage, stream, access);
}

static inline bool hk_buffer_has_range(const hk_buffer *buffer, uint64_t offset, uint64_t size) {
    return offset <= buffer->size && size <= buffer->size - offset;
}

/* Frees an allocated buffer and its memory, once its work is done. Needs the device's context. */
void hk_buffer_free(hk_buffer *buffer);

/* Needs the device's context. */
void hk_free_spares(hk_device *device);

/* A borrowed buffer that no stream has used. */
hk_status hk_buffer_borrow(hk_device *device, hk_memory_kind kind, cu_address address,
                           uint64_t size, hk_buffer **buffer);

#endif
