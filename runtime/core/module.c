#include "core/module.h"

#include <stdlib.h>

#include "core/buffer.h"
#include "core/context.h"

/* The options that make the driver's JIT and linker explain a refusal. */
typedef struct jit_log {
    int options[3]; /* the last is for the caller */
    void *values[3];
    char text[8192];
} jit_log;

static void open_log(jit_log *log) {
    log->options[0] = CU_JIT_ERROR_LOG;
    log->values[0] = log->text;
    log->options[1] = CU_JIT_ERROR_LOG_SIZE;
    log->values[1] = (void *)(uintptr_t)sizeof log->text;
    log->text[0] = '\0';
}

static const char *cure_for(cu_result result) {
    switch (result) {
    case CU_ERROR_NO_BINARY_FOR_GPU:
        return "the code was built for another GPU: compile it for this one";
    case CU_ERROR_UNSUPPORTED_PTX_VERSION:
        return "the PTX is newer than the driver: update the driver, or use an older NVRTC";
    case CU_ERROR_INVALID_IMAGE:
    case CU_ERROR_INVALID_PTX:
    case CU_ERROR_NOT_FOUND: return "the device refused the code";
    default: return NULL;
    }
}

static hk_status check_loading(hk_device *device, cu_result result, const char *action,
                               const jit_log *log) {
    hk_status status = hk_check(device, result, action);
    const char *cause = *log->text ? log->text : cure_for(result);
    if (status != HK_ERROR_DEVICE || !cause) return status;
    return hk_fail(HK_ERROR_COMPILE, "%s\n%s", hk_last_error(), cause);
}

static hk_status load_image(hk_device *device, const void *image, bool checked,
                            cu_module **native) {
    jit_log log;
    cu_result result = CU_ERROR_OUT_OF_MEMORY;
    for (int attempt = 0; attempt < 2 && result == CU_ERROR_OUT_OF_MEMORY; attempt++) {
        hk_status status = attempt ? hk_reclaim(device) : HK_OK;
        if (status != HK_OK) return status;
        open_log(&log);
        log.options[2] = HK_JIT_FIND_HAZARDS;
        result = device->driver->module_load(
            native, image, 2 + (checked && device->driver->finds_hazards), log.options, log.values);
    }
    return check_loading(device, result, "loading a module", &log);
}

static hk_status link_and_load(hk_device *device, hk_program *const *programs, size_t count,
                               cu_module **native) {
    hk_status status = HK_OK;
    const hk_driver *driver = device->driver;
    cu_linker *linker = NULL;
    void *linked = NULL;
    size_t size = 0;
    jit_log log;
    open_log(&log);
    HK_TRY(HK_CALL(device, link_create, 2, log.options, log.values, &linker));
    cu_result result = CU_SUCCESS;
    for (size_t i = 0; i < count && result == CU_SUCCESS; i++) {
        void *image = (void *)hk_program_image(programs[i], &size);
        bool is_ptx = hk_program_is_ptx(programs[i]);
        result = driver->link_add(linker, is_ptx ? CU_LINK_INPUT_PTX : CU_LINK_INPUT_CUBIN, image,
                                  size + is_ptx, "program", 0, NULL, NULL);
    }
    if (result == CU_SUCCESS) result = driver->link_complete(linker, &linked, &size);
    HK_TRY(check_loading(device, result, "linking", &log));
    HK_TRY(load_image(device, linked, hk_program_is_checked(programs[0]), native));
done:
    if (linker) (void)driver->link_destroy(linker);
    return status;
}

static void destroy_module(hk_disposal *disposal) {
    hk_module *module = (hk_module *)disposal;
    (void)module->device->driver->module_unload(module->native);
    hk_map_free(&module->kernels, hk_kernel_free);
    for (size_t i = 0; i < module->program_count; i++) hk_program_release(module->programs[i]);
    pthread_mutex_destroy(&module->lock);
    free(module);
}

static hk_status create_module(hk_device *device, hk_program *const *programs, size_t count,
                               bool link, hk_module **created) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    size_t size = 0;
    hk_module *module = calloc(1, sizeof *module + count * sizeof(hk_program *));
    HK_REQUIRE_MEMORY(module);
    HK_TRY(hk_enter(device, &scope));
    hk_dispose_of_oldest_finished(device);
    HK_TRY(link ? link_and_load(device, programs, count, &module->native)
                : load_image(device, hk_program_image(programs[0], &size),
                             hk_program_is_checked(programs[0]), &module->native));
    module->disposal.destroy = destroy_module;
    hk_refcount_init(&module->references);
    module->device = device;
    pthread_mutex_init(&module->lock, NULL);
    module->program_count = count;
    for (size_t i = 0; i < count; i++) module->programs[i] = hk_program_retain(programs[i]);
    *created = module;
