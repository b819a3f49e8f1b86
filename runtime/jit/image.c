#include "jit/image.h"

#include <stdlib.h>
#include <string.h>

hk_status hk_image_add_kernel(hk_image_index *index, const char *symbol, size_t symbol_length,
                              const hk_image_parameter *parameters, size_t count) {
    hk_status status = HK_OK;
    hk_image_kernel kernel = {hk_arena_string(&index->arena, symbol, symbol_length),
                              hk_arena_alloc(&index->arena, count, sizeof *parameters), count};
    HK_REQUIRE_MEMORY(kernel.symbol && kernel.parameters);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        kernel.parameters[i] = parameters[i];
        total += parameters[i].size;
    }
    HK_REQUIRE(total <= HK_MAX_PARAMETER_BYTES, HK_ERROR_COMPILE,
               "the parameters of %s take %llu bytes, and the limit is %d", kernel.symbol,
               (unsigned long long)total, HK_MAX_PARAMETER_BYTES);
    HK_TRY(hk_reserve((void *)&index->kernels, &index->kernel_capacity, index->kernel_count + 1,
                      sizeof kernel));
    index->kernels[index->kernel_count++] = kernel;
done:
    return status;
}

void hk_image_index_free(hk_image_index *index) {
    free(index->kernels);
    hk_list_free(&index->globals);
    hk_arena_free(&index->arena);
    *index = (hk_image_index){0};
}
