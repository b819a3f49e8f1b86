/* Devices: the GPUs, and the CPU device that runs the same kernels without one. */
#ifndef HOTKILN_DEVICE_H
#define HOTKILN_DEVICE_H

#include <hotkiln/program.h>

typedef struct hk_device hk_device;

typedef enum hk_device_kind { HK_DEVICE_GPU = 0, HK_DEVICE_CPU = 1 } hk_device_kind;

/* Under HOTKILN_ARCH, `sm` and the shared memory limits are the older GPU's. Only ever grows. */
typedef struct hk_device_properties {
    const char *id;   /* "gpu:0" */
    const char *name; /* "Tesla T4" */
    hk_device_kind kind;
    int32_t ordinal;
    int32_t sm; /* compute capability: 75 for 7.5 */
    int32_t hardware_sm;
    int32_t driver_version;
    int32_t multiprocessors;
    int32_t max_threads_per_block;
    int32_t max_threads_per_multiprocessor;
    int64_t max_block[3];
    int64_t max_grid[3];
    uint64_t total_memory;
    uint64_t l2_cache_size;
    uint64_t max_shared_per_block; /* static and dynamic together */
    uint64_t shared_per_multiprocessor;
    bool memory_pools;
    bool managed_memory;
    bool cooperative_launch;
} hk_device_properties;

/* A machine with no GPU has 0 of them; a GPU that cannot be used is an error. */
HK_API hk_status hk_device_count(hk_device_kind kind, int32_t *count);

/* `id` is "gpu", "gpu:N", "cpu" or "cpu:N". One id always gives the same handle. */
HK_API hk_status hk_device_open(const char *id, hk_device **device);

/* Opens HOTKILN_DEVICE, else the first GPU. If the machine has no GPU, `cpu_fallback` gives the
 * CPU device and one warning instead of HK_ERROR_NO_GPU. */
HK_API hk_status hk_device_open_default(bool cpu_fallback, hk_device **device);

/* A device lasts as long as the process, so these are optional. */
HK_API hk_device *hk_device_retain(hk_device *device);
HK_API void hk_device_release(hk_device *device);

HK_API const hk_device_properties *hk_device_get_properties(const hk_device *device);
HK_API const hk_target *hk_device_target(const hk_device *device);

/* Any attribute, by its number in CUDA's CUdevice_attribute. */
HK_API hk_status hk_device_attribute(hk_device *device, int32_t attribute, int32_t *value);

/* A resource of kernels, such as their stack or malloc's heap, by its number in CUDA's CUlimit. The
 * device may round a new value. */
HK_API hk_status hk_device_limit(hk_device *device, int32_t limit, uint64_t *value);
HK_API hk_status hk_device_set_limit(hk_device *device, int32_t limit, uint64_t value);

/* Tells a profiler that runs the process to start or stop recording. Harmless without one. */
HK_API hk_status hk_device_set_profiling(hk_device *device, bool is_on);

/* Waits for all work on the device. */
HK_API hk_status hk_device_synchronize(hk_device *device);

/* Makes the device's primary context this thread's current one, for other CUDA libraries. Every
 * other function restores the context that it found, except that a thread with none keeps gpu:0's
 * once it has used gpu:0, as it would with the CUDA runtime. */
HK_API hk_status hk_device_make_current(hk_device *device);

/* That CUcontext. */
HK_API hk_status hk_device_native_context(hk_device *device, uintptr_t *context);

#endif
