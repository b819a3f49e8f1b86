#include "check/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/support.h"
#include "jit/signature.h"

enum { CONSTANT_MEMORY_BYTES = 64 << 10, WIDEST_PADDING = 16 };

static hk_status parse_unit(hk_plan *plan, hk_unit *unit) {
    size_t size = 0;
    const char *image = hk_program_image(unit->program, &size);
    if (!hk_program_is_ptx(unit->program)) {
        hk_list_add_once(&plan->calls.unknown.unchecked,
                         "machine code, as only PTX can be checked");
        return HK_OK;
    }
    hk_error *earlier_error = hk_error_take();
    hk_status status = hk_ptx_parse(image, size, &unit->ptx);
    if (status == HK_ERROR_COMPILE)
        hk_list_addf(&plan->calls.unknown.unchecked, "code that is not understood (%s)",
                     hk_last_error());
    hk_error_restore(earlier_error);
    return status == HK_ERROR_OUT_OF_MEMORY ? hk_fail_host_memory() : HK_OK;
}

static uint64_t constant_bytes(const hk_ptx_variable *variable) {
    uint64_t bytes = 0;
    for (; variable; variable = variable->next)
        if (variable->space == HK_PTX_CONST) bytes += variable->size + variable->alignment;
    return bytes;
}

/* HK_LAUNCH_SYMBOL is read at every access, which costs no register if it is constant. */
static const char *choose_launch_space(const hk_plan *plan, size_t *launch_size) {
    uint64_t constants = WIDEST_PADDING;
    size_t most_words = 0;
    for (size_t i = 0; i < plan->unit_count; i++) {
        const hk_ptx_module *ptx = plan->units[i].ptx;
        constants += ptx ? constant_bytes(ptx->variables) : CONSTANT_MEMORY_BYTES;
        for (const hk_ptx_function *each = ptx ? ptx->functions : NULL; each; each = each->next) {
            size_t words = 0;
            for (const hk_ptx_variable *p = each->parameters; p && each->is_kernel; p = p->next)
                words += hk_word_count(p);
            if (words > most_words) most_words = words;
            constants += constant_bytes(each->variables);
        }
    }
    *launch_size = sizeof(check_launch) + most_words * sizeof(check_bounds);
    return constants + *launch_size <= CONSTANT_MEMORY_BYTES ? "const" : "global";
}

static bool has_fixed_address(const hk_ptx_variable *variable) {
    return (variable->space == HK_PTX_GLOBAL || variable->space == HK_PTX_CONST) &&
           variable->linkage != HK_PTX_EXTERN && variable->size && !variable->managed;
}

/* The driver need not know the names of a unit's private variables, so its loader is asked. */
static hk_status add_address_table(hk_unit *unit, size_t index) {
    const size_t most = unit->ptx->variable_count + 1;
    unit->variables = hk_arena_alloc(&unit->ptx->arena, most, sizeof(hk_ptx_variable *));
    unit->addresses = hk_arena_alloc(&unit->ptx->arena, most, sizeof *unit->addresses);
    if (!unit->variables || !unit->addresses) return hk_fail_host_memory();
    for (const hk_ptx_variable *each = unit->ptx->variables; each; each = each->next)
        if (has_fixed_address(each)) unit->variables[unit->variable_count++] = each;
    if (!unit->variable_count) return HK_OK;
    (void)snprintf(unit->address_table, sizeof unit->address_table, "__hk_addresses%zu", index);
    hk_text_appendf(&unit->text, "\n.visible .global .align 8 .u64 %s[%zu] = {",
                    unit->address_table, unit->variable_count);
    for (size_t i = 0; i < unit->variable_count; i++)
        hk_text_appendf(&unit->text, "%sgeneric(%s)", i ? ", " : "", unit->variables[i]->name);
    hk_text_append(&unit->text, "};\n");
    return HK_OK;
}

bool hk_is_users_line(const hk_unit *unit, const hk_ptx_location *location) {
    for (; location; location = location->inlined_at) {
        const char *file = hk_ptx_file_name(unit->ptx, location->file);
        if (file && hk_program_source(unit->program, file)) return true;
    }
    return false;
}

