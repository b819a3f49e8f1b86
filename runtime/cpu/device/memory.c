/* The entries that allocate and free memory. A free never waits: it is queued behind the work that
 * CUDA would wait for, so finalisers never run kernels. */
#include <stdlib.h>
#include <string.h>

#include "cpu/device/blocks.h"
#include "cpu/device/queue.h"

enum { HOST_ALLOC_FLAGS = 7, MANAGED_ATTACH_HOST = 2 };

/* A pool only keeps accounts: each of its blocks is fresh memory, so that stale pointers fault. */
struct cu_pool {
    cu_pool *next;
    cu_context *context;
    uint64_t used;     /* handed out, with no free queued */
    uint64_t occupied; /* handed out, with no free finished */
    uint64_t reserved; /* taken from the device */
    uint64_t release_threshold;
};

typedef struct block_work {
    hk_cpu_work work;
    hk_cpu_block *block;
} block_work;

static cu_pool *pools; /* they last as long as the process */
static uint64_t used_host_memory;

static uint64_t *account_of(cu_context *context, hk_cpu_block_kind kind) {
    return hk_cpu_is_host_kind(kind) ? &used_host_memory : &context->used_memory;
}

static uint64_t spare_in(const cu_pool *pool) { return pool ? pool->reserved - pool->occupied : 0; }

static bool fits(cu_context *context, hk_cpu_block_kind kind, const cu_pool *pool, uint64_t size) {
    const hk_cpu_settings *settings = hk_cpu_get_settings();
    uint64_t capacity = hk_cpu_is_host_kind(kind) ? settings->host_memory : settings->memory;
    return size <= capacity - *account_of(context, kind) + spare_in(pool);
}

static void trim(cu_pool *pool, uint64_t keep) {
    if (keep < pool->occupied) keep = pool->occupied;
    if (keep >= pool->reserved) return;
    pool->context->used_memory -= pool->reserved - keep;
    pool->reserved = keep;
}

static void charge(const hk_cpu_block *block) {
    uint64_t size = block->range.size;
    uint64_t spare = spare_in(block->pool);
    uint64_t growth = size > spare ? size - spare : 0;
    *account_of(block->context, block->kind) += growth;
    if (!block->pool) return;
    block->pool->reserved += growth;
    block->pool->occupied += size;
    block->pool->used += size;
}

static void refund_and_retire(hk_cpu_block *block) {
    if (block->pool) {
        block->pool->occupied -= block->range.size;
        trim(block->pool, block->pool->release_threshold);
    } else {
        *account_of(block->context, block->kind) -= block->range.size;
    }
    hk_cpu_block_retire(block);
}

static cu_result promise(cu_context *context, hk_cpu_block_kind kind, cu_pool *pool, uint64_t size,
                         hk_cpu_block **block) {
    cu_result result = CU_SUCCESS;
    CU_REQUIRE(context, CU_ERROR_INVALID_CONTEXT);
    CU_TRY(hk_cpu_make_room());
    if (!fits(context, kind, pool, size)) {
        /* Queued frees may make the difference. */
        cu_stream all = hk_cpu_barrier_stream(hk_cpu_is_host_kind(kind) ? NULL : context);
        CU_TRY(hk_cpu_wait_for_stream(&all));
        CU_REQUIRE(fits(context, kind, pool, size), CU_ERROR_OUT_OF_MEMORY);
    }
    *block = hk_cpu_block_allocate(context, kind, size);
    CU_REQUIRE(*block, CU_ERROR_OUT_OF_MEMORY);
    (*block)->pool = pool;
    charge(*block);
done:
    return result;
}

