#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "base/text.h"
#include "core/checked.h"
#include "core/context.h"
#include "core/module.h"

static char *spell_signature(const hk_signature *signature) {
    hk_text text = {0};
    hk_text_appendf(&text, "%s(", signature->name);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const hk_parameter *parameter = &signature->parameters[i];
        if (i) hk_text_append(&text, ", ");
        if (parameter->kind == HK_PARAMETER_SIZED)
            hk_text_appendf(&text, "%" PRIu32 " bytes", parameter->size);
        else
            hk_text_append(&text, parameter->type);
    }
    hk_text_append(&text, ")");
    return hk_text_take(&text);
}

static hk_status read_attributes(hk_kernel *kernel) {
    static const int wanted[] = {CU_FUNCTION_MAX_THREADS_PER_BLOCK,
                                 CU_FUNCTION_STATIC_SHARED,
                                 CU_FUNCTION_CONSTANT_MEMORY,
                                 CU_FUNCTION_LOCAL_MEMORY,
                                 CU_FUNCTION_REGISTERS,
                                 CU_FUNCTION_MAX_DYNAMIC_SHARED};
    hk_status status = HK_OK;
    hk_device *device = kernel->module->device;
    hk_kernel_properties *attributes = &kernel->attributes;
    int values[CU_FUNCTION_MAX_DYNAMIC_SHARED + 1] = {0};
    for (size_t i = 0; i < HK_COUNT(wanted); i++)
        HK_TRY(HK_CALL(device, function_attribute, &values[wanted[i]], wanted[i], kernel->native));
    attributes->parameter_count = kernel->signature->parameter_count;
    attributes->registers = values[CU_FUNCTION_REGISTERS];
    attributes->max_threads_per_block = values[CU_FUNCTION_MAX_THREADS_PER_BLOCK];
    attributes->static_shared = (uint64_t)values[CU_FUNCTION_STATIC_SHARED];
    attributes->local_memory = (uint64_t)values[CU_FUNCTION_LOCAL_MEMORY];
    attributes->constant_memory = (uint64_t)values[CU_FUNCTION_CONSTANT_MEMORY];
    attributes->max_dynamic_shared =
        device->properties.max_shared_per_block - attributes->static_shared;
    atomic_init(&kernel->allowed_shared, (uint64_t)values[CU_FUNCTION_MAX_DYNAMIC_SHARED]);
done:
    return status;
}

void hk_kernel_free(void *kernel) {
    if (kernel) free((char *)((hk_kernel *)kernel)->attributes.signature);
    free(kernel);
}

/* Needs the module's lock. */
static hk_status add_kernel(hk_module *module, hk_program *program, const hk_signature *signature,
                            hk_kernel **added) {
    hk_status status = HK_OK;
    hk_device *device = module->device;
    const char *symbol = signature->symbol;
    hk_kernel *kernel = calloc(1, sizeof *kernel);
    HK_REQUIRE_MEMORY(kernel);
    kernel->module = module;
    kernel->program = program;
    kernel->signature = signature;
    kernel->attributes.signature = spell_signature(signature);
    HK_REQUIRE_MEMORY(kernel->attributes.signature);
    HK_TRY(HK_CALL(device, module_function, &kernel->native, module->native, symbol));
    HK_TRY(read_attributes(kernel));
    HK_TRY(hk_checks_add_kernel(kernel));
    HK_TRY(hk_remember_kernel(device, symbol, signature->name, &kernel->attributes.name));
    HK_TRY(hk_map_put(&module->kernels, symbol, strlen(symbol), kernel));
    *added = kernel;
done:
    if (status != HK_OK) hk_kernel_free(kernel);
    return status;
}

static hk_status find_signature(const hk_module *module, const char *name, hk_program **program,
                                const hk_signature **signature) {
    hk_status status = HK_ERROR_NOT_FOUND;
    for (size_t i = 0; i < module->program_count && status == HK_ERROR_NOT_FOUND; i++) {
        *program = module->programs[i];
        status = hk_program_find_kernel(*program, name, signature);
    }
    if (status != HK_ERROR_NOT_FOUND || module->program_count == 1) return status;
    hk_text names = {0};
    for (size_t i = 0; i < module->program_count; i++)
        for (size_t k = 0; k < hk_program_kernel_count(module->programs[i]); k++)
            hk_text_appendf(&names, "%s%s", names.size ? ", " : "",
                            hk_program_kernel_name(module->programs[i], k));
    hk_set_error("the linked module has no kernel `%s`; it has: %s", name,
                 names.size ? hk_text_string(&names) : "none");
    hk_text_free(&names);
    return status;
}

