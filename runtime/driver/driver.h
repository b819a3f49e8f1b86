/* The driver table: the seam between the runtime and a device. dlsym fills it for GPUs and cpu/
 * fills it for the CPU device. Each entry has the contract of the CUDA function it names. */
#ifndef HK_DRIVER_DRIVER_H
#define HK_DRIVER_DRIVER_H

#include <hotkiln/status.h>

#include "driver/constants.h"

typedef int cu_result;
typedef uint64_t cu_address;
typedef struct cu_context cu_context;
typedef struct cu_stream cu_stream;
typedef struct cu_event cu_event;
typedef struct cu_module cu_module;
typedef struct cu_function cu_function;
typedef struct cu_pool cu_pool;
typedef struct cu_linker cu_linker;
typedef struct cu_graph cu_graph;
typedef struct cu_node cu_node;
typedef struct cu_executable cu_executable;

typedef struct cu_pool_properties {
    int allocation_type;
    int handle_types;
    int location_type;
    int location_id;
    unsigned char reserved[72];
} cu_pool_properties;

/* One side of a CUDA_MEMCPY3D. */
typedef struct cu_rows {
    size_t x, y, z, level;
    int memory_type;
    void *host;
    cu_address device; /* also for CU_MEMORY_TYPE_UNIFIED */
    void *array;
    void *reserved;
    size_t pitch;
    size_t slice_rows;
} cu_rows;

typedef struct cu_rows_copy {
    cu_rows source;
    cu_rows target;
    size_t width, height, depth;
} cu_rows_copy;

/* A CUDA_KERNEL_NODE_PARAMS_v1. */
typedef struct cu_launch_node {
    cu_function *function;
    unsigned grid[3];
    unsigned block[3];
    unsigned shared;
    void **parameters;
    void **extra;
} cu_launch_node;

/* A CUDA_MEMSET_NODE_PARAMS_v1. */
typedef struct cu_fill_node {
    cu_address target;
    size_t pitch;
    unsigned value;
    unsigned element_size;
    size_t width, height;
} cu_fill_node;

typedef struct cu_tensor_map {
    uint64_t words[16];
} cu_tensor_map;

/* X(member, exact symbol, required, parameters). A bare name can be an older ABI of the function,
 * and the newest suffix can take other arguments, so each version is fixed here. */
