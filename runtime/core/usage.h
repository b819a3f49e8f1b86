/* Which streams have work on a piece of memory, and the waits that order them.
 *
 * No event is recorded until a second stream turns up, so one stream pays a load and a compare. The
 * price is that the newcomer waits for all that the earlier stream has by then. */
#ifndef HK_CORE_USAGE_H
#define HK_CORE_USAGE_H

#include <hotkiln/memory.h>

#include "core/stream.h"

/* Start from {0}, which no stream has used. */
typedef struct hk_usage {
    _Atomic(hk_stream *) ready[2]; /* by hk_access: a stream that needs no wait and no entry */

    /* Held, and under the lock of hk_streams. Each reader is ordered after the writer. */
    hk_stream *writer;
    hk_stream **readers;
    size_t reader_count;
    size_t reader_capacity;
} hk_usage;

/* For memory that is not yet shared, and valid in the order of `stream`. */
void hk_usage_start(hk_usage *usage, hk_stream *stream);

/* The rest need the device's context. */

hk_status hk_usage_add(hk_usage *usage, hk_stream *stream, hk_access access);

/* Orders `stream` for work that is about to go on it. */
static inline hk_status hk_usage_note(hk_usage *usage, hk_stream *stream, hk_access access) {
    if (atomic_load_explicit(&usage->ready[access], memory_order_acquire) == stream) return HK_OK;
    return hk_usage_add(usage, stream, access);
}

/* Gives a reference to a stream that is ordered after all the work; NULL if there never was any. */
cu_result hk_usage_join(hk_device *device, hk_usage *usage, hk_stream **last);

void hk_usage_free(hk_usage *usage);

#endif
