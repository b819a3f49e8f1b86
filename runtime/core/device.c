#include "core/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/callbacks.h"
#include "base/text.h"
#include "core/context.h"

enum { MAX_DEVICES = 256 };

static const char *const kind_names[] = {[HK_DEVICE_GPU] = "gpu", [HK_DEVICE_CPU] = "cpu"};

static hk_device *opened[HK_COUNT(kind_names)][MAX_DEVICES];
static pthread_mutex_t opened_lock = PTHREAD_MUTEX_INITIALIZER;

hk_status hk_driver_of(hk_device_kind kind, const hk_driver **driver) {
    hk_status status = hk_watch_for_fork();
    if (status != HK_OK) return status;
    return kind == HK_DEVICE_GPU ? hk_gpu_driver(driver) : hk_cpu_driver(driver);
}

static hk_status count_devices(hk_device_kind kind, const hk_driver **driver, int32_t *count) {
    hk_status status = HK_OK;
    int found = 0;
    HK_TRY(hk_driver_of(kind, driver));
    cu_result result = (*driver)->device_count(&found);
    HK_REQUIRE(result == CU_SUCCESS, HK_ERROR_DEVICE,
               "the driver cannot count its devices: error %d", result);
    HK_REQUIRE(found > 0, HK_ERROR_NO_GPU, "the driver sees no GPU");
done:
    *count = found < MAX_DEVICES ? found : MAX_DEVICES;
    return status;
}

hk_status hk_device_count(hk_device_kind kind, int32_t *count) {
    hk_status status = HK_OK;
    const hk_driver *driver = NULL;
    HK_REQUIRE_ARG(count);
    *count = 0;
    HK_REQUIRE((size_t)kind < HK_COUNT(kind_names), HK_ERROR_VALUE, "%d is no hk_device_kind",
               kind);
    HK_TRY(count_devices(kind, &driver, count));
done:
    return status == HK_ERROR_NO_GPU ? HK_OK : status;
}

static hk_status create_device(const hk_driver *driver, hk_device_kind kind, int32_t ordinal,
                               hk_device **created) {
    hk_status status = HK_OK;
    hk_device *device = calloc(1, sizeof *device);
    HK_REQUIRE_MEMORY(device);
    device->driver = driver;
    device->properties.kind = kind;
    device->properties.ordinal = ordinal;
    (void)snprintf(device->id, sizeof device->id, "%s:%d", kind_names[kind], ordinal);
    pthread_mutex_init(&device->failures.lock, NULL);
    pthread_mutex_init(&device->pool.lock, NULL);
    pthread_mutex_init(&device->spares.lock, NULL);
    device->spares.is_enabled = kind == HK_DEVICE_GPU;
    pthread_mutex_init(&device->disposals.lock, NULL);
    pthread_mutex_init(&device->staging.lock, NULL);
    pthread_mutex_init(&device->census.lock, NULL);
    pthread_mutex_init(&device->workspaces.lock, NULL);
    pthread_mutex_init(&device->kept_lock, NULL);
    hk_streams_init(device);
    HK_TRY(HK_CALL(device, device_get, &device->handle, ordinal));
    HK_TRY(hk_device_read_properties(device));
    *created = device;
done:
    if (status != HK_OK) free(device);
    return status;
}

hk_status hk_device_open_ordinal(hk_device_kind kind, int32_t ordinal, hk_device **device) {
    hk_status status = HK_OK;
    const hk_driver *driver = NULL;
    int32_t count = 0;
    HK_TRY(count_devices(kind, &driver, &count));
    HK_REQUIRE(ordinal >= 0 && ordinal < count, HK_ERROR_VALUE,
               "there is no %s:%d: the last one is %s:%d", kind_names[kind], ordinal,
               kind_names[kind], count - 1);
    pthread_mutex_lock(&opened_lock);
    if (!opened[kind][ordinal])
        status = create_device(driver, kind, ordinal, &opened[kind][ordinal]);
    *device = opened[kind][ordinal];
    pthread_mutex_unlock(&opened_lock);
done:
    return status;
}

/* Reads "" or ":N". */
static bool parse_ordinal(const char *text, int32_t *ordinal) {
    *ordinal = 0;
    if (!*text) return true;
    size_t digits = strspn(text + 1, "0123456789");
    if (*text != ':' || digits == 0 || digits > 9 || text[1 + digits]) return false;
    *ordinal = (int32_t)strtol(text + 1, NULL, 10);
    return true;
}

hk_status hk_device_open(const char *id, hk_device **device) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(device);
    *device = NULL;
    HK_REQUIRE_ARG(id);
    for (size_t kind = 0; kind < HK_COUNT(kind_names); kind++) {
        int32_t ordinal = 0;
        if (hk_starts_with(id, kind_names[kind]) &&
            parse_ordinal(id + strlen(kind_names[kind]), &ordinal))
            return hk_device_open_ordinal((hk_device_kind)kind, ordinal, device);
    }
    status = hk_fail(HK_ERROR_VALUE, "\"%s\" names no device: use gpu, gpu:N, cpu or cpu:N", id);
done:
    return status;
}

static hk_status fall_back_to_cpu(hk_device **device) {
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    hk_log(HK_LOG_INFO, "%s", hk_last_error());
    hk_status status = hk_device_open("cpu", device);
    if (status == HK_OK && !atomic_flag_test_and_set(&warned))
        hk_log(HK_LOG_WARNING, "no GPU was found, so kernels run on the CPU device, which is for "
                               "testing and small data. Set HOTKILN_DEVICE=cpu to silence this.");
    return status;
}

hk_status hk_device_open_default(bool cpu_fallback, hk_device **device) {
    const char *id = getenv("HOTKILN_DEVICE");
    if (id && *id) {
        hk_status status = hk_device_open(id, device);
        return status == HK_OK ? HK_OK
                               : hk_fail(status, "HOTKILN_DEVICE=%s: %s", id, hk_last_error());
    }
    hk_status status = hk_device_open("gpu", device);
    return status == HK_ERROR_NO_GPU && cpu_fallback ? fall_back_to_cpu(device) : status;
}

hk_device *hk_device_retain(hk_device *device) { return device; }
void hk_device_release(hk_device *device) { (void)device; }

const hk_device_properties *hk_device_get_properties(const hk_device *device) {
    return device ? &device->properties : NULL;
}

const hk_target *hk_device_target(const hk_device *device) {
    return device ? &device->target : NULL;
}

hk_status hk_require_device(const hk_stream *stream, const hk_device *device, const char *thing) {
    if (stream->device == device) return HK_OK;
    return hk_fail(HK_ERROR_VALUE,
                   "the %s is on %s but the stream is on %s: keep them on one device", thing,
                   device->id, stream->device->id);
}
