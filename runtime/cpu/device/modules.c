/* The entries that load and link PTX. */
#include "cpu/device/modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/text.h"
#include "cpu/device/blocks.h"
#include "cpu/device/queue.h"

/* A linked image is this line, then each text with its NUL, then one more NUL. A program's PTX is
 * UTF-8, which never has the first byte, so none can pass for one. */
static const char linked_heading[] = "\xFF PTX texts linked by the hotkiln CPU device\n";

static const char only_ptx[] = "the CPU device runs PTX, and this is machine code for a GPU (a "
                               "cubin or fatbin): load the source, or PTX for compute_80 or lower";

struct cu_module {
    hk_cpu_work unload; /* first, so that the queue can own the module's memory */
    size_t references;
    cu_context *context;
    hk_cpu_code *code;
    hk_map functions;
    hk_cpu_block **blocks;
    size_t block_count;
};

typedef struct error_log {
    char *text;
    size_t capacity;
    void **size; /* the caller's option, which receives the length */
} error_log;

struct cu_linker {
    error_log log;
    hk_text image;
};

static error_log find_log(unsigned count, const int *options, void **values) {
    error_log log = {0};
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == CU_JIT_ERROR_LOG) log.text = values[i];
        if (options[i] == CU_JIT_ERROR_LOG_SIZE) log.size = &values[i];
    }
    if (log.size) log.capacity = (unsigned)(uintptr_t)*log.size;
    return log;
}

static cu_result refuse(const error_log *log, cu_result result, const char *reason) {
    if (!log->text || log->capacity == 0) return result;
    (void)snprintf(log->text, log->capacity, "%s", reason);
    *log->size = hk_cpu_pointer(strlen(log->text));
    return result;
}

static bool is_machine_code(const char *image) {
    return hk_starts_with(image, "\177ELF") || hk_starts_with(image, "\x50\xED\x55\xBA");
}

static hk_status decode_linked(const char *first, bool finds_hazards, hk_cpu_code **code) {
    hk_status status = HK_OK;
    const char **texts = NULL;
    size_t count = 0;
    size_t capacity = 0;
    for (const char *text = first; *text; text += strlen(text) + 1) {
        HK_TRY(hk_reserve((void *)&texts, &capacity, count + 1, sizeof *texts));
        texts[count++] = text;
    }
    HK_REQUIRE(count > 0, HK_ERROR_COMPILE, "there is nothing to link");
    HK_TRY(hk_cpu_code_load(texts, count, finds_hazards, code));
done:
    free((void *)texts);
    return status;
}

static cu_result decode(const char *image, bool finds_hazards, const error_log *log,
                        hk_cpu_code **code) {
    if (is_machine_code(image)) return refuse(log, CU_ERROR_NO_BINARY_FOR_GPU, only_ptx);
    hk_status status = hk_starts_with(image, linked_heading)
                           ? decode_linked(image + strlen(linked_heading), finds_hazards, code)
                           : hk_cpu_code_load(&image, 1, finds_hazards, code);
    if (status == HK_OK) return CU_SUCCESS;
    bool no_memory = status == HK_ERROR_OUT_OF_MEMORY;
    return refuse(log, no_memory ? CU_ERROR_OUT_OF_MEMORY : CU_ERROR_INVALID_PTX, hk_last_error());
}

void hk_cpu_module_retain(cu_module *module) { module->references++; }

void hk_cpu_module_release(cu_module *module) {
    if (--module->references > 0) return;
    hk_map_free(&module->functions, free);
    hk_cpu_code_free(module->code);
    free((void *)module->blocks);
    hk_cpu_work_release(&module->unload);
}

static void release_variable_owner(void *module) { hk_cpu_module_release(module); }

static cu_result add_variables(cu_module *module) {
    size_t count = 0;
    const hk_cpu_variable *variables = hk_cpu_code_variables(module->code, &count);
    module->blocks = (hk_cpu_block **)calloc(count + 1, sizeof(hk_cpu_block *));
    if (!module->blocks) return CU_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (variables[i].range.size == 0) continue;
        hk_cpu_block *block =
            hk_cpu_block_add(&(hk_cpu_block){.range = variables[i].range,
                                             .kind = HK_CPU_BLOCK_VARIABLE,
                                             .state = HK_CPU_BLOCK_USABLE,
                                             .context = module->context,
                                             .owner = module,
                                             .release_owner = release_variable_owner});
        if (!block) return CU_ERROR_OUT_OF_MEMORY;
        hk_cpu_module_retain(module);
        module->blocks[module->block_count++] = block;
    }
    return CU_SUCCESS;
}

static void finish_unload(hk_cpu_work *work) {
    cu_module *module = (cu_module *)work;
    for (size_t i = 0; i < module->block_count; i++) hk_cpu_block_retire(module->blocks[i]);
    hk_cpu_module_release(module);
}

