/* Kernels that are a file of kernel_src/ together with source written at run time. */
#ifndef HK_BUILTIN_GENERATED_H
#define HK_BUILTIN_GENERATED_H

#include <pthread.h>

#include "base/map.h"
#include "base/text.h"
#include "builtin/builtin.h"

typedef struct hk_source_generator {
    const char *file;
    const char *kernel;

    /* Writes "generated.cuh", which the file includes. It is called only to compile. */
    void (*write)(const void *context, hk_text *text);
    const void *context;

    /* A user's texts. The source includes each by its name, so that errors point into them. */
    const hk_header *texts;
    size_t text_count;

    bool rounds_products;  /* a * b + c is never contracted to an fma */
    bool compiles_quickly; /* at the price of about a tenth more instructions */
} hk_source_generator;

hk_status hk_generated_compile(const hk_source_generator *generator, const hk_target *target,
                               hk_program **program);

/* The kernels of one table or one user's object, on all devices. Start from HK_KERNEL_CACHE. */
typedef struct hk_kernel_cache {
    pthread_mutex_t lock;
    hk_map kernels;
} hk_kernel_cache;

#define HK_KERNEL_CACHE                                                                            \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

void hk_kernel_cache_free(hk_kernel_cache *cache);

enum { HK_MAX_KEY_SIZE = 512 };

/* `key` has no unset padding, and tells apart all the sources that go into this cache. The kernel
 * is borrowed from the cache. */
hk_status hk_generated_kernel(hk_kernel_cache *cache, hk_device *device,
                              const hk_source_generator *generator, const void *key,
                              size_t key_size, hk_kernel **kernel);

/* What lib/types.cuh calls the dtype, such as "hk::f16". */
const char *hk_device_type_name(hk_dtype dtype);

#endif
