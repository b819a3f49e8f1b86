/* Waits that the application can interrupt. Each needs the device's context and no lock, and ends
 * by disposing of what the finished work had kept alive. */
#ifndef HK_CORE_WAIT_H
#define HK_CORE_WAIT_H

#include "core/device.h"

hk_status hk_wait_for_stream(hk_stream *stream);
hk_status hk_wait_for_event(hk_device *device, cu_event *event);
hk_status hk_wait_for_device(hk_device *device);

/* Reads the result of stream_query or event_query. */
hk_status hk_check_query(hk_device *device, cu_result result, bool *done);

#endif
