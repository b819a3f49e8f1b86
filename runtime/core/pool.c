#include "core/pool.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/options.h"
#include "core/buffer.h"
#include "core/context.h"
#include "core/wait.h"

/* No machine has this much, and drivers take larger sizes for invalid rather than too large. */
static const uint64_t IMPOSSIBLE_SIZE = UINT64_C(1) << 48;

typedef struct size_text {
    char text[48];
} size_text;

static size_text format_size(uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_text result;
    double scaled = (double)bytes / 1024;
    size_t unit = 0;
    for (; scaled >= 1024; unit++) scaled /= 1024;
    if (bytes < 1024)
        (void)snprintf(result.text, sizeof result.text, "%" PRIu64 " bytes", bytes);
    else
        (void)snprintf(result.text, sizeof result.text, "%.1f %s", scaled, units[unit]);
    return result;
}

bool hk_is_pooled(const hk_device *device, hk_memory_kind kind) {
    return kind == HK_MEMORY_DEVICE && device->properties.memory_pools &&
           !atomic_load_explicit(&device->pool.is_refused, memory_order_relaxed);
}

static cu_result create_pool(hk_device *device) {
    const cu_pool_properties properties = {.allocation_type = CU_POOL_ALLOCATION_PINNED,
                                           .location_type = CU_POOL_LOCATION_DEVICE,
                                           .location_id = device->properties.ordinal};
    uint64_t keep_everything = UINT64_MAX;
    cu_pool *pool = NULL;
    cu_result result = device->driver->pool_create(&pool, &properties);
    if (result == CU_ERROR_NOT_SUPPORTED || result == CU_ERROR_NOT_PERMITTED) {
        atomic_store(&device->pool.is_refused, true);
        return CU_SUCCESS;
    }
    if (result != CU_SUCCESS) return result;
    result = device->driver->pool_set_attribute(pool, CU_POOL_RELEASE_THRESHOLD, &keep_everything);
    atomic_store(&device->pool.native, pool);
    return result;
}

static bool lacks_pool(const hk_device *device, hk_memory_kind kind) {
    return hk_is_pooled(device, kind) && !atomic_load(&device->pool.native);
}

static cu_result allocate_once(hk_stream *stream, hk_memory_kind kind, uint64_t size,
                               cu_address *address) {
    hk_device *device = stream->device;
    const hk_driver *driver = device->driver;
    if (lacks_pool(device, kind)) {
        pthread_mutex_lock(&device->pool.lock);
        cu_result result = lacks_pool(device, kind) ? create_pool(device) : CU_SUCCESS;
        pthread_mutex_unlock(&device->pool.lock);
        if (result != CU_SUCCESS) return result;
    }
    if (hk_is_pooled(device, kind))
        return driver->pool_alloc(address, size, atomic_load(&device->pool.native), stream->native);
    if (kind == HK_MEMORY_DEVICE) return driver->memory_alloc(address, size);
    if (kind == HK_MEMORY_MANAGED)
        return driver->memory_alloc_managed(address, size, CU_MANAGED_ATTACH_GLOBAL);
    void *pointer = NULL;
    cu_result result =
        driver->host_alloc(&pointer, size, CU_HOST_ALLOC_PORTABLE | CU_HOST_ALLOC_MAPPED);
    *address = (uintptr_t)pointer;
    return result;
}

/* `counted` is what count_in has added for this request. */
static hk_status fail_out_of_memory(hk_device *device, hk_memory_kind kind, uint64_t size,
                                    uint64_t counted) {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (kind == HK_MEMORY_PINNED)
        return hk_fail(HK_ERROR_OUT_OF_MEMORY,
                       "out of memory: cannot pin %s (%" PRIu64 " bytes) of host memory",
                       format_size(size).text, size);
    (void)device->driver->memory_info(&free_bytes, &total_bytes);
    return hk_fail(HK_ERROR_OUT_OF_MEMORY,
                   "out of memory on %s: cannot allocate %s (%" PRIu64 " bytes) with %s free of "
                   "%s; hotkiln's live buffers take %s",
                   device->id, format_size(size).text, size, format_size(free_bytes).text,
                   format_size(total_bytes).text,
                   format_size(atomic_load(&device->pool.used) - counted).text);
}

static hk_status count_in(hk_device *device, uint64_t size) {
    hk_pool *pool = &device->pool;
    uint64_t limit = atomic_load(&pool->limit);
    uint64_t used = atomic_load(&pool->used);
    do {
        if (limit && used + size > limit)
            return hk_fail(HK_ERROR_OUT_OF_MEMORY,
                           "out of memory on %s: cannot allocate %s (%" PRIu64 " bytes), as live "
                           "buffers take %s and the pool's limit is %s",
                           device->id, format_size(size).text, size, format_size(used).text,
                           format_size(limit).text);
    } while (!atomic_compare_exchange_weak(&pool->used, &used, used + size));
    return HK_OK;
}

