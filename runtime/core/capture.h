/* Recording a stream's work in a graph. All but the first two need a stream that is capturing. */
#ifndef HK_CORE_CAPTURE_H
#define HK_CORE_CAPTURE_H

#include <hotkiln/graph.h>

#include "core/launch.h"

static inline bool hk_is_capturing(const hk_stream *stream) {
    return atomic_load_explicit(&stream->capture, memory_order_relaxed) != NULL;
}

/* Fails if the stream is capturing. `action` completes "... cannot be part of a graph". */
hk_status hk_refuse_capture(const hk_stream *stream, const char *action);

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