static cu_result allocate_now(hk_cpu_block_kind kind, uint64_t size, cu_address *address) {
    hk_cpu_block *block = NULL;
    if (size == 0) return CU_ERROR_INVALID_VALUE;
    hk_cpu_lock();
    cu_result result = promise(hk_cpu_current(), kind, NULL, size, &block);
    if (result == CU_SUCCESS) {
        hk_cpu_block_deliver(block);
        *address = block->range.address;
    }
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_memory_alloc(cu_address *address, size_t size) {
    return allocate_now(HK_CPU_BLOCK_DEVICE, size, address);
}

cu_result hk_cpu_cu_memory_alloc_managed(cu_address *address, size_t size, unsigned flags) {
    if (flags != CU_MANAGED_ATTACH_GLOBAL && flags != MANAGED_ATTACH_HOST)
        return CU_ERROR_INVALID_VALUE;
    return allocate_now(HK_CPU_BLOCK_MANAGED, size, address);
}

cu_result hk_cpu_cu_host_alloc(void **pointer, size_t size, unsigned flags) {
    if (flags > HOST_ALLOC_FLAGS) return CU_ERROR_INVALID_VALUE;
    cu_address address = 0;
    cu_result result = size ? allocate_now(HK_CPU_BLOCK_PINNED, size, &address) : CU_SUCCESS;
    *pointer = hk_cpu_pointer(address);
    return result;
}

static cu_result submit_block_work(const cu_stream *stream, hk_cpu_work work, hk_cpu_block *block) {
    block_work *queued = malloc(sizeof *queued);
    if (!queued) return CU_ERROR_OUT_OF_MEMORY;
    *queued = (block_work){work, block};
    cu_result result = hk_cpu_submit(stream, &queued->work, NULL);
    if (result != CU_SUCCESS) free(queued);
    return result;
}

static void finish_free(hk_cpu_work *work) { refund_and_retire(((block_work *)work)->block); }

/* With no stream, the free follows all work that could use the block. */
static cu_result queue_free(cu_address address, bool pinned, const cu_stream *stream) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    if (address == 0) return CU_SUCCESS;
    hk_cpu_block *block = hk_cpu_block_find(address);
    if (!block || block->range.address != address || hk_cpu_is_borrowed(block) ||
        pinned != (block->kind == HK_CPU_BLOCK_PINNED))
        return CU_ERROR_INVALID_VALUE;
    if (stream && block->kind != HK_CPU_BLOCK_DEVICE) return CU_ERROR_NOT_SUPPORTED;
    cu_stream all = hk_cpu_barrier_stream(hk_cpu_is_host_kind(block->kind) ? NULL : block->context);
    hk_cpu_work work = {.finish = finish_free, .held_bytes = block->range.size};
    cu_result result = submit_block_work(stream ? stream : &all, work, hk_cpu_block_retain(block));
    if (result == CU_SUCCESS) {
        block->free_queued = true;
        if (block->pool) block->pool->used -= block->range.size;
    }
    hk_cpu_block_release(block);
    return result;
}

