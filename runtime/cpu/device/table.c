/* The CPU device's driver table, and the entries that describe devices, contexts and errors. */
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>

#include "cpu/device/failures.h"

enum { DRIVER_VERSION = 13000, LAST_ATTRIBUTE = 147 };

/* Attributes that users may ask for by number, and the runtime does not. */
enum {
    CAN_MAP_HOST_MEMORY = 19,
    REGISTERS_PER_MULTIPROCESSOR = 82,
    BLOCKS_PER_MULTIPROCESSOR = 106,
    SHARED_RESERVED_PER_BLOCK = 111
};

/* The rest are 0, which mostly means "not supported". */
static const int attributes[LAST_ATTRIBUTE + 1] = {
    [CU_DEVICE_MAX_THREADS_PER_BLOCK] = HK_CPU_MAX_THREADS_PER_BLOCK,
    [CU_DEVICE_MAX_BLOCK_X] = HK_CPU_MAX_THREADS_PER_BLOCK,
    [CU_DEVICE_MAX_BLOCK_X + 1] = HK_CPU_MAX_THREADS_PER_BLOCK,
    [CU_DEVICE_MAX_BLOCK_X + 2] = HK_CPU_MAX_BLOCK_Z,
    [CU_DEVICE_MAX_GRID_X] = INT_MAX,
    [CU_DEVICE_MAX_GRID_X + 1] = HK_CPU_MAX_GRID_YZ,
    [CU_DEVICE_MAX_GRID_X + 2] = HK_CPU_MAX_GRID_YZ,
    [CU_DEVICE_SHARED_PER_BLOCK] = HK_CPU_SHARED_WITHOUT_OPT_IN,
    [CU_DEVICE_CONSTANT_MEMORY] = 64 * 1024,
    [CU_DEVICE_WARP_SIZE] = HK_CPU_WARP_SIZE,
    [CU_DEVICE_REGISTERS_PER_BLOCK] = 64 * 1024,
    [CU_DEVICE_MULTIPROCESSORS] = HK_CPU_MULTIPROCESSORS,
    [CU_DEVICE_L2_CACHE_SIZE] = 4 * 1024 * 1024,
    [CU_DEVICE_MAX_THREADS_PER_MULTIPROCESSOR] = HK_CPU_THREADS_PER_MULTIPROCESSOR,
    [CU_DEVICE_UNIFIED_ADDRESSING] = 1,
    [CU_DEVICE_SM_MAJOR] = HK_CPU_SM / 10,
    [CU_DEVICE_SM_MINOR] = HK_CPU_SM % 10,
    [CU_DEVICE_SHARED_PER_MULTIPROCESSOR] = HK_CPU_SHARED_PER_MULTIPROCESSOR,
    [CU_DEVICE_MANAGED_MEMORY] = 1,
    [CU_DEVICE_COOPERATIVE_LAUNCH] = 1,
    [CU_DEVICE_SHARED_PER_BLOCK_OPT_IN] = HK_CPU_MAX_SHARED_PER_BLOCK,
    [CAN_MAP_HOST_MEMORY] = 1,
    [REGISTERS_PER_MULTIPROCESSOR] = 64 * 1024,
    [BLOCKS_PER_MULTIPROCESSOR] = HK_CPU_BLOCKS_PER_MULTIPROCESSOR,
    [SHARED_RESERVED_PER_BLOCK] = HK_CPU_SHARED_RESERVED_PER_BLOCK,
};

typedef struct error_words {
    cu_result result;
    const char *name;
    const char *text;
} error_words;

