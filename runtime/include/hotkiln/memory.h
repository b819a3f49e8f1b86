/* Buffers of device, pinned and managed memory, and copies between them and the host.
 *
 * A buffer knows which streams use it. Work on another stream waits for earlier writes, a write
 * waits for earlier reads, and the memory is reused only after all of them. */
#ifndef HOTKILN_MEMORY_H
#define HOTKILN_MEMORY_H

#include <hotkiln/stream.h>

typedef struct hk_buffer hk_buffer;

typedef enum hk_memory_kind {
    HK_MEMORY_DEVICE = 0, /* from the device's stream-ordered pool */
    HK_MEMORY_PINNED = 1, /* host memory that kernels can reach and copies need not stage */
    HK_MEMORY_MANAGED = 2 /* moves between host and device on demand */
} hk_memory_kind;

typedef enum hk_access { HK_ACCESS_READ = 0, HK_ACCESS_WRITE = 1 } hk_access;

typedef void (*hk_release_callback)(void *owner);

/* Uninitialised, and aligned to 256 bytes. A size of 0 is allowed. */
HK_API hk_status hk_buffer_create(hk_stream *stream, hk_memory_kind kind, uint64_t size,
                                  hk_buffer **buffer);

/* Uses another library's memory, whose content is ready in the order of `stream`. `release`, if
 * given, is called once the handle is gone and the work on it is done: from hk_buffer_release, or
 * else from a later call that waits or allocates. It is not called if this call fails. */
HK_API hk_status hk_buffer_wrap(hk_stream *stream, hk_memory_kind kind, uint64_t address,
                                uint64_t size, hk_release_callback release, void *owner,
                                hk_buffer **buffer);

HK_API hk_buffer *hk_buffer_retain(hk_buffer *buffer);
HK_API void hk_buffer_release(hk_buffer *buffer);

/* For pinned and managed memory this is also a host pointer. */
HK_API uint64_t hk_buffer_address(const hk_buffer *buffer);
HK_API uint64_t hk_buffer_size(const hk_buffer *buffer);
HK_API hk_memory_kind hk_buffer_kind(const hk_buffer *buffer);

/* Borrowed: valid as long as the buffer. */
HK_API hk_device *hk_buffer_device(const hk_buffer *buffer);

/* Announces work that reaches the buffer by its raw address and is about to go on `stream`.
 * Launches and copies that are given the buffer do this themselves. */
HK_API hk_status hk_buffer_use(hk_buffer *buffer, hk_stream *stream, hk_access access);

/* Waits for all work on the buffer: call it before the host touches pinned or managed memory. */
HK_API hk_status hk_buffer_synchronize(hk_buffer *buffer);

/* `source` may be changed or freed as soon as this returns. */
HK_API hk_status hk_buffer_upload(hk_stream *stream, hk_buffer *target, uint64_t offset,
                                  const void *source, uint64_t size);

/* Blocks until `target` is filled. */
HK_API hk_status hk_buffer_download(hk_stream *stream, hk_buffer *source, uint64_t offset,
                                    uint64_t size, void *target);

/* Asynchronous between any kinds of memory. The ranges must not overlap. */
HK_API hk_status hk_buffer_copy(hk_stream *stream, hk_buffer *target, uint64_t target_offset,
                                hk_buffer *source, uint64_t source_offset, uint64_t size);

HK_API hk_status hk_buffer_fill(hk_stream *stream, hk_buffer *target, uint64_t offset, uint8_t byte,
                                uint64_t size);

/* Device memory as cudaMalloc gives it, to hand to code that calls cudaFree or cuMemFree. It is in
 * the primary context and outside the pool. A size of 0 gives the address 0. */
HK_API hk_status hk_memory_allocate(hk_device *device, uint64_t size, uint64_t *address);

/* Frees such memory, after the device's work. The address 0 is harmless. */
HK_API void hk_memory_free(hk_device *device, uint64_t address);

/* The device and kind of another library's memory. HK_ERROR_VALUE for plain host memory. */
HK_API hk_status hk_memory_locate(uint64_t address, hk_device **device, hk_memory_kind *kind);

/* Only ever grows. */
typedef struct hk_memory_stats {
    size_t struct_size;
    uint64_t free; /* on the whole device */
    uint64_t total;
    uint64_t pool_used; /* in live buffers */
    uint64_t pool_peak; /* the most that was in use since hk_pool_trim */
    uint64_t pool_reserved;
    uint64_t pool_limit; /* 0 for none */
} hk_memory_stats;

/* Set `stats->struct_size` first. */
HK_API hk_status hk_memory_get_stats(hk_device *device, hk_memory_stats *stats);

/* Caps the bytes in live buffers. 0 removes the cap. */
HK_API hk_status hk_pool_set_limit(hk_device *device, uint64_t limit);

/* Waits for the device, then gives the pool's unused memory back to the driver. */
HK_API hk_status hk_pool_trim(hk_device *device);

#endif