cu_result hk_cpu_cu_memory_free(cu_address address) {
    hk_cpu_lock();
    cu_result result = queue_free(address, false, NULL);
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_host_free(void *pointer) {
    hk_cpu_lock();
    cu_result result = queue_free((uintptr_t)pointer, true, NULL);
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_memory_info(size_t *free_bytes, size_t *total_bytes) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    hk_cpu_lock();
    *total_bytes = hk_cpu_get_settings()->memory;
    *free_bytes = *total_bytes - hk_cpu_current()->used_memory;
    hk_cpu_unlock();
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_pointer_attribute(void *value, int attribute, cu_address address) {
    cu_result result = CU_SUCCESS;
    int answer = 0;
    hk_cpu_lock();
    const hk_cpu_block *block = hk_cpu_block_find(address);
    CU_REQUIRE(block, CU_ERROR_INVALID_VALUE);
    switch (attribute) {
    case CU_POINTER_MEMORY_TYPE:
        answer = block->kind == HK_CPU_BLOCK_PINNED || block->kind == HK_CPU_BLOCK_REGISTERED
                     ? CU_MEMORY_TYPE_HOST
                     : CU_MEMORY_TYPE_DEVICE;
        break;
    case CU_POINTER_ON_DEVICE: *(cu_address *)value = address; goto done;
    case CU_POINTER_IS_MANAGED: answer = block->kind == HK_CPU_BLOCK_MANAGED; break;
    case CU_POINTER_DEVICE_ORDINAL: answer = block->context->ordinal; break;
    case CU_POINTER_RANGE_START: *(cu_address *)value = block->range.address; goto done;
    case CU_POINTER_RANGE_SIZE: *(size_t *)value = block->range.size; goto done;
    default: result = CU_ERROR_INVALID_VALUE; goto done;
    }
    memcpy(value, &answer, sizeof answer);
done:
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_pool_create(cu_pool **pool, const cu_pool_properties *properties) {
    if (!hk_cpu_get_settings()->pools) return CU_ERROR_NOT_SUPPORTED;
    cu_context *context = hk_cpu_context(properties->location_id);
    if (!context || properties->allocation_type != CU_POOL_ALLOCATION_PINNED ||
        properties->location_type != CU_POOL_LOCATION_DEVICE)
        return CU_ERROR_INVALID_VALUE;
    *pool = malloc(sizeof **pool);
    if (!*pool) return CU_ERROR_OUT_OF_MEMORY;
    hk_cpu_lock();
    **pool = (cu_pool){.next = pools, .context = context};
    pools = *pool;
    hk_cpu_unlock();
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_pool_set_attribute(cu_pool *pool, int attribute, void *value) {
    if (!pool || attribute != CU_POOL_RELEASE_THRESHOLD) return CU_ERROR_INVALID_VALUE;
    hk_cpu_lock();
    memcpy(&pool->release_threshold, value, sizeof pool->release_threshold);
    hk_cpu_unlock();
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_pool_get_attribute(cu_pool *pool, int attribute, void *value) {
    if (!pool) return CU_ERROR_INVALID_VALUE;
    const uint64_t *field = NULL;
    switch (attribute) {
    case CU_POOL_RELEASE_THRESHOLD: field = &pool->release_threshold; break;
    case CU_POOL_RESERVED_BYTES: field = &pool->reserved; break;
    case CU_POOL_USED_BYTES: field = &pool->used; break;
    default: return CU_ERROR_INVALID_VALUE;
    }
    hk_cpu_lock();
    memcpy(value, field, sizeof *field);
    hk_cpu_unlock();
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_pool_trim(cu_pool *pool, size_t keep) {
    if (!pool) return CU_ERROR_INVALID_VALUE;
    hk_cpu_lock();
    trim(pool, keep);
    hk_cpu_unlock();
    return CU_SUCCESS;
}

static hk_status run_delivery(hk_cpu_work *work) {
    hk_cpu_block_deliver(((block_work *)work)->block);
    return HK_OK;
}

static void finish_delivery(hk_cpu_work *work) {
    hk_cpu_block_release(((block_work *)work)->block);
}

cu_result hk_cpu_cu_pool_alloc(cu_address *address, size_t size, cu_pool *pool, cu_stream *stream) {
    cu_result result = CU_SUCCESS;
    cu_stream ordered;
    hk_cpu_block *block = NULL;
    *address = 0;
    hk_cpu_lock();
    CU_REQUIRE(pool, CU_ERROR_INVALID_VALUE);
    CU_TRY(hk_cpu_stream_resolve(stream, &ordered));
    if (size == 0) goto done;
    CU_TRY(promise(pool->context, HK_CPU_BLOCK_DEVICE, pool, size, &block));
    hk_cpu_work delivery = {.run = run_delivery, .finish = finish_delivery};
    CU_TRY(submit_block_work(&ordered, delivery, block));
    *address = hk_cpu_block_retain(block)->range.address;
done:
    if (block && result != CU_SUCCESS) {
        pool->used -= size;
        refund_and_retire(block);
    }
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_pool_free(cu_address address, cu_stream *stream) {
    if (!hk_cpu_get_settings()->pools) return CU_ERROR_NOT_SUPPORTED;
    cu_stream ordered;
    hk_cpu_lock();
    cu_result result = hk_cpu_stream_resolve(stream, &ordered);
    if (result == CU_SUCCESS) result = queue_free(address, false, &ordered);
    hk_cpu_unlock();
    return result;
}
