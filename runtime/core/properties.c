/* A device's properties, and HOTKILN_ARCH, which makes it act as an older GPU. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "core/context.h"

/* Shared memory in KiB, from the CUDA programming guide's table of compute capabilities. */
typedef struct generation {
    int32_t sm;
    uint64_t per_block;
    uint64_t per_multiprocessor;
} generation;

static const generation generations[] = {
    {50, 48, 64},    {52, 48, 96},    {53, 48, 64},   {60, 48, 64},   {61, 48, 96},
    {62, 48, 64},    {70, 96, 96},    {72, 96, 96},   {75, 64, 64},   {80, 163, 164},
    {86, 99, 100},   {87, 163, 164},  {89, 99, 100},  {90, 227, 228}, {100, 227, 228},
    {103, 227, 228}, {110, 227, 228}, {120, 99, 100}, {121, 99, 100},
};

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static hk_status refuse_architecture(const hk_device *device, const char *wanted) {
    hk_text choices = {0};
    for (size_t i = 0; i < HK_COUNT(generations); i++)
        if (generations[i].sm <= device->properties.hardware_sm)
            hk_text_appendf(&choices, "%s%d", i ? ", " : "", generations[i].sm);
    hk_set_error("HOTKILN_ARCH=%s: %s is sm_%d, so it can act as one of %s", wanted, device->id,
                 device->properties.hardware_sm, hk_text_string(&choices));
    hk_text_free(&choices);
    return HK_ERROR_VALUE;
}

static hk_status act_as(hk_device *device, const char *wanted) {
    hk_device_properties *properties = &device->properties;
    const char *digits = hk_starts_with(wanted, "sm_") ? wanted + 3 : wanted;
    long sm = digits[strspn(digits, "0123456789")] ? 0 : strtol(digits, NULL, 10);
    if (sm == properties->hardware_sm) return HK_OK;
    for (size_t i = 0; i < HK_COUNT(generations) && sm < properties->hardware_sm; i++) {
        const generation *older = &generations[i];
        if (older->sm != sm) continue;
        properties->sm = older->sm;
        properties->max_shared_per_block =
            smaller(properties->max_shared_per_block, older->per_block * 1024);
        properties->shared_per_multiprocessor =
            smaller(properties->shared_per_multiprocessor, older->per_multiprocessor * 1024);
        return HK_OK;
    }
    return refuse_architecture(device, wanted);
}

/* 0 if the driver is too old to know the attribute. */
static int32_t ask(const hk_device *device, int attribute) {
    int value = 0;
    cu_result result = device->driver->device_attribute(&value, attribute, device->handle);
    return result == CU_SUCCESS ? value : 0;
}

static bool has_pool_entries(const hk_driver *driver) {
    return driver->pool_create && driver->pool_set_attribute && driver->pool_get_attribute &&
           driver->pool_trim && driver->pool_alloc && driver->pool_free;
}

static void read_attributes(const hk_device *device, hk_device_properties *properties) {
    properties->sm = 10 * ask(device, CU_DEVICE_SM_MAJOR) + ask(device, CU_DEVICE_SM_MINOR);
    properties->hardware_sm = properties->sm;
    properties->multiprocessors = ask(device, CU_DEVICE_MULTIPROCESSORS);
    properties->max_threads_per_block = ask(device, CU_DEVICE_MAX_THREADS_PER_BLOCK);
    properties->max_threads_per_multiprocessor =
        ask(device, CU_DEVICE_MAX_THREADS_PER_MULTIPROCESSOR);
    for (int axis = 0; axis < 3; axis++) {
        properties->max_block[axis] = ask(device, CU_DEVICE_MAX_BLOCK_X + axis);
        properties->max_grid[axis] = ask(device, CU_DEVICE_MAX_GRID_X + axis);
    }
    int32_t plain = ask(device, CU_DEVICE_SHARED_PER_BLOCK);
    int32_t opt_in = ask(device, CU_DEVICE_SHARED_PER_BLOCK_OPT_IN);
    properties->max_shared_per_block = (uint64_t)(opt_in > plain ? opt_in : plain);
    properties->shared_per_multiprocessor =
        (uint64_t)ask(device, CU_DEVICE_SHARED_PER_MULTIPROCESSOR);
    properties->l2_cache_size = (uint64_t)ask(device, CU_DEVICE_L2_CACHE_SIZE);
    properties->memory_pools =
        ask(device, CU_DEVICE_MEMORY_POOLS) && has_pool_entries(device->driver);
    properties->managed_memory = ask(device, CU_DEVICE_MANAGED_MEMORY);
    properties->cooperative_launch = ask(device, CU_DEVICE_COOPERATIVE_LAUNCH);
}

static void choose_target(const hk_device_properties *properties, hk_target *target) {
    bool acts_older = properties->sm != properties->hardware_sm;
    bool runs_cubins = properties->kind == HK_DEVICE_GPU;
    hk_target_init(target);
    target->sm = properties->sm;
    target->hardware_sm = acts_older ? properties->hardware_sm : 0;
    target->driver_version = runs_cubins ? properties->driver_version : 0;
    target->ptx = acts_older || !runs_cubins;
}

static hk_status read_checked_mode(hk_device *device) {
    const char *value = getenv("HOTKILN_CHECKED");
    if (!value || !*value || strcmp(value, "0") == 0) return HK_OK;
    if (strcmp(value, "1") != 0)
        return hk_fail(HK_ERROR_VALUE, "HOTKILN_CHECKED=%s: it takes 0 or 1", value);
    device->checks_everything = true;
    device->target.ptx = true;
    hk_census_watch(device);
    return HK_OK;
}

hk_status hk_device_read_properties(hk_device *device) {
    hk_status status = HK_OK;
    hk_device_properties *properties = &device->properties;
    const char *architecture = getenv("HOTKILN_ARCH");
    size_t total_memory = 0;
    HK_TRY(
        HK_CALL(device, device_name, device->name, (int)sizeof device->name - 1, device->handle));
    HK_TRY(HK_CALL(device, device_memory, &total_memory, device->handle));
    HK_TRY(HK_CALL(device, version, &properties->driver_version));
    properties->id = device->id;
    properties->name = device->name;
    properties->total_memory = total_memory;
    read_attributes(device, properties);
    if (architecture && *architecture) HK_TRY(act_as(device, architecture));
    choose_target(properties, &device->target);
    HK_TRY(read_checked_mode(device));
done:
    return status;
}

hk_status hk_device_attribute(hk_device *device, int32_t attribute, int32_t *value) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(value);
    *value = 0;
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_refuse_fork());
    cu_result result = CU_ERROR_INVALID_VALUE;
    if (attribute >= 0 && attribute < CU_DEVICE_ATTRIBUTE_LIMIT)
        result = device->driver->device_attribute(value, attribute, device->handle);
    HK_REQUIRE(result != CU_ERROR_INVALID_VALUE, HK_ERROR_VALUE, "%s has no attribute %d",
               device->id, attribute);
    HK_TRY(hk_check(device, result, "reading an attribute"));
done:
    return status;
}
