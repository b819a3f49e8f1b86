#include "core/module.h"

#include <stdlib.h>

#include "core/buffer.h"
#include "core/checked.h"
#include "core/context.h"

/* The options of the driver's JIT and linker. The first two make them explain a refusal. */
typedef struct jit_options {
    unsigned count;
    int options[3];
    void *values[3];
    char log[8192];
} jit_options;

static void add_option(jit_options *jit, int option, uintptr_t value) {
    jit->options[jit->count] = option;
    jit->values[jit->count++] = (void *)value;
}

static void start_options(jit_options *jit) {
    jit->count = 0;
    jit->log[0] = '\0';
    add_option(jit, CU_JIT_ERROR_LOG, (uintptr_t)jit->log);
    add_option(jit, CU_JIT_ERROR_LOG_SIZE, sizeof jit->log);
}

static const char *cure_for(cu_result result) {
    switch (result) {
    case CU_ERROR_NO_BINARY_FOR_GPU:
        return "the code was built for another GPU: compile it for this one";
    case CU_ERROR_UNSUPPORTED_PTX_VERSION:
        return "the PTX is newer than the driver: update the driver, or use an older NVRTC";
    case CU_ERROR_JIT_COMPILER_NOT_FOUND:
        return "the driver lacks its PTX compiler: put the folder of "
               "libnvidia-ptxjitcompiler.so.1 on LD_LIBRARY_PATH";
    case CU_ERROR_JIT_COMPILATION_DISABLED:
        return "the driver may not compile PTX: unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT";
    case CU_ERROR_INVALID_IMAGE:
    case CU_ERROR_INVALID_PTX:
    case CU_ERROR_NOT_FOUND: return "the device refused the code";
    default: return NULL;
    }
}

static hk_status check_loading(hk_device *device, cu_result result, const char *action,
                               const jit_options *jit) {
    hk_status status = hk_check(device, result, action);
    const char *cause = *jit->log ? jit->log : cure_for(result);
    if (status != HK_ERROR_DEVICE || !cause) return status;
    return hk_fail(HK_ERROR_COMPILE, "%s\n%s", hk_last_error(), cause);
}

static hk_status load_image(hk_module *module, const void *image) {
    hk_device *device = module->device;
    jit_options jit;
    cu_result result = CU_ERROR_OUT_OF_MEMORY;
    for (int attempt = 0; attempt < 2 && result == CU_ERROR_OUT_OF_MEMORY; attempt++) {
        hk_status status = attempt ? hk_reclaim(device) : HK_OK;
        if (status != HK_OK) return status;
        start_options(&jit);
        if (module->checks && device->driver->finds_hazards)
            add_option(&jit, HK_JIT_FIND_HAZARDS, 0);
        result =
            device->driver->module_load(&module->native, image, jit.count, jit.options, jit.values);
    }
    if (result != CU_SUCCESS) module->native = NULL;
    return check_loading(device, result, "loading a module", &jit);
}

/* A program's image, or what checked mode has made of it. */
static const void *image_of(const hk_module *module, size_t index, size_t *size) {
    const hk_text *checked = module->checks ? &module->checks->plan->units[index].text : NULL;
    if (!checked || !checked->size) return hk_program_image(module->programs[index], size);
    *size = checked->size;
    return checked->data;
}

/* Leaves `archive` empty if no program needs it. */
static hk_status read_device_runtime(const hk_module *module, hk_text *archive) {
    const hk_device *device = module->device;
    bool is_needed = false;
    for (size_t i = 0; i < module->program_count; i++)
        is_needed |= hk_program_needs_device_runtime(module->programs[i]);
    if (!is_needed) return HK_OK;
    if (!device->driver->launches_from_kernels)
        return hk_fail(HK_ERROR_COMPILE,
                       "%s cannot run code that launches kernels itself: use a GPU, or launch "
                       "them from the host",
                       device->id);
    return hk_device_runtime_read(&device->target, archive);
}

static hk_status link_and_load(hk_module *module) {
    hk_status status = HK_OK;
    hk_device *device = module->device;
    const hk_driver *driver = device->driver;
    cu_linker *linker = NULL;
    void *linked = NULL;
    size_t size = 0;
    hk_text archive = {0};
    jit_options jit;
    HK_TRY(read_device_runtime(module, &archive));
    module->launches_kernels = archive.size > 0;
    start_options(&jit);
    if (module->checks && !archive.size)
        add_option(&jit, CU_JIT_MAX_REGISTERS, HK_CHECKED_REGISTERS);
    HK_TRY(HK_CALL(device, link_create, jit.count, jit.options, jit.values, &linker));
    cu_result result = CU_SUCCESS;
    for (size_t i = 0; i < module->program_count && result == CU_SUCCESS; i++) {
        void *image = (void *)image_of(module, i, &size);
        bool is_ptx = hk_program_is_ptx(module->programs[i]);
        result = driver->link_add(linker, is_ptx ? CU_LINK_INPUT_PTX : CU_LINK_INPUT_CUBIN, image,
                                  size + is_ptx, "program", 0, NULL, NULL);
    }
    if (result == CU_SUCCESS && archive.size)
        result = driver->link_add(linker, CU_LINK_INPUT_LIBRARY, archive.data, archive.size,
                                  "libcudadevrt.a", 0, NULL, NULL);
    if (result == CU_SUCCESS) result = driver->link_complete(linker, &linked, &size);
    HK_TRY(check_loading(device, result, "linking", &jit));
    HK_TRY(load_image(module, linked));
done:
    if (linker) (void)driver->link_destroy(linker);
    hk_text_free(&archive);
    return status;
}

static void destroy_module(hk_disposal *disposal) {
    hk_module *module = (hk_module *)disposal;
    if (module->native) (void)module->device->driver->module_unload(module->native);
    hk_map_free(&module->kernels, hk_kernel_free);
    hk_checks_free(module);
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
    module->disposal.destroy = destroy_module;
    hk_refcount_init(&module->references);
    module->device = device;
    pthread_mutex_init(&module->lock, NULL);
    module->program_count = count;
    for (size_t i = 0; i < count; i++) module->programs[i] = hk_program_retain(programs[i]);
    HK_TRY(hk_enter(device, &scope));
    hk_dispose_of_oldest_finished(device);
    HK_TRY(hk_checks_create(module));
    HK_TRY(link ? link_and_load(module) : load_image(module, image_of(module, 0, &size)));
    HK_TRY(hk_checks_find_variables(module));
    *created = module;
done:
    if (status != HK_OK && module) destroy_module(&module->disposal);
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
