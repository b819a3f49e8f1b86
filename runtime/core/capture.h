/* Recording a stream's work in a graph. */
#ifndef HK_CORE_CAPTURE_H
#define HK_CORE_CAPTURE_H

#include <hotkiln/graph.h>

#include "core/launch.h"

static inline bool hk_is_capturing(const hk_stream *stream) {
    return atomic_load_explicit(&stream->capture, memory_order_relaxed) != NULL;
}

/* Fails if the stream is capturing. `action` completes "... cannot be part of a graph". */
hk_status hk_refuse_capture(const hk_stream *stream, const char *action);

/* Ends the capture, and gives its graph or NULL. Needs the lock of hk_streams. */
hk_graph *hk_capture_take(hk_stream *stream);

/* The rest need a stream that is capturing. */

/* As hk_refuse_capture, for an action that may be a step of an operation. So that no half of one is
 * ever replayed, the capture then gives no graph. */
hk_status hk_capture_spoil(hk_stream *stream, const char *action);

/* With no source, a fill. */
typedef struct hk_transfer {
    hk_buffer *target, *source;
    uint64_t target_offset, source_offset, size;
    uint8_t byte;
} hk_transfer;

hk_status hk_capture_launch(const hk_launch *call);
hk_status hk_capture_transfer(hk_stream *stream, const hk_transfer *transfer);
hk_status hk_capture_use(hk_stream *stream, hk_buffer *buffer, hk_access access);

#endif