static hk_status index_names(const hk_unit *unit, hk_map *globals, hk_map *library) {
    hk_status status = HK_OK;
    for (hk_ptx_variable *each = unit->ptx->variables; each; each = each->next)
        HK_TRY(hk_map_put(globals, each->name, strlen(each->name), each));
    for (hk_ptx_function *each = unit->ptx->functions; each; each = each->next)
        if (each->first_instruction && !hk_is_users_line(unit, each->first_instruction->location))
            HK_TRY(hk_map_put(library, each->name, strlen(each->name), each));
done:
    return status;
}

static hk_status rewrite_unit(hk_plan *plan, hk_unit *unit, const hk_program *support) {
    hk_status status = HK_OK;
    hk_map globals = {0};
    hk_map library = {0};
    size_t size = 0;
    size_t launch_size = 0;
    hk_rewriter rewriter = {.plan = plan,
                            .unit = unit,
                            .globals = &globals,
                            .library = &library,
                            .launch_space = choose_launch_space(plan, &launch_size),
                            .source = hk_program_image(unit->program, &size)};
    HK_TRY(index_names(unit, &globals, &library));
    hk_copy_up_to(&rewriter, unit->ptx->header_end);
    hk_text_appendf(&unit->text, "\n.%s .%s .align 16 .b8 " HK_LAUNCH_SYMBOL "[%zu];\n",
                    plan->has_checks ? "extern" : "visible", rewriter.launch_space, launch_size);
    hk_emit_support(&rewriter, support);
    plan->has_checks = true;
    for (const hk_ptx_function *each = unit->ptx->functions; each; each = each->next) {
        hk_needs *needs = NULL;
        if (!each->has_body) continue;
        HK_TRY(hk_call_graph_add(&plan->calls, each->name, &needs));
        needs->is_kernel = each->is_kernel;
        HK_TRY(hk_rewrite_function(&rewriter, each, needs));
    }
    hk_copy_up_to(&rewriter, size);
    HK_TRY(add_address_table(unit, (size_t)(unit - plan->units)));
    HK_TRY(hk_text_status(&unit->text));
done:
    hk_map_free(&globals, NULL);
    hk_map_free(&library, NULL);
    return status;
}

/* The bounds in HK_LAUNCH_SYMBOL are those of the host's launch, and a child's would differ. */
static bool launches_kernels(hk_program *const *programs, size_t count) {
    bool launches = false;
    for (size_t i = 0; i < count; i++) launches |= hk_program_needs_device_runtime(programs[i]);
    return launches;
}

hk_status hk_plan_make(hk_program *const *programs, size_t count, const hk_target *target,
                       hk_plan **made) {
    hk_status status = HK_OK;
    hk_program *support = NULL;
    hk_plan *plan = calloc(1, sizeof *plan);
    HK_REQUIRE_MEMORY(plan);
    plan->units = calloc(count, sizeof *plan->units);
    plan->published = calloc(1, sizeof *plan->published);
    HK_REQUIRE_MEMORY(plan->units && plan->published);
    plan->published_count = plan->published_capacity = CHECK_HEAP_SLOT + 1;
    plan->unit_count = count;
    const bool is_left_alone = launches_kernels(programs, count);
    if (is_left_alone)
        hk_list_add(&plan->calls.unknown.unchecked,
                    "everything, as its module launches kernels from the device");
    for (size_t i = 0; i < count; i++) {
        plan->units[i].program = programs[i];
        if (!is_left_alone) HK_TRY(parse_unit(plan, &plan->units[i]));
        const hk_ptx_module *ptx = plan->units[i].ptx;
        if (!ptx) plan->open |= CHECK_OPEN_WINDOWS;
        plan->has_constants |= !ptx || constant_bytes(ptx->variables);
    }
    for (size_t i = 0; i < count; i++) {
        if (!plan->units[i].ptx) continue;
        if (!support) HK_TRY(hk_support_compile(target, &support));
        HK_TRY(rewrite_unit(plan, &plan->units[i], support));
    }
    HK_TRY(hk_call_graph_close(&plan->calls));
    *made = plan;
done:
    if (status != HK_OK) hk_plan_free(plan);
    hk_program_release(support);
    return status;
}

void hk_plan_free(hk_plan *plan) {
    if (!plan) return;
    for (size_t i = 0; i < plan->unit_count; i++) {
        hk_ptx_module_free(plan->units[i].ptx);
        hk_text_free(&plan->units[i].text);
    }
    hk_call_graph_free(&plan->calls);
    free(plan->units);
    free(plan->sites);
    free(plan->published);
    free(plan);
}
