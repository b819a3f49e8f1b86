/* What the parts of the CPU device share: its settings, its devices and the one lock. */
#ifndef HK_CPU_DEVICE_DEVICE_H
#define HK_CPU_DEVICE_DEVICE_H

#include <pthread.h>

#include "base/error.h"
#include "cpu/executor.h"
#include "driver/driver.h"

/* An A100's limits, with few multiprocessors. They are fixed so that no result depends on the host.
 */
enum {
    HK_CPU_MAX_DEVICES = 16,
    HK_CPU_MULTIPROCESSORS = 4,
    HK_CPU_WARP_SIZE = 32,
    HK_CPU_THREADS_PER_MULTIPROCESSOR = 2048,
    HK_CPU_BLOCKS_PER_MULTIPROCESSOR = 32,
    HK_CPU_SHARED_WITHOUT_OPT_IN = 48 * 1024,
    HK_CPU_SHARED_RESERVED_PER_BLOCK = 1024,
    HK_CPU_SHARED_PER_MULTIPROCESSOR =
        HK_CPU_MAX_SHARED_PER_BLOCK + HK_CPU_SHARED_RESERVED_PER_BLOCK,
    HK_CPU_MAX_BLOCK_Z = 64,
    HK_CPU_MAX_GRID_YZ = 65535
};

/* CUDA's answer to a wait from inside a callback. */
enum { HK_CPU_ERROR_NOT_PERMITTED = 800 };

typedef struct hk_cpu_settings {
    uint64_t devices;
    uint64_t threads;
    uint64_t seed;
    uint64_t memory; /* of each device */
    uint64_t host_memory;
    uint64_t pools;
} hk_cpu_settings;

/* A device is its own primary context. */
struct cu_context {
    int ordinal;
    uint64_t used_memory;
};

/* Reads the environment. */
hk_status hk_cpu_settings_load(void);
const hk_cpu_settings *hk_cpu_get_settings(void);

/* NULL if there is no such device, or no current one. */
cu_context *hk_cpu_context(int ordinal);
cu_context *hk_cpu_current(void);

/* One lock guards all state. The functions of queue.h and blocks.h need it held. It is never held
 * while a kernel or a callback runs, since a callback can run finalisers that come back here. */
void hk_cpu_lock(void);
void hk_cpu_unlock(void);

/* Lets go of the lock until another thread announces progress, or a moment has passed. */
void hk_cpu_await_progress(void);
void hk_cpu_announce_progress(void);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define HK_CPU_ENTRY(member, symbol, required, parameters) cu_result hk_cpu_cu_##member parameters;
HK_DRIVER_FUNCTIONS(HK_CPU_ENTRY)
#undef HK_CPU_ENTRY

/* HK_TRY for the driver's results: needs `cu_result result` and a `done:` label. */
#define CU_TRY(call)                                                                               \
    do {                                                                                           \
        result = (call);                                                                           \
        if (result != CU_SUCCESS) goto done;                                                       \
    } while (0)

#define CU_REQUIRE(condition, failure)                                                             \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            result = (failure);                                                                    \
            goto done;                                                                             \
        }                                                                                          \
    } while (0)

#endif
