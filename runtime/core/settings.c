/* The settings of a device's context. */
#include <inttypes.h>

#include "core/context.h"

static hk_status check_limit(int32_t limit) {
    if (limit >= 0 && limit <= CU_LAST_LIMIT) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "%d is no CUlimit: they go from 0 to %d", limit, CU_LAST_LIMIT);
}

hk_status hk_device_limit(hk_device *device, int32_t limit, uint64_t *value) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    size_t size = 0;
    HK_REQUIRE_ARG(value);
    *value = 0;
    HK_REQUIRE_ARG(device);
    HK_TRY(check_limit(limit));
    HK_TRY(hk_enter(device, &scope));
    HK_TRY(HK_CALL(device, limit_get, &size, limit));
    *value = size;
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_device_set_limit(hk_device *device, int32_t limit, uint64_t value) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(device);
    HK_TRY(check_limit(limit));
    HK_TRY(hk_enter(device, &scope));
    const cu_result result = device->driver->limit_set(limit, value);
    HK_REQUIRE(result != CU_ERROR_INVALID_VALUE, HK_ERROR_VALUE,
               "limit %d cannot be set to %" PRIu64 " on %s: it is out of range, or a kernel has "
               "already used what it limits",
               limit, value, device->id);
    HK_TRY(hk_check(device, result, "setting a limit"));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_device_set_profiling(hk_device *device, bool is_on) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_enter(device, &scope));
    cu_result (*tell)(void) =
        is_on ? device->driver->profiler_start : device->driver->profiler_stop;
    if (tell) HK_TRY(hk_check(device, tell(), "calling the profiler"));
done:
    hk_leave(&scope);
    return status;
}