static const error_words errors[] = {
    {CU_SUCCESS, "CUDA_SUCCESS", "no error"},
    {CU_ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "an argument or address is out of range"},
    {CU_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {CU_ERROR_INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE", "there is no such device"},
    {CU_ERROR_INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT", "this thread has no current context"},
    {CU_ERROR_NO_BINARY_FOR_GPU, "CUDA_ERROR_NO_BINARY_FOR_GPU", "the CPU device runs only PTX"},
    {CU_ERROR_INVALID_PTX, "CUDA_ERROR_INVALID_PTX", "the PTX was refused"},
    {CU_ERROR_INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE",
     "a handle is invalid, or belongs to another device"},
    {CU_ERROR_NOT_FOUND, "CUDA_ERROR_NOT_FOUND", "there is no such symbol"},
    {CU_ERROR_NOT_READY, "CUDA_ERROR_NOT_READY", "the work has not finished"},
    {CU_ERROR_LAUNCH_FAILED, "CUDA_ERROR_LAUNCH_FAILED", "queued work failed"},
    {CU_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE",
     "the blocks of a cooperative launch do not all fit on the device at once"},
    {HK_CPU_ERROR_NOT_PERMITTED, "CUDA_ERROR_NOT_PERMITTED",
     "a callback or signal handler cannot wait for the device while its thread runs a kernel"},
    {CU_ERROR_NOT_SUPPORTED, "CUDA_ERROR_NOT_SUPPORTED", "the device does not support this"},
};

static atomic_size_t limits[CU_LAST_LIMIT + 1] = {HK_MAX_LOCAL_BYTES, 1 << 20};
static cu_context contexts[HK_CPU_MAX_DEVICES];
static _Thread_local cu_context *current;

cu_context *hk_cpu_context(int ordinal) {
    bool exists = ordinal >= 0 && (uint64_t)ordinal < hk_cpu_get_settings()->devices;
    return exists ? &contexts[ordinal] : NULL;
}

cu_context *hk_cpu_current(void) { return current; }

static const error_words *find_error(cu_result result) {
    for (size_t i = 0; i < HK_COUNT(errors); i++)
        if (errors[i].result == result) return &errors[i];
    return NULL;
}

cu_result hk_cpu_cu_error_name(cu_result error, const char **name) {
    const error_words *words = find_error(error);
    *name = words ? words->name : NULL;
    return words ? CU_SUCCESS : CU_ERROR_INVALID_VALUE;
}

cu_result hk_cpu_cu_error_text(cu_result error, const char **text) {
    const error_words *words = find_error(error);
    *text = words ? words->text : NULL;
    return words ? CU_SUCCESS : CU_ERROR_INVALID_VALUE;
}

cu_result hk_cpu_cu_init(unsigned flags) { return flags ? CU_ERROR_INVALID_VALUE : CU_SUCCESS; }

cu_result hk_cpu_cu_version(int *version) {
    *version = DRIVER_VERSION;
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_limit_get(size_t *value, int limit) {
    if (limit < 0 || limit > CU_LAST_LIMIT) return CU_ERROR_INVALID_VALUE;
    *value = limit == CU_LIMIT_HEAP_SIZE ? hk_heap_size() : atomic_load(&limits[limit]);
    return CU_SUCCESS;
}

/* Only the heap's has an effect: the stack is as large as it can be, and printf has no bound. */
cu_result hk_cpu_cu_limit_set(int limit, size_t value) {
    if (limit < 0 || limit > CU_LAST_LIMIT) return CU_ERROR_INVALID_VALUE;
    if (limit == CU_LIMIT_HEAP_SIZE)
        return hk_heap_resize(value) ? CU_SUCCESS : CU_ERROR_INVALID_VALUE;
    if (limit == CU_LIMIT_STACK_SIZE && value > HK_MAX_LOCAL_BYTES) return CU_ERROR_INVALID_VALUE;
    atomic_store(&limits[limit], value);
    return CU_SUCCESS;
}

/* The device reports a generation that has no tensor maps. */
cu_result hk_cpu_cu_tensor_map_encode(cu_tensor_map *map, int type, uint32_t rank, void *first,
                                      const uint64_t *shape, const uint64_t *strides,
                                      const uint32_t *tile, const uint32_t *steps, int interleave,
                                      int swizzle, int promotion, int fill) {
    (void)map, (void)type, (void)rank, (void)first, (void)shape, (void)strides, (void)tile;
    (void)steps, (void)interleave, (void)swizzle, (void)promotion, (void)fill;
    return CU_ERROR_NOT_SUPPORTED;
}

cu_result hk_cpu_cu_profiler_start(void) { return CU_SUCCESS; }
cu_result hk_cpu_cu_profiler_stop(void) { return CU_SUCCESS; }

cu_result hk_cpu_cu_device_count(int *count) {
    *count = (int)hk_cpu_get_settings()->devices;
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_device_get(int *device, int ordinal) {
    if (!hk_cpu_context(ordinal)) return CU_ERROR_INVALID_DEVICE;
    *device = ordinal;
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_device_name(char *name, int capacity, int device) {
    if (!hk_cpu_context(device)) return CU_ERROR_INVALID_DEVICE;
    if (capacity <= 0) return CU_ERROR_INVALID_VALUE;
    (void)snprintf(name, (size_t)capacity, "hotkiln CPU device");
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_device_attribute(int *value, int attribute, int device) {
    if (!hk_cpu_context(device)) return CU_ERROR_INVALID_DEVICE;
    if (attribute < 1 || attribute > LAST_ATTRIBUTE) return CU_ERROR_INVALID_VALUE;
    *value = attribute == CU_DEVICE_MEMORY_POOLS ? (int)hk_cpu_get_settings()->pools
                                                 : attributes[attribute];
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_device_memory(size_t *bytes, int device) {
    if (!hk_cpu_context(device)) return CU_ERROR_INVALID_DEVICE;
    *bytes = hk_cpu_get_settings()->memory;
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_context_retain(cu_context **context, int device) {
    *context = hk_cpu_context(device);
    return *context ? CU_SUCCESS : CU_ERROR_INVALID_DEVICE;
}

cu_result hk_cpu_cu_context_get(cu_context **context) {
    *context = current;
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_context_set(cu_context *context) {
    bool known = !context;
    for (int i = 0; !known && hk_cpu_context(i); i++) known = context == &contexts[i];
    if (!known) return CU_ERROR_INVALID_CONTEXT;
    current = context;
    return CU_SUCCESS;
}

#define MEMBER(member, symbol, required, parameters) .member = hk_cpu_cu_##member,
static const hk_driver table = {
    .explain_failure = hk_cpu_explain_failure, .finds_hazards = true, HK_DRIVER_FUNCTIONS(MEMBER)};

hk_status hk_cpu_driver(const hk_driver **driver) {
    static bool ready;
    hk_status status = HK_OK;
    *driver = NULL;
    hk_cpu_lock();
    if (!ready) {
        HK_TRY(hk_cpu_settings_load());
        for (int i = 0; i < HK_CPU_MAX_DEVICES; i++) contexts[i].ordinal = i;
        ready = true;
    }
    *driver = &table;
done:
    hk_cpu_unlock();
    return status;
}
