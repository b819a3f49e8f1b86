#include "core/failure.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "core/device.h"

static bool is_kernel_fault(cu_result result) {
    return result == CU_ERROR_ILLEGAL_ADDRESS || result == CU_ERROR_LAUNCH_TIMEOUT ||
           result == CU_ERROR_ASSERT || result == CU_ERROR_TENSOR_MEMORY_LEAK ||
           (result >= CU_ERROR_HARDWARE_STACK && result <= CU_ERROR_LAUNCH_FAILED);
}

static bool is_fatal(cu_result result) {
    return is_kernel_fault(result) || result == CU_ERROR_ECC_UNCORRECTABLE ||
           result == CU_ERROR_CONTEXT_DESTROYED || result == CU_ERROR_CONTAINED ||
           result == CU_ERROR_MPS_CLIENT_TERMINATED || result == CU_ERROR_EXTERNAL_DEVICE;
}

static bool is_survivable_fault(const hk_device *device, cu_result result) {
    return result == CU_ERROR_LAUNCH_FAILED && device->driver->explain_failure;
}

static void append_result(hk_text *text, const hk_driver *driver, cu_result result) {
    const char *name = NULL;
    const char *meaning = NULL;
    if (driver->error_name(result, &name) == CU_SUCCESS &&
        driver->error_text(result, &meaning) == CU_SUCCESS)
        hk_text_appendf(text, "%s (%s)", meaning, name);
    else
        hk_text_appendf(text, "driver error %d", result);
}

/* The distinct names, newest first. */
static size_t recent_launches(hk_failures *failures, const char *names[HK_RECENT_LAUNCHES]) {
    unsigned newest = atomic_load(&failures->newest) + HK_RECENT_LAUNCHES;
    size_t count = 0;
    for (unsigned age = 0; age < HK_RECENT_LAUNCHES; age++) {
        const char *name = atomic_load(&failures->recent[(newest - age) % HK_RECENT_LAUNCHES]);
        size_t seen = 0;
        while (seen < count && names[seen] != name) seen++;
        if (name && seen == count) names[count++] = name;
    }
    return count;
}

static void describe_loss(hk_device *device, cu_result result) {
    hk_failures *failures = &device->failures;
    const char *names[HK_RECENT_LAUNCHES];
    size_t count = is_kernel_fault(result) ? recent_launches(failures, names) : 0;
    hk_text text = {0};
    hk_text_appendf(
        &text, is_kernel_fault(result) ? "a kernel faulted on %s: " : "%s is lost: ", device->id);
    append_result(&text, device->driver, result);
    for (size_t i = 0; i < count; i++)
        hk_text_appendf(&text, "%s%s", i ? ", " : ". Recent launches, newest first: ", names[i]);
    hk_text_append(&text, ". CUDA cannot recover from this: restart the process (in a notebook, "
                          "the kernel) to use the GPU again.");
    if (is_kernel_fault(result))
        hk_text_append(&text, " To find the fault, use checked mode: set HOTKILN_CHECKED=1, or "
                              "compile the module with checked=True.");
    failures->cause = hk_text_take(&text);
    failures->faulting_kernel = count == 1 ? names[0] : NULL;
    failures->status = is_kernel_fault(result) ? HK_ERROR_KERNEL_FAULT : HK_ERROR_DEVICE;
}

hk_status hk_repeat_loss(const hk_failures *failures) {
    hk_fault fault = hk_blank_fault();
    fault.kernel = failures->faulting_kernel;
    if (!failures->cause) return hk_fail_host_memory();
    hk_set_fault(failures->status == HK_ERROR_KERNEL_FAULT ? &fault : NULL, "%s", failures->cause);
    return failures->status;
}

static hk_status fail_for_good(hk_device *device, cu_result result) {
    hk_failures *failures = &device->failures;
    pthread_mutex_lock(&failures->lock);
    if (!atomic_load(&failures->lost)) describe_loss(device, result);
    atomic_store(&failures->lost, true);
    pthread_mutex_unlock(&failures->lock);
    return hk_repeat_loss(failures);
}

/* A device knows a kernel by its symbol only. */
static void use_source_name(hk_failures *failures, hk_fault fault) {
    pthread_mutex_lock(&failures->lock);
    const char *name = hk_map_get(&failures->names, fault.kernel, strlen(fault.kernel));
    pthread_mutex_unlock(&failures->lock);
    if (!name) return;
    hk_text text = {0};
    hk_text_append_replacing(&text, hk_last_error(), fault.kernel, name);
    fault.kernel = name;
    if (!text.failed) hk_set_fault(&fault, "%s", hk_text_string(&text));
    hk_text_free(&text);
}

static hk_status explain(hk_device *device) {
    hk_status status = device->driver->explain_failure();
    const hk_fault *fault = hk_last_fault();
    if (fault && fault->kernel && *fault->kernel) use_source_name(&device->failures, *fault);
    return status;
}

hk_status hk_driver_failure(hk_device *device, cu_result result, const char *action) {
    if (is_survivable_fault(device, result)) return explain(device);
    if (is_fatal(result)) return fail_for_good(device, result);
    hk_text text = {0};
    append_result(&text, device->driver, result);
    if (result == CU_ERROR_DEVICE_UNAVAILABLE)
        hk_text_append(&text, ". Its compute mode may admit one process or none: see nvidia-smi, "
                              "or choose another GPU with HOTKILN_DEVICE.");
    hk_set_error("%s: %s failed: %s", device->id, action, hk_text_string(&text));
    hk_text_free(&text);
    return result == CU_ERROR_OUT_OF_MEMORY ? HK_ERROR_OUT_OF_MEMORY : HK_ERROR_DEVICE;
}

bool hk_work_is_over(const hk_device *device, cu_result result) {
    return result != CU_ERROR_NOT_READY && !is_survivable_fault(device, result);
}

hk_status hk_remember_kernel(hk_device *device, const char *symbol, const char *name,
                             const char **lasting_name) {
    hk_failures *failures = &device->failures;
    hk_status status = HK_OK;
    char *copy = NULL;
    pthread_mutex_lock(&failures->lock);
    *lasting_name = hk_map_get(&failures->names, symbol, strlen(symbol));
    if (*lasting_name) goto done;
    copy = strdup(name);
    HK_REQUIRE_MEMORY(copy);
    HK_TRY(hk_map_put(&failures->names, symbol, strlen(symbol), copy));
    *lasting_name = copy;
done:
    pthread_mutex_unlock(&failures->lock);
    if (status != HK_OK) free(copy);
    return status;
}
