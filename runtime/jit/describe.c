/* Parameters' names and structs' layouts. Only a -G compile has them, so they wait until asked. */
#include <stdlib.h>
#include <string.h>

#include "base/callbacks.h"
#include "jit/cache.h"
#include "jit/layout.h"
#include "jit/program.h"

/* A header that has changed since would describe other code than the program's. */
static bool compile_for_debugging(const hk_request *request, hk_output *output) {
    if (hk_request_is_current(request))
        return hk_compile(request, HK_GOAL_DEBUG, NULL, output) == HK_OK &&
               hk_request_is_current(request);
    return hk_request_can_replay(request) &&
           hk_compile(request, HK_GOAL_DEBUG_REPLAY, NULL, output) == HK_OK;
}

static bool obtain_dwarf(const hk_request *request, hk_text *abbreviations, hk_text *info) {
    hk_text *const parts[] = {abbreviations, info};
    bool uses_disk = request->is_cacheable && request->uses_disk_cache;
    if (uses_disk && hk_disk_cache_get(&request->key, "types", parts, HK_COUNT(parts))) return true;
    hk_output output = {0};
    bool is_obtained = compile_for_debugging(request, &output);
    if (is_obtained) {
        hk_ptx_read_section(output.ptx.data, "debug_abbrev", abbreviations);
        hk_ptx_read_section(output.ptx.data, "debug_info", info);
        is_obtained = !abbreviations->failed && !info->failed;
    }
    if (is_obtained && uses_disk) hk_disk_cache_put(&request->key, "types", parts, HK_COUNT(parts));
    hk_output_free(&output);
    return is_obtained;
}

static const hk_die *find_function(const hk_dwarf *dwarf, const char *symbol) {
    for (size_t i = 0; i < dwarf->count; i++) {
        const hk_die *die = &dwarf->dies[i];
        const char *name = die->symbol ? die->symbol : die->name;
        if (die->tag == DW_TAG_FUNCTION && name && strcmp(name, symbol) == 0) return die;
    }
    return NULL;
}

static void describe_parameter(const hk_dwarf *dwarf, const hk_die *die,
                               const hk_parameter *parameter, hk_arena *arena,
                               hk_parameter_details *details) {
    if (die->name && *die->name)
        details->name = hk_arena_string(arena, die->name, strlen(die->name));
    if (!parameter->is_record) return;
    hk_describe_record(dwarf, die, arena, details);
    if (parameter->kind != HK_PARAMETER_STRUCT) return;
    details->alignment = parameter->alignment;
    if (details->layout && details->layout->size != parameter->size) details->layout = NULL;
}

static const hk_parameter_details *describe_kernel(const hk_dwarf *dwarf,
                                                   const hk_signature *signature, hk_arena *arena) {
    const hk_die *function = find_function(dwarf, signature->symbol);
    hk_parameter_details *details =
        hk_arena_alloc(arena, signature->parameter_count, sizeof *details);
    if (!function || !details) return NULL;
    size_t count = 0;
    for (const hk_die *die = NULL; (die = hk_die_child(dwarf, function, die));) {
        if (die->tag != DW_TAG_PARAMETER) continue;
        if (count == signature->parameter_count) return NULL;
        describe_parameter(dwarf, die, &signature->parameters[count], arena, &details[count]);
        count++;
    }
    return count == signature->parameter_count ? details : NULL;
}

/* A failure leaves `kernels` NULL, and is kept like any result so that it is not paid for twice. */
static void describe_program(const hk_program *program, hk_description *description) {
    hk_text abbreviations = {0};
    hk_text info = {0};
    hk_dwarf dwarf = {0};
    if (obtain_dwarf(&program->request, &abbreviations, &info) &&
        hk_dwarf_read(&abbreviations, &info, &dwarf))
        description->kernels = (const hk_parameter_details **)hk_arena_alloc(
            &description->arena, program->kernel_count, sizeof(const hk_parameter_details *));
    for (size_t i = 0; description->kernels && i < program->kernel_count; i++)
        description->kernels[i] =
            describe_kernel(&dwarf, &program->kernels[i].signature, &description->arena);
    if (!description->kernels)
        hk_log(HK_LOG_INFO, "the names and struct layouts in %s are not known",
               program->request.inputs[0].name);
    free(dwarf.dies);
    hk_text_free(&info);
    hk_text_free(&abbreviations);
}

static const hk_description *description_of(hk_program *program) {
    hk_description *description = atomic_load(&program->description);
    if (description) return description;
    hk_description *made = calloc(1, sizeof *made);
    if (!made) return NULL;
    hk_error *error = hk_error_take();
    describe_program(program, made);
    hk_error_restore(error);
    if (atomic_compare_exchange_strong(&program->description, &description, made)) return made;
    hk_description_free(made);
    return description;
}

const hk_parameter_details *hk_program_describe(hk_program *program,
                                                const hk_signature *signature) {
    const hk_description *description = program->request.compiler ? description_of(program) : NULL;
    for (size_t i = 0; description && description->kernels && i < program->kernel_count; i++)
        if (&program->kernels[i].signature == signature) return description->kernels[i];
    return NULL;
}

void hk_description_free(hk_description *description) {
    if (!description) return;
    hk_arena_free(&description->arena);
    free(description);
}
