/* Device memory that belongs to the caller, and to no buffer or pool. */
#include <inttypes.h>

#include "core/context.h"

static cu_result allocate(const hk_device *device, uint64_t size, cu_address *address) {
    /* Drivers take absurd sizes for invalid rather than too large. */
    if (size > device->properties.total_memory) return CU_ERROR_OUT_OF_MEMORY;
    return device->driver->memory_alloc(address, size);
}

hk_status hk_memory_allocate(hk_device *device, uint64_t size, uint64_t *address) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    cu_address allocated = 0;
    HK_REQUIRE_ARG(address);
    *address = 0;
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_enter(device, &scope));
    if (!size) goto done;
    cu_result result = allocate(device, size, &allocated);
    if (result == CU_ERROR_OUT_OF_MEMORY) {
        HK_TRY(hk_reclaim(device));
        result = allocate(device, size, &allocated);
    }
    HK_REQUIRE(result != CU_ERROR_OUT_OF_MEMORY, HK_ERROR_OUT_OF_MEMORY,
               "out of memory on %s: cannot allocate %" PRIu64 " bytes outside the pool",
               device->id, size);
    HK_TRY(hk_check(device, result, "allocating"));
    *address = allocated;
done:
    hk_leave(&scope);
    return status;
}

void hk_memory_free(hk_device *device, uint64_t address) {
    if (!device || !address || hk_is_forked()) return;
    hk_scope scope = {0};
    hk_enter_quietly(device, &scope);
    hk_free_now(device, HK_MEMORY_DEVICE, address);
    hk_leave(&scope);
}
