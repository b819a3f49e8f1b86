/* The entries that describe and launch kernels. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/callbacks.h"
#include "cpu/device/blocks.h"
#include "cpu/device/modules.h"
#include "cpu/device/queue.h"
#include "jit/demangle.h"

enum { EXTRA_BUFFER_POINTER = 1, EXTRA_BUFFER_SIZE = 2 };
enum { FUNCTION_PTX_VERSION = 5, FUNCTION_BINARY_VERSION = 6 };

typedef struct launch_work {
    hk_cpu_work work;
    const cu_function *function;
    hk_cpu_launch launch;
    max_align_t parameters[];
} launch_work;

cu_result hk_cpu_cu_function_attribute(int *value, int attribute, cu_function *function) {
    if (!function) return CU_ERROR_INVALID_HANDLE;
    const hk_cpu_kernel_info *info = function->info;
    cu_result result = CU_SUCCESS;
    hk_cpu_lock();
    switch (attribute) {
    case CU_FUNCTION_MAX_THREADS_PER_BLOCK: *value = (int)info->max_threads_per_block; break;
    case CU_FUNCTION_STATIC_SHARED: *value = (int)info->static_shared; break;
    case CU_FUNCTION_CONSTANT_MEMORY: *value = (int)info->constant_memory; break;
    case CU_FUNCTION_LOCAL_MEMORY: *value = (int)info->local_memory; break;
    case CU_FUNCTION_REGISTERS: *value = (int)info->registers; break;
    case FUNCTION_PTX_VERSION:
    case FUNCTION_BINARY_VERSION: *value = HK_CPU_SM; break;
    case CU_FUNCTION_MAX_DYNAMIC_SHARED: *value = function->max_dynamic_shared; break;
    case CU_FUNCTION_SHARED_CARVEOUT: *value = function->shared_carveout; break;
    default: result = CU_ERROR_INVALID_VALUE;
    }
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_function_set_attribute(cu_function *function, int attribute, int value) {
    if (!function) return CU_ERROR_INVALID_HANDLE;
    int spare_shared = HK_CPU_MAX_SHARED_PER_BLOCK - (int)function->info->static_shared;
    cu_result result = CU_SUCCESS;
    hk_cpu_lock();
    if (attribute == CU_FUNCTION_MAX_DYNAMIC_SHARED && value >= 0 && value <= spare_shared)
        function->max_dynamic_shared = value;
    else if (attribute == CU_FUNCTION_SHARED_CARVEOUT && value >= -1 && value <= 100)
        function->shared_carveout = value;
    else
        result = CU_ERROR_INVALID_VALUE;
    hk_cpu_unlock();
    return result;
}

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t resident_blocks(const cu_function *function, uint64_t threads, uint64_t shared) {
    if (threads > function->info->max_threads_per_block) return 0;
    if (shared > (uint64_t)function->max_dynamic_shared) return 0;
    uint64_t warps = (threads + HK_CPU_WARP_SIZE - 1) / HK_CPU_WARP_SIZE;
    uint64_t by_threads = HK_CPU_THREADS_PER_MULTIPROCESSOR / HK_CPU_WARP_SIZE / warps;
    uint64_t by_shared =
        HK_CPU_SHARED_PER_MULTIPROCESSOR /
        (function->info->static_shared + shared + HK_CPU_SHARED_RESERVED_PER_BLOCK);
    return smaller(HK_CPU_BLOCKS_PER_MULTIPROCESSOR, smaller(by_threads, by_shared));
}

cu_result hk_cpu_cu_occupancy(int *blocks, cu_function *function, int block_size, size_t shared) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    if (!function) return CU_ERROR_INVALID_HANDLE;
    if (block_size <= 0) return CU_ERROR_INVALID_VALUE;
    hk_cpu_lock();
    *blocks = (int)resident_blocks(function, (uint64_t)block_size, shared);
    hk_cpu_unlock();
    return CU_SUCCESS;
}

static uint64_t volume(const uint32_t extent[3]) {
    return (uint64_t)extent[0] * extent[1] * extent[2];
}

static cu_result check_shape(const cu_function *function, const hk_cpu_launch *launch) {
    static const uint32_t max_grid[] = {INT_MAX, HK_CPU_MAX_GRID_YZ, HK_CPU_MAX_GRID_YZ};
    static const uint32_t max_block[] = {HK_CPU_MAX_THREADS_PER_BLOCK, HK_CPU_MAX_THREADS_PER_BLOCK,
                                         HK_CPU_MAX_BLOCK_Z};
    for (int axis = 0; axis < 3; axis++)
        if (launch->grid[axis] == 0 || launch->grid[axis] > max_grid[axis] ||
            launch->block[axis] == 0 || launch->block[axis] > max_block[axis])
            return CU_ERROR_INVALID_VALUE;
    uint64_t resident = resident_blocks(function, volume(launch->block), launch->dynamic_shared);
    if (resident == 0) return CU_ERROR_INVALID_VALUE;
    if (launch->cooperative && volume(launch->grid) > resident * HK_CPU_MULTIPROCESSORS)
        return CU_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    return CU_SUCCESS;
}

static cu_result copy_packed(const hk_cpu_kernel_info *info, void **extra, char *block) {
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; extra[0]; extra += 2) {
        uintptr_t key = (uintptr_t)extra[0];
        if (key == EXTRA_BUFFER_POINTER)
            buffer = extra[1];
        else if (key == EXTRA_BUFFER_SIZE)
            size = extra[1];
        else
            return CU_ERROR_INVALID_VALUE;
    }
    if (info->parameter_count == 0) return CU_SUCCESS;
    const hk_cpu_range *last = &info->parameters[info->parameter_count - 1];
    if (!buffer || !size || *size < last->address + last->size) return CU_ERROR_INVALID_VALUE;
    memcpy(block, buffer, last->address + last->size);
    return CU_SUCCESS;
}

static cu_result copy_parameters(const hk_cpu_kernel_info *info, void **parameters, void **extra,
                                 char *block) {
    if (extra) return parameters ? CU_ERROR_INVALID_VALUE : copy_packed(info, extra, block);
    for (size_t i = 0; i < info->parameter_count; i++) {
        if (!parameters || !parameters[i]) return CU_ERROR_INVALID_VALUE;
        memcpy(block + info->parameters[i].address, parameters[i], info->parameters[i].size);
    }
    return CU_SUCCESS;
}

/* A warning, since an application may show an interrupt without its message. */
static void warn_of_loss(const char *symbol, size_t dropped) {
    hk_error *interrupt = hk_error_take();
    hk_arena arena = {0};
    const char *name = hk_demangle(symbol, &arena).name;
    char others[64] = "";
    if (dropped) (void)snprintf(others, sizeof others, ", and %zu more were dropped", dropped);
    hk_log(HK_LOG_WARNING,
           "a launch of %s was interrupted%s: its output, and whatever is computed from that, is "
           "incomplete",
           name ? name : symbol, others);
    hk_arena_free(&arena);
    hk_error_restore(interrupt);
}

