/* Reading option structs from programs that were built against an older or newer header. */
#ifndef HK_BASE_OPTIONS_H
#define HK_BASE_OPTIONS_H

#include <string.h>

#include "base/error.h"

/* Lays `given`, which may be NULL, over `options`, which holds the defaults. Both begin with their
 * `struct_size`. */
static inline hk_status hk_options_read(void *options, const void *given, const char *type_name) {
    size_t known_size = 0;
    size_t given_size = 0;
    if (!given) return HK_OK;
    memcpy(&known_size, options, sizeof known_size);
    memcpy(&given_size, given, sizeof given_size);
    if (given_size <= sizeof given_size || given_size > known_size)
        return hk_fail(HK_ERROR_VALUE,
                       "%s has a struct_size of %zu, and this library knows %zu bytes of it: call "
                       "%s_init first, and use a library no older than the headers",
                       type_name, given_size, known_size, type_name);
    memcpy((char *)options + sizeof given_size, (const char *)given + sizeof given_size,
           given_size - sizeof given_size);
    return HK_OK;
}

/* Writes no more of `full` than the caller's struct of `size` bytes holds, and records that size.
 */
static inline void hk_options_write(void *target, size_t size, const void *full, size_t full_size) {
    if (!target || size < sizeof size) return;
    memcpy(target, full, size < full_size ? size : full_size);
    memcpy(target, &size, sizeof size);
}

#endif