static void note_peak(hk_pool *pool) {
    uint64_t used = atomic_load(&pool->used);
    uint64_t peak = atomic_load(&pool->peak);
    while (used > peak && !atomic_compare_exchange_weak(&pool->peak, &peak, used)) continue;
}

hk_status hk_pool_recount(hk_device *device, uint64_t size) {
    hk_status status = count_in(device, size);
    note_peak(&device->pool);
    return status;
}

void hk_pool_discount(hk_device *device, hk_memory_kind kind, uint64_t size) {
    if (kind == HK_MEMORY_DEVICE) atomic_fetch_sub(&device->pool.used, size);
}

static hk_status allocate_with_retry(hk_stream *stream, hk_memory_kind kind, uint64_t size,
                                     cu_address *address) {
    hk_status status = HK_OK;
    for (int attempt = 0; attempt < 2; attempt++) {
        cu_result result = allocate_once(stream, kind, size, address);
        if (result != CU_ERROR_OUT_OF_MEMORY) return hk_check(stream->device, result, "allocating");
        /* After the second attempt too: a failed one can leave the pool holding all it found. */
        HK_TRY(hk_reclaim(stream->device));
    }
    status = fail_out_of_memory(stream->device, kind, size, kind == HK_MEMORY_DEVICE ? size : 0);
done:
    return status;
}

hk_status hk_allocate(hk_stream *stream, hk_memory_kind kind, uint64_t size, cu_address *address) {
    hk_status status = HK_OK;
    hk_device *device = stream->device;
    bool on_device = kind == HK_MEMORY_DEVICE;
    if (size > (on_device ? device->properties.total_memory : IMPOSSIBLE_SIZE))
        return fail_out_of_memory(device, kind, size, 0);
    if (on_device) HK_TRY(count_in(device, size));
    status = allocate_with_retry(stream, kind, size, address);
    if (status == HK_OK)
        note_peak(&device->pool);
    else
        hk_pool_discount(device, kind, size);
done:
    return status;
}

void hk_free_now(hk_device *device, hk_memory_kind kind, cu_address address) {
    if (kind == HK_MEMORY_PINNED)
        (void)device->driver->host_free((void *)(uintptr_t)address);
    else
        (void)device->driver->memory_free(address);
}

static void free_kept_buffers(hk_device *device) {
    hk_census_free_held(device);
    hk_free_spares(device);
}

hk_status hk_reclaim(hk_device *device) {
    hk_status status = HK_OK;
    cu_pool *pool = atomic_load(&device->pool.native);
    free_kept_buffers(device);
    bool had_disposals = atomic_load(&device->disposals.count) > 0;
    HK_TRY(hk_wait_for_device(device));
    /* What was disposed of may have held buffers, whose frees are now on a stream. */
    free_kept_buffers(device);
    if (had_disposals) HK_TRY(hk_wait_for_device(device));
    if (pool) HK_TRY(HK_CALL(device, pool_trim, pool, 0));
done:
    return status;
}

hk_status hk_pool_trim(hk_device *device) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_enter(device, &scope));
    HK_TRY(hk_reclaim(device));
    atomic_store(&device->pool.peak, atomic_load(&device->pool.used));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_pool_set_limit(hk_device *device, uint64_t limit) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(device);
    HK_TRY(hk_refuse_fork());
    atomic_store(&device->pool.limit, limit);
done:
    return status;
}

hk_status hk_memory_get_stats(hk_device *device, hk_memory_stats *stats) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    HK_REQUIRE_ARG(device);
    HK_REQUIRE_ARG(stats);
    HK_REQUIRE(stats->struct_size > sizeof stats->struct_size, HK_ERROR_VALUE,
               "set the struct_size of hk_memory_stats first");
    HK_TRY(hk_enter(device, &scope));
    hk_dispose_of_all_finished(device);
    HK_TRY(HK_CALL(device, memory_info, &free_bytes, &total_bytes));
    cu_pool *pool = atomic_load(&device->pool.native);
    hk_memory_stats full = {.free = free_bytes,
                            .total = total_bytes,
                            .pool_used = atomic_load(&device->pool.used),
                            .pool_peak = atomic_load(&device->pool.peak),
                            .pool_limit = atomic_load(&device->pool.limit)};
    full.pool_reserved = full.pool_used;
    if (pool)
        HK_TRY(
            HK_CALL(device, pool_get_attribute, pool, CU_POOL_RESERVED_BYTES, &full.pool_reserved));
    hk_options_write(stats, stats->struct_size, &full, sizeof full);
done:
    hk_leave(&scope);
    return status;
}