hk_status hk_module_kernel(hk_module *module, const char *name, hk_kernel **kernel) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    hk_program *program = NULL;
    const hk_signature *signature = NULL;
    HK_REQUIRE_ARG(kernel);
    *kernel = NULL;
    HK_REQUIRE_ARG(module);
    HK_REQUIRE_ARG(name);
    HK_TRY(hk_enter(module->device, &scope));
    HK_TRY(find_signature(module, name, &program, &signature));
    pthread_mutex_lock(&module->lock);
    *kernel = hk_map_get(&module->kernels, signature->symbol, strlen(signature->symbol));
    if (!*kernel) status = add_kernel(module, program, signature, kernel);
    pthread_mutex_unlock(&module->lock);
    hk_kernel_retain(*kernel);
done:
    hk_leave(&scope);
    return status;
}

hk_kernel *hk_kernel_retain(hk_kernel *kernel) {
    if (kernel) hk_module_retain(kernel->module);
    return kernel;
}

void hk_kernel_release(hk_kernel *kernel) {
    if (kernel) hk_module_release(kernel->module);
}

const hk_kernel_properties *hk_kernel_get_properties(const hk_kernel *kernel) {
    return kernel ? &kernel->attributes : NULL;
}

/* A loaded image tells only the size, which is a multiple of the alignment. */
static uint32_t alignment_among_parameters(const hk_parameter *parameter) {
    enum { WORD = 8 };
    if (parameter->kind != HK_PARAMETER_POINTER && parameter->alignment)
        return parameter->alignment;
    const uint32_t size = parameter->size | WORD;
    return size & -size;
}

hk_status hk_kernel_get_parameter(const hk_kernel *kernel, size_t index,
                                  hk_kernel_parameter *parameter) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(kernel);
    HK_REQUIRE_ARG(parameter);
    HK_REQUIRE(parameter->struct_size > sizeof parameter->struct_size, HK_ERROR_VALUE,
               "set the struct_size of hk_kernel_parameter first");
    HK_REQUIRE(index < kernel->signature->parameter_count, HK_ERROR_INDEX,
               "%s has no parameter at index %zu", kernel->attributes.signature, index);
    const hk_parameter *known = &kernel->signature->parameters[index];
    const hk_kernel_parameter full = {.type = known->type,
                                      .size = known->size,
                                      .alignment = alignment_among_parameters(known),
                                      .is_pointer = known->kind == HK_PARAMETER_POINTER,
                                      .dtype = known->dtype,
                                      .lanes = known->lanes};
    hk_options_write(parameter, parameter->struct_size, &full, sizeof full);
done:
    return status;
}

hk_status hk_kernel_get_resources(const hk_kernel *kernel, hk_kernel_resources *resources) {
    if (!kernel) return hk_fail(HK_ERROR_VALUE, "%s: `kernel` is NULL", __func__);
    return hk_program_read_resources(kernel->program, kernel->signature, resources);
}

const hk_parameter_details *hk_kernel_parameter_details(hk_kernel *kernel, size_t index) {
    static const hk_parameter_details unknown = {0};
    const hk_parameter_details *all = atomic_load_explicit(&kernel->details, memory_order_acquire);
    if (!all) {
        all = hk_program_describe(kernel->program, kernel->signature);
        atomic_store_explicit(&kernel->details, all, memory_order_release);
    }
    return all ? &all[index] : &unknown;
}

static hk_status check_shared(const hk_kernel *kernel, uint64_t shared) {
    const hk_kernel_properties *attributes = &kernel->attributes;
    const hk_device *device = kernel->module->device;
    if (shared <= attributes->max_dynamic_shared) return HK_OK;
    return hk_fail(HK_ERROR_VALUE,
                   "%s: %" PRIu64 " bytes of dynamic shared memory are over the limit of %" PRIu64
                   " (a block on %s has %" PRIu64 ", and the kernel declares %" PRIu64 ")",
                   attributes->name, shared, attributes->max_dynamic_shared, device->id,
                   device->properties.max_shared_per_block, attributes->static_shared);
}

hk_status hk_kernel_allow_shared(hk_kernel *kernel, uint64_t shared) {
    hk_status status = HK_OK;
    uint64_t most = kernel->attributes.max_dynamic_shared;
    HK_TRY(check_shared(kernel, shared));
    if (shared <= atomic_load_explicit(&kernel->allowed_shared, memory_order_acquire)) goto done;
    /* Always the most, so that threads that race here cannot lower each other's allowance. */
    HK_TRY(HK_CALL(kernel->module->device, function_set_attribute, kernel->native,
                   CU_FUNCTION_MAX_DYNAMIC_SHARED, (int)most));
    atomic_store(&kernel->allowed_shared, most);
done:
    return status;
}

