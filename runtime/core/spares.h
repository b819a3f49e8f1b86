/* Small buffers that were just released, kept for the next request of that size on their stream.
 * The driver's allocation and its free each cost a third of a launch, and a loop of small
 * operations would pay both for every result. */
#ifndef HK_CORE_SPARES_H
#define HK_CORE_SPARES_H

#include <hotkiln/memory.h>
#include <pthread.h>

enum { HK_MOST_SPARES = 16, HK_LARGEST_SPARE = 4 << 20 };

typedef struct hk_spares {
    pthread_mutex_t lock;
    bool is_enabled; /* not on the CPU device, which has to see a free to report a late use */
    size_t count;
    hk_buffer *buffers[HK_MOST_SPARES]; /* oldest first */
} hk_spares;

/* Takes over a pooled buffer that has no references, if it can. Returns the buffer to free: that
 * one, an older spare, or NULL. */
hk_buffer *hk_spares_offer(hk_buffer *buffer);

/* A buffer with no references, whose work is all on `stream`; or NULL. */
hk_buffer *hk_spares_take(const hk_stream *stream, uint64_t size);

/* Any one, or NULL if none is left. */
hk_buffer *hk_spares_take_any(hk_device *device);

#endif
