/* A device as the rest of core/ sees it. Devices live as long as the process. */
#ifndef HK_CORE_DEVICE_H
#define HK_CORE_DEVICE_H

#include <hotkiln/device.h>

#include "base/map.h"
#include "core/census.h"
#include "core/disposal.h"
#include "core/failure.h"
#include "core/pool.h"
#include "core/spares.h"
#include "core/staging.h"
#include "core/stream.h"
#include "core/workspace.h"

struct hk_device {
    const hk_driver *driver;
    int handle;
    _Atomic(cu_context *) context; /* made on first use: listing devices must stay cheap */
    hk_device_properties properties;
    hk_target target;
    bool checks_everything; /* HOTKILN_CHECKED */
    char id[16];
    char name[128];

    hk_failures failures;
    hk_streams streams;
    hk_pool pool;
    hk_spares spares;
    hk_disposals disposals;
    hk_staging staging;
    hk_census census;
    hk_workspaces workspaces;

    pthread_mutex_t kept_lock;
    hk_map kept_kernels;
};

/* The table of that kind of device, loaded on the first call. */
hk_status hk_driver_of(hk_device_kind kind, const hk_driver **driver);

hk_status hk_device_open_ordinal(hk_device_kind kind, int32_t ordinal, hk_device **device);

/* Fills in `properties` and `target`, as HOTKILN_ARCH and HOTKILN_CHECKED would have them. */
hk_status hk_device_read_properties(hk_device *device);

/* Refuses a `thing` ("buffer") of another device than the stream's. */
hk_status hk_require_device(const hk_stream *stream, const hk_device *device, const char *thing);

#endif