cu_result hk_cpu_cu_module_load(cu_module **module, const void *image, unsigned option_count,
                                int *options, void **values) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    if (!image) return CU_ERROR_INVALID_VALUE;
    cu_module *loaded = malloc(sizeof *loaded);
    if (!loaded) return CU_ERROR_OUT_OF_MEMORY;
    *loaded = (cu_module){.unload = {.finish = finish_unload, .references = 1},
                          .references = 1,
                          .context = hk_cpu_current()};
    error_log log = find_log(option_count, options, values);
    bool finds_hazards = false;
    for (unsigned i = 0; i < option_count; i++) finds_hazards |= options[i] == HK_JIT_FIND_HAZARDS;
    cu_result result = decode(image, finds_hazards, &log, &loaded->code);
    if (result != CU_SUCCESS) {
        free(loaded);
        return result;
    }
    hk_cpu_lock();
    result = add_variables(loaded);
    if (result == CU_SUCCESS)
        *module = loaded;
    else
        finish_unload(&loaded->unload);
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_module_unload(cu_module *module) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    if (!module || module->context != hk_cpu_current()) return CU_ERROR_INVALID_HANDLE;
    cu_stream whole_device = hk_cpu_barrier_stream(module->context);
    hk_cpu_lock();
    cu_result result = hk_cpu_submit(&whole_device, &module->unload, NULL);
    hk_cpu_unlock();
    return result;
}

static cu_result add_function(cu_module *module, const char *symbol, cu_function **function) {
    const hk_cpu_kernel *kernel = hk_cpu_code_kernel(module->code, symbol);
    if (!kernel) return CU_ERROR_NOT_FOUND;
    size_t length = strlen(symbol);
    cu_function *added = malloc(sizeof *added + length + 1);
    if (!added || hk_map_put(&module->functions, symbol, length, added) != HK_OK) {
        free(added);
        return CU_ERROR_OUT_OF_MEMORY;
    }
    const hk_cpu_kernel_info *info = hk_cpu_kernel_get_info(kernel);
    int spare_shared = HK_CPU_SHARED_WITHOUT_OPT_IN - (int)info->static_shared;
    *added = (cu_function){.module = module,
                           .context = module->context,
                           .kernel = kernel,
                           .info = info,
                           .max_dynamic_shared = spare_shared > 0 ? spare_shared : 0,
                           .shared_carveout = -1};
    memcpy(added->symbol, symbol, length + 1);
    *function = added;
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_module_function(cu_function **function, cu_module *module, const char *symbol) {
    if (!module) return CU_ERROR_INVALID_HANDLE;
    hk_cpu_lock();
    *function = hk_map_get(&module->functions, symbol, strlen(symbol));
    cu_result result = *function ? CU_SUCCESS : add_function(module, symbol, function);
    hk_cpu_unlock();
    return result;
}

cu_result hk_cpu_cu_module_global(cu_address *address, size_t *size, cu_module *module,
                                  const char *symbol) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    if (!module) return CU_ERROR_INVALID_HANDLE;
    size_t count = 0;
    const hk_cpu_variable *variables = hk_cpu_code_variables(module->code, &count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(variables[i].symbol, symbol) != 0) continue;
        if (address) *address = variables[i].range.address;
        if (size) *size = variables[i].range.size;
        return CU_SUCCESS;
    }
    return CU_ERROR_NOT_FOUND;
}

cu_result hk_cpu_cu_link_create(unsigned option_count, int *options, void **values,
                                cu_linker **linker) {
    if (!hk_cpu_current()) return CU_ERROR_INVALID_CONTEXT;
    *linker = calloc(1, sizeof **linker);
    if (!*linker) return CU_ERROR_OUT_OF_MEMORY;
    (*linker)->log = find_log(option_count, options, values);
    hk_text_append(&(*linker)->image, linked_heading);
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_link_add(cu_linker *linker, int input_type, void *data, size_t size,
                             const char *name, unsigned option_count, int *options, void **values) {
    (void)name, (void)option_count, (void)options, (void)values;
    if (!linker) return CU_ERROR_INVALID_HANDLE;
    if (!data || size == 0) return CU_ERROR_INVALID_VALUE;
    if (input_type != CU_LINK_INPUT_PTX)
        return refuse(&linker->log, CU_ERROR_NO_BINARY_FOR_GPU, only_ptx);
    size_t length = strnlen(data, size);
    if (length == 0) return refuse(&linker->log, CU_ERROR_INVALID_PTX, "the PTX is empty");
    hk_text_append_bytes(&linker->image, data, length);
    hk_text_append_bytes(&linker->image, "", 1);
    return linker->image.failed ? CU_ERROR_OUT_OF_MEMORY : CU_SUCCESS;
}

/* Decodes the texts only to report errors here, where CUDA does. */
cu_result hk_cpu_cu_link_complete(cu_linker *linker, void **image, size_t *size) {
    if (!linker) return CU_ERROR_INVALID_HANDLE;
    if (linker->image.failed) return CU_ERROR_OUT_OF_MEMORY;
    hk_cpu_code *code = NULL;
    cu_result result = decode(linker->image.data, false, &linker->log, &code);
    if (result != CU_SUCCESS) return result;
    hk_cpu_code_free(code);
    *image = linker->image.data;
    if (size) *size = linker->image.size + 1;
    return CU_SUCCESS;
}

cu_result hk_cpu_cu_link_destroy(cu_linker *linker) {
    if (!linker) return CU_ERROR_INVALID_HANDLE;
    hk_text_free(&linker->image);
    free(linker);
    return CU_SUCCESS;
}