/* A runaway kernel is often launched in a loop, and each launch would need its own interrupt. */
static void abandon_kernel(const cu_function *function) {
    size_t dropped = hk_cpu_cancel_family(function);
    hk_cpu_unlock();
    warn_of_loss(function->symbol, dropped);
    hk_cpu_lock();
}

static hk_status run_launch(hk_cpu_work *work) {
    launch_work *self = (launch_work *)work;
    hk_cpu_view view;
    hk_status status = hk_cpu_view_open(self->function->context, &view);
    if (status != HK_OK) return status;
    self->launch.memory = view.ranges;
    self->launch.memory_count = view.count;
    self->launch.histories = view.histories;
    hk_cpu_unlock();
    status = hk_cpu_kernel_run(self->function->kernel, &self->launch);
    hk_cpu_lock();
    hk_cpu_view_close(&view);
    if (status == HK_ERROR_INTERRUPTED) abandon_kernel(self->function);
    return status;
}

static void finish_launch(hk_cpu_work *work) {
    hk_cpu_module_release(((launch_work *)work)->function->module);
}

static cu_result queue_launch(const cu_function *function, const hk_cpu_launch *shape,
                              const cu_stream *handle, void **parameters, void **extra) {
    cu_result result = CU_SUCCESS;
    cu_stream stream;
    launch_work *queued = NULL;
    hk_cpu_lock();
    CU_TRY(hk_cpu_stream_resolve(handle, &stream));
    CU_REQUIRE(function && function->context == stream.context, CU_ERROR_INVALID_HANDLE);
    CU_TRY(check_shape(function, shape));
    queued = calloc(1, sizeof *queued + function->info->parameter_bytes);
    CU_REQUIRE(queued, CU_ERROR_OUT_OF_MEMORY);
    CU_TRY(copy_parameters(function->info, parameters, extra, (char *)queued->parameters));
    queued->work = (hk_cpu_work){.run = run_launch, .finish = finish_launch, .family = function};
    queued->function = function;
    queued->launch = *shape;
    queued->launch.parameters = queued->parameters;
    queued->launch.multiprocessors = HK_CPU_MULTIPROCESSORS;
    queued->launch.threads = (uint32_t)hk_cpu_get_settings()->threads;
    queued->launch.seed = hk_cpu_get_settings()->seed;
    CU_TRY(hk_cpu_make_room());
    CU_TRY(hk_cpu_submit(&stream, &queued->work, NULL));
    hk_cpu_module_retain(function->module);
    queued = NULL;
done:
    hk_cpu_unlock();
    free(queued);
    return result;
}

cu_result hk_cpu_cu_launch(cu_function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                           unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                           cu_stream *stream, void **parameters, void **extra) {
    hk_cpu_launch shape = {.grid = {grid_x, grid_y, grid_z},
                           .block = {block_x, block_y, block_z},
                           .dynamic_shared = shared};
    return queue_launch(function, &shape, stream, parameters, extra);
}

cu_result hk_cpu_cu_launch_cooperative(cu_function *function, unsigned grid_x, unsigned grid_y,
                                       unsigned grid_z, unsigned block_x, unsigned block_y,
                                       unsigned block_z, unsigned shared, cu_stream *stream,
                                       void **parameters) {
    hk_cpu_launch shape = {.grid = {grid_x, grid_y, grid_z},
                           .block = {block_x, block_y, block_z},
                           .dynamic_shared = shared,
                           .cooperative = true};
    return queue_launch(function, &shape, stream, parameters, NULL);
}
