/* What ptxas says that a kernel uses. That takes another compile, so it waits until asked. */
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "jit/cache.h"
#include "jit/program.h"

static hk_status obtain_report(const hk_request *request, hk_output *output) {
    hk_status status = HK_OK;
    hk_text *const parts[] = {&output->log};
    const bool uses_disk = request->is_cacheable && request->uses_disk_cache;
    if (uses_disk && hk_disk_cache_get(&request->key, "usage", parts, HK_COUNT(parts))) goto done;
    HK_REQUIRE(hk_request_is_current(request), HK_ERROR_VALUE,
               "a header of %s has changed since it was compiled: compile it again",
               request->inputs[0].name);
    HK_TRY(hk_compile(request, HK_GOAL_REPORT, NULL, output));
    if (uses_disk) hk_disk_cache_put(&request->key, "usage", parts, HK_COUNT(parts));
done:
    return status;
}

/* The number that stands before the first `words` in a kernel's part of the report; else 0. */
static uint64_t number_before(const char *part, const char *words) {
    const char *start = strstr(part, words);
    if (!start) return 0;
    while (start > part && start[-1] >= '0' && start[-1] <= '9') start--;
    return strtoull(start, NULL, 10);
}

/* A kernel's part runs from its heading to the end of the line about its registers. */
static hk_status read_report(const char *report, const hk_signature *signature,
                             hk_kernel_resources *resources) {
    hk_status status = HK_OK;
    char *part = NULL;
    char *heading = hk_format("entry function '%s' for 'sm_", signature->symbol);
    HK_REQUIRE_MEMORY(heading);
    const char *start = strstr(report, heading);
    const char *last_line = start ? strstr(start, " registers") : NULL;
    HK_REQUIRE(last_line, HK_ERROR_NOT_FOUND, "the compiler does not report on %s",
               signature->name);
    start += strlen(heading);
    part = strndup(start, (size_t)(strchrnul(last_line, '\n') - start));
    HK_REQUIRE_MEMORY(part);
    *resources = (hk_kernel_resources){.sm = (int32_t)strtol(part, NULL, 10),
                                       .registers = (int32_t)number_before(part, " registers"),
                                       .static_shared = number_before(part, " bytes smem"),
                                       .stack = number_before(part, " bytes stack frame"),
                                       .spill_stores = number_before(part, " bytes spill stores"),
                                       .spill_loads = number_before(part, " bytes spill loads")};
done:
    free(part);
    free(heading);
    return status;
}

hk_status hk_program_read_resources(const hk_program *program, const hk_signature *signature,
                                    hk_kernel_resources *resources) {
    hk_status status = HK_OK;
    hk_output output = {0};
    hk_kernel_resources full;
    HK_REQUIRE(resources && resources->struct_size > sizeof resources->struct_size, HK_ERROR_VALUE,
               "give an hk_kernel_resources whose struct_size is set");
    HK_REQUIRE(program->request.compiler, HK_ERROR_VALUE,
               "%s was loaded from a cubin or PTX, and only a source gets the compiler's report",
               signature->name);
    HK_TRY(obtain_report(&program->request, &output));
    HK_TRY(read_report(hk_text_string(&output.log), signature, &full));
    hk_options_write(resources, resources->struct_size, &full, sizeof full);
done:
    hk_output_free(&output);
    return status;
}

hk_status hk_program_get_resources(const hk_program *program, size_t index,
                                   hk_kernel_resources *resources) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(program);
    HK_REQUIRE(index < program->kernel_count, HK_ERROR_INDEX,
               "the program has no kernel at index %zu", index);
    HK_TRY(hk_program_read_resources(program, &program->kernels[index].signature, resources));
done:
    return status;
}