hk_status hk_kernel_attribute(hk_kernel *kernel, int32_t attribute, int32_t *value) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(value);
    *value = 0;
    HK_REQUIRE_ARG(kernel);
    hk_device *device = kernel->module->device;
    HK_TRY(hk_enter(device, &scope));
    cu_result result = CU_ERROR_INVALID_VALUE;
    if (attribute >= 0 && attribute <= CU_FUNCTION_LAST_ATTRIBUTE)
        result = device->driver->function_attribute(value, attribute, kernel->native);
    HK_REQUIRE(result != CU_ERROR_INVALID_VALUE, HK_ERROR_VALUE,
               "a kernel on %s has no attribute %d", device->id, attribute);
    HK_TRY(hk_check(device, result, "reading an attribute"));
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_kernel_set_attribute(hk_kernel *kernel, int32_t attribute, int32_t value) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    bool sets_shared = attribute == CU_FUNCTION_MAX_DYNAMIC_SHARED && value >= 0;
    HK_REQUIRE_ARG(kernel);
    hk_device *device = kernel->module->device;
    if (sets_shared) HK_TRY(check_shared(kernel, (uint64_t)value));
    HK_TRY(hk_enter(device, &scope));
    /* The driver looks up the number's name without a check, so an unknown one can crash it. */
    cu_result result = CU_ERROR_INVALID_VALUE;
    if (attribute >= 0 && attribute <= CU_FUNCTION_LAST_ATTRIBUTE)
        result = device->driver->function_set_attribute(kernel->native, attribute, value);
    HK_REQUIRE(result != CU_ERROR_INVALID_VALUE, HK_ERROR_VALUE,
               "%s: attribute %d cannot be set to %d on %s", kernel->attributes.name, attribute,
               value, device->id);
    HK_TRY(hk_check(device, result, "setting an attribute"));
    if (sets_shared) atomic_store(&kernel->allowed_shared, (uint64_t)value);
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_kernel_occupancy(hk_kernel *kernel, int64_t block_size, uint64_t shared,
                              int32_t *blocks) {
    hk_status status = HK_OK;
    hk_scope scope = {0};
    HK_REQUIRE_ARG(blocks);
    *blocks = 0;
    HK_REQUIRE_ARG(kernel);
    hk_device *device = kernel->module->device;
    const hk_kernel_properties *attributes = &kernel->attributes;
    HK_REQUIRE(block_size >= 1 && block_size <= attributes->max_threads_per_block, HK_ERROR_VALUE,
               "%s: a block of %" PRId64 " threads is outside the limits of 1 to %d",
               attributes->name, block_size, attributes->max_threads_per_block);
    HK_TRY(hk_enter(device, &scope));
    HK_TRY(hk_kernel_allow_shared(kernel, shared));
    HK_TRY(HK_CALL(device, occupancy, blocks, kernel->native, (int)block_size, shared));
    /* The driver does not know of HOTKILN_ARCH. */
    uint64_t each = shared + attributes->static_shared;
    uint64_t available = device->properties.shared_per_multiprocessor;
    if (each && (uint64_t)*blocks > available / each) *blocks = (int32_t)(available / each);
done:
    hk_leave(&scope);
    return status;
}

hk_status hk_kernel_best_block_size(hk_kernel *kernel, uint64_t shared, int32_t *block_size) {
    enum { WARP = 32 };
    hk_status status = HK_OK;
    int32_t most_threads = -1;
    HK_REQUIRE_ARG(block_size);
    *block_size = 0;
    HK_REQUIRE_ARG(kernel);
    for (int32_t size = kernel->attributes.max_threads_per_block; size > 0;
         size = (size - 1) / WARP * WARP) {
        int32_t blocks = 0;
        HK_TRY(hk_kernel_occupancy(kernel, size, shared, &blocks));
        if (blocks * size <= most_threads) continue;
        most_threads = blocks * size;
        *block_size = size;
    }
done:
    return status;
}

typedef struct kept_key {
    uint64_t family;
    uint64_t variant;
} kept_key;

hk_kernel *hk_device_kept_kernel(hk_device *device, const void *family, uint64_t variant) {
    if (!device || hk_is_forked()) return NULL;
    const kept_key key = {(uintptr_t)family, variant};
    pthread_mutex_lock(&device->kept_lock);
    hk_kernel *kernel = hk_map_get(&device->kept_kernels, &key, sizeof key);
    pthread_mutex_unlock(&device->kept_lock);
    return kernel;
}

hk_status hk_device_keep_kernel(hk_device *device, const void *family, uint64_t variant,
                                hk_kernel *kernel, hk_kernel **kept) {
    hk_status status = HK_OK;
    const kept_key key = {(uintptr_t)family, variant};
    HK_REQUIRE_ARG(kept);
    *kept = NULL;
    HK_REQUIRE_ARG(device);
    HK_REQUIRE_ARG(kernel);
    HK_REQUIRE(kernel->module->device == device, HK_ERROR_VALUE, "%s cannot keep a kernel of %s",
               device->id, kernel->module->device->id);
    HK_TRY(hk_refuse_fork());
    pthread_mutex_lock(&device->kept_lock);
    *kept = hk_map_get(&device->kept_kernels, &key, sizeof key);
    if (!*kept) status = hk_map_put(&device->kept_kernels, &key, sizeof key, kernel);
    if (!*kept && status == HK_OK) *kept = hk_kernel_retain(kernel);
    pthread_mutex_unlock(&device->kept_lock);
done:
    return status;
}
