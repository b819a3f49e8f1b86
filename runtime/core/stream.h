/* Streams as the rest of core/ sees them. */
#ifndef HK_CORE_STREAM_H
#define HK_CORE_STREAM_H

#include <hotkiln/stream.h>
#include <pthread.h>

#include "base/alloc.h"
#include "driver/driver.h"

/* When its last reference goes, a stream retires: `marker` then stands for all its work, and the
 * CUstream, which another library may destroy, is never touched again. Buffers only hold the
 * struct, so they keep no CUstream alive. */
struct hk_stream {
    hk_device *device;
    cu_stream *native;
    bool permanent; /* part of the device, and not counted */
    bool owned;
    hk_refcount references;
    hk_refcount holds;                  /* the references count as one */
    _Atomic(struct hk_graph *) capture; /* what its work is recorded in, if anything */

    /* Under the lock of hk_streams. */
    bool retired;
    cu_event *marker;
    hk_stream *next;
};

typedef struct hk_streams {
    pthread_mutex_t lock; /* also guards every hk_usage of the device */
    hk_stream *live;      /* so that one CUstream is one hk_stream */
    hk_stream legacy;
    hk_stream cleanup; /* frees what several streams used, so that none waits for another */
} hk_streams;

void hk_streams_init(hk_device *device);

static inline hk_stream *hk_stream_hold(hk_stream *stream) {
    if (stream && !stream->permanent) hk_refcount_retain(&stream->holds);
    return stream;
}

/* These need the device's context. */

void hk_stream_drop(hk_stream *stream);

/* Orders `stream` after all that is now on `earlier`, which may be NULL. Needs the lock too. */
cu_result hk_stream_follow(hk_stream *stream, hk_stream *earlier);

#endif
