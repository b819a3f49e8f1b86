/* The kernels and globals in PTX or a cubin. */
#ifndef HK_JIT_IMAGE_H
#define HK_JIT_IMAGE_H

#include "base/alloc.h"
#include "base/list.h"

enum { HK_MAX_PARAMETER_BYTES = 32764 };

typedef struct hk_image_parameter {
    uint32_t size;
    uint32_t alignment; /* of a struct by value in PTX; else 0 */
} hk_image_parameter;

typedef struct hk_image_kernel {
    const char *symbol;
    hk_image_parameter *parameters;
    size_t parameter_count;
} hk_image_kernel;

/* Start from {0}. */
typedef struct hk_image_index {
    hk_image_kernel *kernels;
    size_t kernel_count;
    size_t kernel_capacity;
    hk_list globals;
    hk_arena arena;
} hk_image_index;

hk_status hk_image_index_ptx(const char *ptx, hk_image_index *index);
hk_status hk_image_index_cubin(const void *cubin, size_t size, hk_image_index *index);
void hk_image_index_free(hk_image_index *index);

/* Copies the symbol and the parameters. */
hk_status hk_image_add_kernel(hk_image_index *index, const char *symbol, size_t symbol_length,
                              const hk_image_parameter *parameters, size_t count);

#endif
