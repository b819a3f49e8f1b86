#include <stdlib.h>

#include "base/callbacks.h"
#include "core/checked.h"
#include "core/device.h"
#include "core/wait.h"

hk_status hk_checks_create(hk_module *module) {
    hk_status status = HK_OK;
    hk_device *device = module->device;
    hk_plan *plan = NULL;
    bool is_wanted = device->checks_everything;
    for (size_t i = 0; i < module->program_count; i++)
        is_wanted |= hk_program_is_checked(module->programs[i]);
    if (!is_wanted) goto done;
    HK_TRY(hk_plan_make(module->programs, module->program_count, &device->target, &plan));
    module->checks = calloc(1, sizeof *module->checks);
    HK_REQUIRE_MEMORY(module->checks);
    module->checks->plan = plan;
    /* A signal handler may launch from inside a driver call. */
    module->checks->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    hk_census_watch(device);
done:
    if (status != HK_OK) hk_plan_free(plan);
    return status;
}

/* On a stream of its own, so that loading waits for no other work. */
static hk_status read_addresses(hk_module *module, hk_unit *unit) {
    hk_status status = HK_OK;
    hk_device *device = module->device;
    cu_stream *stream = NULL;
    cu_address table = 0;
    size_t size = 0;
    HK_TRY(HK_CALL(device, module_global, &table, &size, module->native, unit->address_table));
    HK_TRY(HK_CALL(device, stream_create, &stream, CU_STREAM_NON_BLOCKING));
    HK_TRY(HK_CALL(device, copy_to_host, unit->addresses, table,
                   unit->variable_count * sizeof *unit->addresses, stream));
    HK_TRY(HK_CALL(device, stream_synchronize, stream));
done:
    if (stream) (void)device->driver->stream_destroy(stream);
    return status;
}

hk_status hk_checks_find_variables(hk_module *module) {
    hk_status status = HK_OK;
    hk_checks *checks = module->checks;
    size_t size = 0;
    if (!checks || !checks->plan->has_checks) goto done;
    HK_TRY(HK_CALL(module->device, module_global, &checks->launch_variable, &size, module->native,
                   HK_LAUNCH_SYMBOL));
    for (size_t i = 0; i < checks->plan->unit_count; i++) {
        hk_unit *unit = &checks->plan->units[i];
        hk_text_free(&unit->text);
        if (unit->variable_count) HK_TRY(read_addresses(module, unit));
    }
done:
    return status;
}

void hk_checks_free(hk_module *module) {
    if (!module->checks) return;
    hk_plan_free(module->checks->plan);
    pthread_mutex_destroy(&module->checks->lock);
    free(module->checks);
    hk_census_unwatch(module->device);
}

static void warn(const hk_kernel *kernel, const char *what) {
    hk_log(HK_LOG_WARNING, "unchecked in kernel %s: %s", kernel->signature->name, what);
}

/* The checks about treble a function's frame. A recursion that fits CUDA's usual 1 KB must still.
 */
static hk_status enlarge_stack(hk_device *device) {
    enum { STACK_BYTES = 4096 };
    size_t bytes = 0;
    hk_status status = HK_CALL(device, limit_get, &bytes, CU_LIMIT_STACK_SIZE);
    if (status != HK_OK || bytes >= STACK_BYTES) return status;
    return HK_CALL(device, limit_set, CU_LIMIT_STACK_SIZE, STACK_BYTES);
}

hk_status hk_checks_add_kernel(hk_kernel *kernel) {
    const hk_checks *checks = kernel->module->checks;
    if (!checks) return HK_OK;
    const hk_needs *needs = hk_call_graph_find(&checks->plan->calls, kernel->signature->symbol);
    kernel->attributes.checked = needs->is_kernel;
    kernel->attributes.unchecked = (const char *const *)needs->unchecked.items;
    kernel->attributes.unchecked_count = needs->unchecked.count;
    for (size_t i = 0; i < needs->unchecked.count; i++) warn(kernel, needs->unchecked.items[i]);
    return needs->is_kernel && needs->may_recurse ? enlarge_stack(kernel->module->device) : HK_OK;
}

void hk_checks_warn(hk_kernel *kernel, unsigned notes) {
    static const struct {
        unsigned note;
        const char *what;
    } wordings[] = {
        {CHECK_NOTE_FOREIGN, "overruns within another library's allocation that it reaches by a "
                             "raw address; pass the array itself to check them"},
        {CHECK_NOTE_HEAP, "overruns within malloc's heap, by a pointer that went through memory"},
        {CHECK_NOTE_BY_ADDRESS,
         "overruns from one array into another, by a pointer whose origin could not be traced"},
        {CHECK_NOTE_UNTRACED, "shared or local memory that belongs to no variable"},
        {CHECK_NOTE_UNANSWERED, "addresses whose allocation could not be found out"}};
    const unsigned fresh = notes ? notes & ~atomic_fetch_or(&kernel->warned_notes, notes) : 0;
    for (size_t i = 0; i < HK_COUNT(wordings); i++)
        if (fresh & wordings[i].note) warn(kernel, wordings[i].what);
}
