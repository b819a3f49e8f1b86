/* Streams order work on a device. Events mark and time points in a stream. */
#ifndef HOTKILN_STREAM_H
#define HOTKILN_STREAM_H

#include <hotkiln/device.h>

typedef struct hk_stream hk_stream;
typedef struct hk_event hk_event;

/* A new stream, which runs independently of the default one. */
HK_API hk_status hk_stream_create(hk_device *device, hk_stream **stream);

/* A new stream that CUDA orders with the default one: each waits for the other's earlier work. */
HK_API hk_status hk_stream_create_blocking(hk_device *device, hk_stream **stream);

/* CUDA's legacy default stream, which PyTorch and CuPy also start on. */
HK_API hk_status hk_stream_default(hk_device *device, hk_stream **stream);

/* Uses another library's CUstream, which must outlive the handle, though not the buffers used on
 * it. One CUstream always gives one handle. 0, 1 and 2 give the default stream, which CUDA orders
 * with the per-thread one. */
HK_API hk_status hk_stream_wrap(hk_device *device, uintptr_t native, hk_stream **stream);

HK_API hk_stream *hk_stream_retain(hk_stream *stream);
HK_API void hk_stream_release(hk_stream *stream);

/* Borrowed: valid as long as the stream. */
HK_API hk_device *hk_stream_device(const hk_stream *stream);

/* The CUstream; 0 for the default stream. */
HK_API uintptr_t hk_stream_native(const hk_stream *stream);

HK_API hk_status hk_stream_synchronize(hk_stream *stream);
HK_API hk_status hk_stream_query(hk_stream *stream, bool *done);

/* Later work on `stream` waits for the event, or for all that is now on `other`. The host does not
 * wait. */
HK_API hk_status hk_stream_wait_event(hk_stream *stream, hk_event *event);
HK_API hk_status hk_stream_wait_stream(hk_stream *stream, hk_stream *other);

HK_API hk_status hk_event_create(hk_device *device, bool timing, hk_event **event);
HK_API hk_event *hk_event_retain(hk_event *event);
HK_API void hk_event_release(hk_event *event);

/* The CUevent. */
HK_API uintptr_t hk_event_native(const hk_event *event);

HK_API hk_status hk_event_record(hk_event *event, hk_stream *stream);
HK_API hk_status hk_event_synchronize(hk_event *event);
HK_API hk_status hk_event_query(hk_event *event, bool *done);

/* Waits for both events. */
HK_API hk_status hk_event_elapsed_ms(hk_event *start, hk_event *end, double *milliseconds);

#endif
