/* The entries that let kernels and queued copies reach the caller's own memory. */
#include <stdlib.h>

#include "cpu/device/blocks.h"

cu_result hk_cpu_cu_host_register(void *pointer, size_t size, unsigned flags) {
    (void)flags;
    cu_result result = CU_SUCCESS;
    const hk_cpu_block block = {.range = {(uintptr_t)pointer, size},
                                .kind = HK_CPU_BLOCK_REGISTERED,
                                .state = HK_CPU_BLOCK_USABLE,
                                .context = hk_cpu_current(),
                                .release_owner = free}; /* of no owner */
    hk_cpu_lock();
    CU_REQUIRE(block.context, CU_ERROR_INVALID_CONTEXT);
    CU_REQUIRE(pointer && size, CU_ERROR_INVALID_VALUE);
    CU_REQUIRE(!hk_cpu_blocks_overlap(block.range), CU_ERROR_ALREADY_REGISTERED);
    CU_REQUIRE(hk_cpu_block_add(&block), CU_ERROR_OUT_OF_MEMORY);
done:
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_host_unregister(void *pointer) {
    cu_result result = CU_SUCCESS;
    hk_cpu_lock();
    hk_cpu_block *block = hk_cpu_block_find((uintptr_t)pointer);
    CU_REQUIRE(block && block->kind == HK_CPU_BLOCK_REGISTERED &&
                   block->range.address == (uintptr_t)pointer,
               CU_ERROR_NOT_REGISTERED);
    hk_cpu_block_retire(block);
done:
    hk_cpu_unlock();
    return result;
}
