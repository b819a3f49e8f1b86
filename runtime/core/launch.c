/* The launch itself. With device arguments it allocates, locks and formats nothing. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/options.h"
#include "core/buffer.h"
#include "core/capture.h"
#include "core/checked.h"
#include "core/context.h"
#include "core/host_arguments.h"

enum { ARGS_ON_STACK = 64 };

static hk_status check_extents(const hk_launch *call, const char *what, const int64_t extents[3],
                               int64_t lowest, const int64_t limits[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (extents[axis] < lowest || extents[axis] > limits[axis])
            return hk_fail(HK_ERROR_VALUE,
                           "%s: a %s of %" PRId64 " in %c is outside the limits of %" PRId64
                           " to %" PRId64 " on %s",
                           call->kernel->attributes.name, what, extents[axis], "xyz"[axis], lowest,
                           limits[axis], call -> stream -> device -> id);
    return HK_OK;
}

static int64_t volume(const int64_t extents[3]) { return extents[0] * extents[1] * extents[2]; }

static hk_status check_geometry(const hk_launch *call) {
    hk_status status = HK_OK;
    const hk_device_properties *device = &call->stream->device->properties;
    const hk_kernel_properties *kernel = &call->kernel->attributes;
    HK_TRY(check_extents(call, "block", call->options->block, 1, device->max_block));
    HK_TRY(check_extents(call, "grid", call->options->grid, 0, device->max_grid));
    int64_t threads = volume(call->options->block);
    HK_REQUIRE(threads <= device->max_threads_per_block, HK_ERROR_VALUE,
               "%s: a block of %" PRId64 " threads is over the limit of %d on %s", kernel->name,
               threads, device->max_threads_per_block, device->id);
    HK_REQUIRE(threads <= kernel->max_threads_per_block, HK_ERROR_VALUE,
               "%s: a block of %" PRId64 " threads is over this kernel's limit of %d, which its "
               "__launch_bounds__ or its %d registers a thread set",
               kernel->name, threads, kernel->max_threads_per_block, kernel->registers);
done:
    return status;
}

static hk_status check_cooperative(const hk_launch *call) {
    hk_status status = HK_OK;
    const hk_device_properties *device = &call->stream->device->properties;
    const hk_launch_options *options = call->options;
    int32_t each = 0;
    HK_REQUIRE(device->cooperative_launch, HK_ERROR_DEVICE, "%s has no cooperative launch",
               device->id);
    HK_TRY(hk_kernel_occupancy(call->kernel, volume(options->block), options->shared, &each));
    int64_t limit = (int64_t)each * device->multiprocessors;
    HK_REQUIRE(volume(options->grid) <= limit, HK_ERROR_VALUE,
               "%s: a cooperative grid of %" PRId64 " blocks is over the limit of %" PRId64
               " that %s can run at once",
               call->kernel->attributes.name, volume(options->grid), limit, device->id);
done:
    return status;
}

static hk_status order_after_earlier_work(const hk_launch *call) {
    hk_status status = HK_OK;
    const hk_parameter *parameters = call->kernel->signature->parameters;
    for (size_t i = 0; i < call->arg_count; i++) {
        const hk_arg *arg = &call->args[i];
        if (arg->kind == HK_ARG_POINTER && arg->buffer)
            HK_TRY(hk_buffer_note(arg->buffer, call->stream, hk_access_of(&parameters[i], arg)));
    }
    HK_TRY(hk_usage_note(&call->kernel->module->usage, call->stream, HK_ACCESS_READ));
done:
    return status;
}

static cu_result call_driver(const hk_launch *call) {
    const hk_driver *driver = call->stream->device->driver;
    const int64_t *grid = call->options->grid;
    const int64_t *block = call->options->block;
    unsigned shared = (unsigned)call->options->shared;
    if (call->options->cooperative)
        return driver->launch_cooperative(call->kernel->native, grid[0], grid[1], grid[2], block[0],
                                          block[1], block[2], shared, call->stream->native,
                                          call->values);
    return driver->launch(call->kernel->native, grid[0], grid[1], grid[2], block[0], block[1],
                          block[2], shared, call->stream->native, call->values, NULL);
}

static hk_status enqueue(const hk_launch *call) {
    hk_status status = HK_OK;
    hk_device *device = call->stream->device;
    const char *name = call->kernel->attributes.name;
    HK_TRY(order_after_earlier_work(call));
    cu_result result = call_driver(call);
    /* The driver finds a kernel's local memory at its launch. */
    if (result == CU_ERROR_OUT_OF_MEMORY) {
        HK_TRY(hk_reclaim(device));
        result = call_driver(call);
    }
    status = hk_check(device, result, "the launch");
    if (status == HK_OK) hk_note_launch(&device->failures, name);
    if (status == HK_ERROR_DEVICE) hk_set_error("%s: %s", name, hk_last_error());
