/* Filling a table of functions from a shared library. */
#ifndef HK_DRIVER_LIBRARY_H
#define HK_DRIVER_LIBRARY_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

typedef struct hk_import {
    const char *symbol;
    size_t offset; /* of the function's pointer in the table */
    bool required;
} hk_import;

/* Returns the first required symbol that the library lacks, or NULL. */
static inline const char *hk_library_import(void *library, const hk_import *imports, size_t count,
                                            void *table) {
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, imports[i].symbol);
        memcpy((char *)table + imports[i].offset, (const void *)&function, sizeof function);
        if (!function && imports[i].required && !missing) missing = imports[i].symbol;
    }
    return missing;
}

#endif