done:
    if (status != HK_OK) free(module);
    hk_leave(&scope);
    return status;
}

hk_status hk_module_load(hk_device *device, hk_program *program, hk_module **module) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(module);
    *module = NULL;
    HK_REQUIRE_ARG(device);
    HK_REQUIRE_ARG(program);
    HK_TRY(create_module(device, &program, 1, false, module));
done:
    return status;
}

hk_status hk_module_link(hk_device *device, hk_program *const *programs, size_t count,
                         hk_module **module) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(module);
    *module = NULL;
    HK_REQUIRE_ARG(device);
    HK_REQUIRE(count > 0 && programs, HK_ERROR_VALUE, "there are no programs to link");
    for (size_t i = 0; i < count; i++) HK_REQUIRE_ARG(programs[i]);
    HK_TRY(create_module(device, programs, count, true, module));
done:
    return status;
}

typedef hk_status (*compile_function)(const char *input, const hk_compile_options *options,
                                      const hk_target *target, hk_program **program);

static hk_status compile_module(hk_device *device, compile_function compile, const char *input,
                                const hk_compile_options *options, hk_module **module) {
    hk_status status = HK_OK;
    hk_program *program = NULL;
    HK_REQUIRE(module, HK_ERROR_VALUE, "compiling a module: `module` is NULL");
    *module = NULL;
    HK_REQUIRE(device, HK_ERROR_VALUE, "compiling a module: `device` is NULL");
    HK_TRY(hk_refuse_fork());
    HK_TRY(compile(input, options, &device->target, &program));
    HK_TRY(create_module(device, &program, 1, options && options->relocatable, module));
done:
    hk_program_release(program);
    return status;
}

hk_status hk_module_compile(hk_device *device, const char *source,
                            const hk_compile_options *options, hk_module **module) {
    return compile_module(device, hk_program_compile, source, options, module);
}

hk_status hk_module_compile_file(hk_device *device, const char *path,
                                 const hk_compile_options *options, hk_module **module) {
    return compile_module(device, hk_program_compile_file, path, options, module);
}

hk_module *hk_module_retain(hk_module *module) {
    if (module) hk_refcount_retain(&module->references);
    return module;
}

void hk_module_release(hk_module *module) {
    if (!module || hk_is_forked() || !hk_refcount_release(&module->references)) return;
    hk_scope scope = {0};
    hk_enter_quietly(module->device, &scope);
    hk_dispose_after(module->device, &module->usage, &module->disposal);
    hk_leave(&scope);
}

hk_device *hk_module_device(const hk_module *module) { return module ? module->device : NULL; }
size_t hk_module_program_count(const hk_module *module) {
    return module ? module->program_count : 0;
}

hk_program *hk_module_program(const hk_module *module, size_t index) {
    return index < hk_module_program_count(module) ? module->programs[index] : NULL;
}

static hk_status find_global(hk_module *module, const char *name, cu_address *address,
                             size_t *size) {
    hk_status status = HK_ERROR_NOT_FOUND;
    const char *symbol = NULL;
    for (size_t i = 0; i < module->program_count && status == HK_ERROR_NOT_FOUND; i++)
        status = hk_program_find_global(module->programs[i], name, &symbol);
    if (status != HK_OK) return status;
    cu_result result = module->device->driver->module_global(address, size, module->native, symbol);
    if (result == CU_ERROR_NOT_FOUND)
        return hk_fail(HK_ERROR_NOT_FOUND,
                       "the module has no global `%s`; one that no kernel uses may be dropped",
                       name);
    return hk_check(module->device, result, "finding a global");
}

static void release_owner(void *module) { hk_module_release(module); }

hk_status hk_module_global(hk_module *module, const char *name, hk_buffer **buffer) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    cu_address address = 0;
    size_t size = 0;
    HK_REQUIRE_ARG(buffer);
    *buffer = NULL;
    HK_REQUIRE_ARG(module);
    HK_REQUIRE_ARG(name);
    HK_TRY(hk_enter(module->device, &scope));
    HK_TRY(find_global(module, name, &address, &size));
    HK_TRY(hk_buffer_borrow(module->device, HK_MEMORY_DEVICE, address, size, buffer));
    (*buffer)->module_usage = &module->usage;
    (*buffer)->release = release_owner;
    (*buffer)->owner = hk_module_retain(module);
done:
    hk_leave(&scope);
    return status;
}