/* clang-format off */
#define HK_DRIVER_FUNCTIONS(X) \
    X(init, cuInit, true, (unsigned flags)) \
    X(version, cuDriverGetVersion, true, (int *version)) \
    X(error_name, cuGetErrorName, true, (cu_result error, const char **name)) \
    X(error_text, cuGetErrorString, true, (cu_result error, const char **text)) \
    X(device_count, cuDeviceGetCount, true, (int *count)) \
    X(device_get, cuDeviceGet, true, (int *device, int ordinal)) \
    X(device_name, cuDeviceGetName, true, (char *name, int capacity, int device)) \
    X(device_attribute, cuDeviceGetAttribute, true, (int *value, int attribute, int device)) \
    X(device_memory, cuDeviceTotalMem_v2, true, (size_t *bytes, int device)) \
    X(context_retain, cuDevicePrimaryCtxRetain, true, (cu_context **context, int device)) \
    X(context_get, cuCtxGetCurrent, true, (cu_context **context)) \
    X(context_set, cuCtxSetCurrent, true, (cu_context *context)) \
    X(context_synchronize, cuCtxSynchronize, true, (void)) \
    X(limit_get, cuCtxGetLimit, true, (size_t *value, int limit)) \
    X(limit_set, cuCtxSetLimit, true, (int limit, size_t value)) \
    X(profiler_start, cuProfilerStart, false, (void)) \
    X(profiler_stop, cuProfilerStop, false, (void)) \
    X(memory_info, cuMemGetInfo_v2, true, (size_t *free_bytes, size_t *total_bytes)) \
    X(memory_alloc, cuMemAlloc_v2, true, (cu_address *address, size_t size)) \
    X(memory_alloc_managed, cuMemAllocManaged, true, (cu_address *address, size_t size, unsigned flags)) \
    X(memory_free, cuMemFree_v2, true, (cu_address address)) \
    X(host_alloc, cuMemHostAlloc, true, (void **pointer, size_t size, unsigned flags)) \
    X(host_free, cuMemFreeHost, true, (void *pointer)) \
    X(host_register, cuMemHostRegister_v2, true, (void *pointer, size_t size, unsigned flags)) \
    X(host_unregister, cuMemHostUnregister, true, (void *pointer)) \
    X(pointer_attribute, cuPointerGetAttribute, true, (void *value, int attribute, cu_address address)) \
    X(copy_to_device, cuMemcpyHtoDAsync_v2, true, (cu_address target, const void *source, size_t size, cu_stream *stream)) \
    X(copy_to_host, cuMemcpyDtoHAsync_v2, true, (void *target, cu_address source, size_t size, cu_stream *stream)) \
    X(copy, cuMemcpyAsync, true, (cu_address target, cu_address source, size_t size, cu_stream *stream)) \
    X(copy_on_device, cuMemcpyDtoDAsync_v2, true, (cu_address target, cu_address source, size_t size, cu_stream *stream)) \
    X(copy_rows, cuMemcpy3DAsync_v2, true, (const cu_rows_copy *copy, cu_stream *stream)) \
    X(fill, cuMemsetD8Async, true, (cu_address target, unsigned char byte, size_t size, cu_stream *stream)) \
    X(fill_16, cuMemsetD16Async, true, (cu_address target, unsigned short value, size_t count, cu_stream *stream)) \
    X(fill_32, cuMemsetD32Async, true, (cu_address target, unsigned value, size_t count, cu_stream *stream)) \
    X(fill_rows_8, cuMemsetD2D8Async, true, (cu_address target, size_t pitch, unsigned char value, size_t width, size_t height, cu_stream *stream)) \
    X(fill_rows_16, cuMemsetD2D16Async, true, (cu_address target, size_t pitch, unsigned short value, size_t width, size_t height, cu_stream *stream)) \
    X(fill_rows_32, cuMemsetD2D32Async, true, (cu_address target, size_t pitch, unsigned value, size_t width, size_t height, cu_stream *stream)) \
    X(pool_create, cuMemPoolCreate, false, (cu_pool **pool, const cu_pool_properties *properties)) \
    X(pool_set_attribute, cuMemPoolSetAttribute, false, (cu_pool *pool, int attribute, void *value)) \
    X(pool_get_attribute, cuMemPoolGetAttribute, false, (cu_pool *pool, int attribute, void *value)) \
    X(pool_trim, cuMemPoolTrimTo, false, (cu_pool *pool, size_t keep)) \
    X(pool_alloc, cuMemAllocFromPoolAsync, false, (cu_address *address, size_t size, cu_pool *pool, cu_stream *stream)) \
    X(pool_free, cuMemFreeAsync, false, (cu_address address, cu_stream *stream)) \
    X(stream_create, cuStreamCreate, true, (cu_stream **stream, unsigned flags)) \
    X(stream_destroy, cuStreamDestroy_v2, true, (cu_stream *stream)) \
    X(stream_synchronize, cuStreamSynchronize, true, (cu_stream *stream)) \
    X(stream_query, cuStreamQuery, true, (cu_stream *stream)) \
    X(stream_wait_event, cuStreamWaitEvent, true, (cu_stream *stream, cu_event *event, unsigned flags)) \
    X(event_create, cuEventCreate, true, (cu_event **event, unsigned flags)) \
    X(event_destroy, cuEventDestroy_v2, true, (cu_event *event)) \
    X(event_record, cuEventRecord, true, (cu_event *event, cu_stream *stream)) \
    X(event_synchronize, cuEventSynchronize, true, (cu_event *event)) \
    X(event_query, cuEventQuery, true, (cu_event *event)) \
    X(event_elapsed, cuEventElapsedTime, true, (float *milliseconds, cu_event *start, cu_event *end)) \
    X(module_load, cuModuleLoadDataEx, true, (cu_module **module, const void *image, unsigned option_count, int *options, void **values)) \
    X(module_unload, cuModuleUnload, true, (cu_module *module)) \
    X(module_function, cuModuleGetFunction, true, (cu_function **function, cu_module *module, const char *symbol)) \
    X(module_global, cuModuleGetGlobal_v2, true, (cu_address *address, size_t *size, cu_module *module, const char *symbol)) \
    X(link_create, cuLinkCreate_v2, true, (unsigned option_count, int *options, void **values, cu_linker **linker)) \
    X(link_add, cuLinkAddData_v2, true, (cu_linker *linker, int input_type, void *data, size_t size, const char *name, unsigned option_count, int *options, void **values)) \
    X(link_complete, cuLinkComplete, true, (cu_linker *linker, void **image, size_t *size)) \
    X(link_destroy, cuLinkDestroy, true, (cu_linker *linker)) \
    X(function_attribute, cuFuncGetAttribute, true, (int *value, int attribute, cu_function *function)) \
    X(function_set_attribute, cuFuncSetAttribute, true, (cu_function *function, int attribute, int value)) \
    X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, true, (int *blocks, cu_function *function, int block_size, size_t shared)) \
    X(graph_create, cuGraphCreate, true, (cu_graph **graph, unsigned flags)) \
    X(graph_destroy, cuGraphDestroy, true, (cu_graph *graph)) \
    X(graph_add_launch, cuGraphAddKernelNode, true, (cu_node **added, cu_graph *graph, cu_node *const *after, size_t count, const cu_launch_node *launch)) \
    X(graph_add_copy, cuGraphAddMemcpyNode, true, (cu_node **added, cu_graph *graph, cu_node *const *after, size_t count, const cu_rows_copy *copy, cu_context *context)) \
    X(graph_add_fill, cuGraphAddMemsetNode, true, (cu_node **added, cu_graph *graph, cu_node *const *after, size_t count, const cu_fill_node *fill, cu_context *context)) \
    X(graph_instantiate, cuGraphInstantiateWithFlags, true, (cu_executable **executable, cu_graph *graph, unsigned long long flags)) \
    X(executable_launch, cuGraphLaunch, true, (cu_executable *executable, cu_stream *stream)) \
    X(executable_destroy, cuGraphExecDestroy, true, (cu_executable *executable)) \
    X(tensor_map_encode, cuTensorMapEncodeTiled, false, (cu_tensor_map *map, int type, uint32_t rank, void *first, const uint64_t *shape, const uint64_t *strides, const uint32_t *tile, const uint32_t *steps, int interleave, int swizzle, int promotion, int fill)) \
    X(launch, cuLaunchKernel, true, (cu_function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, cu_stream *stream, void **parameters, void **extra)) \
    X(launch_cooperative, cuLaunchCooperativeKernel, true, (cu_function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, cu_stream *stream, void **parameters))
/* clang-format on */

typedef struct hk_driver {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define HK_DRIVER_MEMBER(member, symbol, required, parameters) cu_result(*member) parameters;
    HK_DRIVER_FUNCTIONS(HK_DRIVER_MEMBER)
#undef HK_DRIVER_MEMBER

    /* Set by a device that survives its kernels' faults, and NULL for a GPU. After an entry gave
     * CU_ERROR_LAUNCH_FAILED on this thread, this makes the cause the thread's hotkiln error and
     * returns its status: a kernel fault, an interrupt, or no memory to run the kernel. */
    hk_status (*explain_failure)(void);

    /* Whether module_load takes HK_JIT_FIND_HAZARDS. */
    bool finds_hazards;

    /* Whether its linker takes CUDA's device runtime. */
    bool launches_from_kernels;
} hk_driver;

/* NVIDIA's driver, loaded and initialised on the first call. HK_ERROR_NO_GPU if the machine has no
 * GPU; HK_ERROR_DEVICE if it has one that cannot be used. */
hk_status hk_gpu_driver(const hk_driver **driver);

/* The CPU device's table, initialised on the first call. */
hk_status hk_cpu_driver(const hk_driver **driver);

#endif
