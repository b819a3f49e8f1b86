/* A driver that can only be started. FAKE_INIT and FAKE_VERSION say what it answers, and
 * FAKE_NEEDS names a library that it opens on starting. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "driver/driver.h"

static int setting(const char *name, int otherwise) {
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

static cu_result start(void) {
    const char *needed = getenv("FAKE_NEEDS");
    if (needed && !dlopen(needed, RTLD_LAZY)) return CU_ERROR_JIT_COMPILER_NOT_FOUND;
    return setting("FAKE_INIT", CU_SUCCESS);
}

static cu_result answer(const char *member, void *first, void *second) {
    if (IS_STUB) return CU_ERROR_STUB_LIBRARY;
    if (strcmp(member, "init") == 0) return start();
    if (strcmp(member, "version") == 0)
        *(int *)first = setting("FAKE_VERSION", 12040);
    else if (strcmp(member, "error_name") == 0)
        *(const char **)second = "CUDA_ERROR_OF_THE_FAKE";
    else
        return CU_ERROR_NOT_SUPPORTED;
    return CU_SUCCESS;
}

/* It has the required functions alone. Their first two arguments all travel in the registers of two
 * pointers. */
#define EXPORT_false(member, symbol)
#define EXPORT_true(member, symbol)                                                                \
    cu_result symbol(void *first, void *second) { return answer(#member, first, second); }
#define EXPORT(member, symbol, required, parameters) EXPORT_##required(member, symbol)
HK_DRIVER_FUNCTIONS(EXPORT)
