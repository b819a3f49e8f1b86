/* NVTX has no library. A profiler names its own in the environment, and that one's entry point
 * writes its functions into slots that it asks each client for. */
#include "base/ranges.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The numbers of NVTX's ABI. */
enum { NVTX_VERSION = 3, EXPORT_CALLBACKS = 1, EXPORT_VERSION = 3 };
enum { MODULE_CORE = 1, MODULE_COUNT = 7, FUNCTION_COUNT = 16 };
enum { CORE_PUSH = 9, CORE_POP = 11 };

typedef void (*any_function)(void);

/* Indexed by a function's number, from 1. No module has more of them than the core. */
static any_function functions[MODULE_COUNT][FUNCTION_COUNT];
static any_function *slots[MODULE_COUNT][FUNCTION_COUNT + 1];

static int give_slots(int module, any_function ***table, unsigned *count) {
    if (module < MODULE_CORE || module >= MODULE_COUNT) return 0;
    for (int i = 1; i < FUNCTION_COUNT; i++) slots[module][i] = &functions[module][i];
    if (table) *table = slots[module];
    if (count) *count = FUNCTION_COUNT;
    return 1;
}

static void ignore_version(uint32_t version) { (void)version; }

static const void *exported(uint32_t number) {
    static const struct {
        size_t size;
        int (*give_slots)(int, any_function ***, unsigned *);
    } callbacks = {sizeof callbacks, give_slots};
    static const struct {
        size_t size;
        uint32_t version, reserved;
        void (*take_version)(uint32_t);
    } version = {sizeof version, NVTX_VERSION, 0, ignore_version};
    if (number == EXPORT_CALLBACKS) return &callbacks;
    return number == EXPORT_VERSION ? &version : NULL;
}

static void attach(void) {
    int (*initialise)(const void *(*)(uint32_t)) = NULL;
    const char *path = secure_getenv("NVTX_INJECTION64_PATH");
    void *profiler = path && *path ? dlopen(path, RTLD_LAZY) : NULL;
    void *entry = profiler ? dlsym(profiler, "InitializeInjectionNvtx2") : NULL;
    memcpy((void *)&initialise, (const void *)&entry, sizeof entry);
    if (initialise && !initialise(exported)) memset((void *)functions, 0, sizeof functions);
}

static any_function core_function(int number) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
    return functions[MODULE_CORE][number];
}

const char *hk_range_begin(const char *name) {
    const any_function push = core_function(CORE_PUSH);
    if (push) (void)((int (*)(const char *))push)(name);
    return name;
}

void hk_range_end(const char *const *name) {
    (void)name;
    const any_function pop = core_function(CORE_POP);
    if (pop) (void)((int (*)(void))pop)();
}