done:
    return status;
}

hk_status hk_launch_run(const hk_launch *call) {
    if (hk_is_capturing(call->stream)) return hk_capture_launch(call);
    return call->kernel->module->checks ? hk_launch_checked(call, enqueue) : enqueue(call);
}

/* A replay would not see changes to host memory, nor copy results back. */
static hk_status refuse_host_pointers(const hk_launch *call) {
    for (size_t i = 0; i < call->arg_count; i++) {
        const hk_binding binding = hk_binding_of(call->kernel, call->args, i);
        if (binding.arg->kind == HK_ARG_HOST && hk_takes_address(binding.parameter))
            return hk_refuse(&binding, HK_ERROR_VALUE,
                             "a graph cannot use host memory: copy it to the device first");
    }
    return HK_OK;
}

static hk_status enqueue_with_host_arrays(const hk_launch *call) {
    hk_status status = HK_OK;
    hk_host_arguments hosts = {0};
    if (hk_is_capturing(call->stream)) HK_TRY(refuse_host_pointers(call));
    HK_TRY(hk_host_arguments_upload(&hosts, call->kernel, call->stream, call->args, call->slots));
    HK_TRY(hk_launch_run(call));
    HK_TRY(hk_host_arguments_download(&hosts, call->stream));
done:
    hk_host_arguments_free(&hosts);
    return status;
}

static hk_status check_and_enqueue(const hk_launch *call) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    bool has_host_arrays = false;
    HK_TRY(hk_enter(call->stream->device, &scope));
    HK_TRY(check_geometry(call));
    for (size_t i = 0; i < call->arg_count; i++) {
        const hk_binding binding = hk_binding_of(call->kernel, call->args, i);
        HK_TRY(hk_bind(&binding, &call->slots[i], &call->values[i]));
        has_host_arrays |= call->args[i].kind == HK_ARG_HOST;
    }
    if (call->options->shared) HK_TRY(hk_kernel_allow_shared(call->kernel, call->options->shared));
    if (call->options->cooperative) HK_TRY(check_cooperative(call));
    if (volume(call->options->grid) == 0) goto done;
    HK_TRY(has_host_arrays ? enqueue_with_host_arrays(call) : hk_launch_run(call));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_kernel_launch(hk_kernel *kernel, hk_stream *stream, const hk_launch_options *options,
                           const hk_arg *args, size_t arg_count) {
    hk_status status = HK_OK;
    hk_launch_options completed;
    hk_slot slots[ARGS_ON_STACK];
    void *values[ARGS_ON_STACK];
    hk_launch call = {kernel, stream, options, args, arg_count, slots, values};
    HK_REQUIRE_ARG(kernel);
    HK_REQUIRE_ARG(stream);
    if (arg_count) HK_REQUIRE_ARG(args);
    HK_TRY(hk_refuse_fork());
    HK_TRY(hk_require_device(stream, kernel->module->device, "kernel"));
    if (arg_count != kernel->signature->parameter_count)
        return hk_refuse_argument_count(kernel, arg_count);
    if (!options || options->struct_size != sizeof completed) {
        hk_launch_options_init(&completed);
        HK_TRY(hk_options_read(&completed, options, "hk_launch_options"));
        call.options = &completed;
    }
    if (arg_count > ARGS_ON_STACK) {
        call.slots = calloc(arg_count, sizeof *slots);
        call.values = calloc(arg_count, sizeof *values);
        HK_REQUIRE_MEMORY(call.slots && call.values);
    }
    HK_TRY(check_and_enqueue(&call));
done:
    if (call.slots != slots) free(call.slots);
    if (call.values != values) free(call.values);
    return status;
}
