/* Loading: parses the texts, joins their names, and has each function decoded. */
#include "cpu/exec/linker.h"

#include <stdlib.h>

#include "cpu/exec/decoder.h"

static hk_variant best_variant(void) {
    const char *wanted = getenv("HOTKILN_CPU_SIMD");
    if (wanted && strcmp(wanted, "0") == 0) return HK_PORTABLE;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return HK_AVX2;
#endif
    return HK_PORTABLE;
}

hk_symbol *hk_linker_find(const hk_linker *linker, const hk_unit *unit, const char *name) {
    hk_symbol *symbol = hk_map_get(&unit->internal, name, strlen(name));
    return symbol ? symbol : hk_map_get(&linker->exported, name, strlen(name));
}

uint64_t hk_linker_address(hk_linker *linker, const hk_symbol *symbol) {
    if (!symbol->function) return symbol->address;
    symbol->function->address_taken = true;
    return HK_FUNCTION_WINDOW +
           (uint64_t)(symbol->function - linker->code->functions) * sizeof(hk_function);
}

static hk_status publish(hk_linker *linker, hk_unit *unit, const char *name, hk_ptx_linkage linkage,
                         hk_symbol *symbol) {
    hk_map *names = linkage > HK_PTX_EXTERN ? &linker->exported : &unit->internal;
    hk_symbol *rival = hk_map_get(names, name, strlen(name));
    if (rival && linkage == HK_PTX_WEAK) {
        symbol->overridden = true;
        return HK_OK;
    }
    if (rival && rival->linkage != HK_PTX_WEAK)
        return hk_fail(HK_ERROR_COMPILE, "`%s` is defined more than once", name);
    if (rival) rival->overridden = true;
    return hk_map_put(names, name, strlen(name), symbol);
}

static void enlist(hk_linker *linker, hk_symbol *symbol) {
    *linker->next_definition = symbol;
    linker->next_definition = &symbol->next;
}

static hk_symbol *define_variable(hk_linker *linker, hk_unit *unit,
                                  const hk_ptx_variable *variable) {
    hk_symbol *symbol = &unit->variables[variable->number];
    *symbol = (hk_symbol){.name = variable->name,
                          .unit = unit,
                          .linkage = variable->linkage,
                          .variable = variable,
                          .space = variable->space};
    if (variable->space == HK_PTX_SHARED) symbol->address = linker->shared_count++;
    enlist(linker, symbol);
    return symbol;
}

static hk_status define_function(hk_linker *linker, hk_unit *unit, const hk_ptx_function *source) {
    hk_symbol *symbol = hk_arena_alloc(&linker->arena, 1, sizeof *symbol);
    if (!symbol) return hk_fail_host_memory();
    *symbol = (hk_symbol){
        .name = source->name, .unit = unit, .linkage = source->linkage, .source = source};
    enlist(linker, symbol);
    linker->code->function_count++;
    for (const hk_ptx_variable *variable = source->variables; variable; variable = variable->next)
        if (variable->space >= HK_PTX_GLOBAL && variable->space <= HK_PTX_SHARED)
            define_variable(linker, unit, variable);
    return publish(linker, unit, source->name, source->linkage, symbol);
}

static hk_status define_alias(hk_linker *linker, hk_unit *unit, const hk_ptx_function *alias) {
    hk_symbol *target = hk_linker_find(linker, unit, alias->alias_of);
    if (!target || !target->source)
        return hk_fail(HK_ERROR_COMPILE, "PTX line %u: `%s` is an alias of no function",
                       alias->ptx_line, alias->name);
    if (hk_linker_find(linker, unit, alias->name)) return HK_OK;
    hk_map *names = target->linkage > HK_PTX_EXTERN ? &linker->exported : &unit->internal;
    return hk_map_put(names, alias->name, strlen(alias->name), target);
}

static hk_status add_unit(hk_linker *linker, hk_unit *unit, const char *text) {
    hk_status status = HK_OK;
    HK_TRY(hk_ptx_parse(text, strlen(text), &unit->module));
    const hk_ptx_module *module = unit->module;
    HK_REQUIRE(module->target <= HK_CPU_SM, HK_ERROR_COMPILE,
               "the PTX is for sm_%u, and the CPU device is an sm_%d: compile for compute_%d",
               module->target, HK_CPU_SM, HK_CPU_SM);
    HK_REQUIRE(module->address_bits == 64, HK_ERROR_COMPILE,
               "the CPU device needs PTX with `.address_size 64`");
    unit->variables = hk_arena_alloc(&linker->arena, module->variable_count, sizeof(hk_symbol));
    HK_REQUIRE_MEMORY(unit->variables);
    for (const hk_ptx_variable *variable = module->variables; variable; variable = variable->next) {
        HK_REQUIRE(variable->space <= HK_PTX_SHARED, HK_ERROR_COMPILE,
                   "PTX line %u: `%s` must be declared in a function", variable->ptx_line,
                   variable->name);
        const bool is_dynamic = variable->space == HK_PTX_SHARED && !variable->size;
        if (variable->linkage != HK_PTX_EXTERN || is_dynamic)
            HK_TRY(publish(linker, unit, variable->name, variable->linkage,
                           define_variable(linker, unit, variable)));
    }
    for (const hk_ptx_function *source = module->functions; source; source = source->next)
        if (source->has_body) HK_TRY(define_function(linker, unit, source));
    for (const hk_ptx_function *source = module->functions; source; source = source->next)
        if (source->alias_of) HK_TRY(define_alias(linker, unit, source));
done:
    return status;
}

static hk_status for_each_function(hk_linker *linker,
                                   hk_status (*visit)(hk_linker *, const hk_symbol *)) {
    hk_status status = HK_OK;
    for (const hk_symbol *symbol = linker->definitions; symbol; symbol = symbol->next)
        if (symbol->function && !symbol->overridden) HK_TRY(visit(linker, symbol));
done:
    return status;
}

static hk_status create_functions(hk_linker *linker) {
    hk_cpu_code *code = linker->code;
    code->functions = hk_arena_alloc(&code->arena, code->function_count, sizeof(hk_function));
    if (!code->functions) return hk_fail_host_memory();
    hk_function *function = code->functions;
    for (hk_symbol *symbol = linker->definitions; symbol; symbol = symbol->next) {
        if (!symbol->source) continue;
        function->symbol = hk_arena_string(&code->arena, symbol->name, strlen(symbol->name));
        if (!function->symbol) return hk_fail_host_memory();
        function->is_kernel = symbol->source->is_kernel;
        symbol->function = function++;
    }
    return HK_OK;
}

static hk_status finish(hk_linker *linker) {
    hk_cpu_code *code = linker->code;
    for (hk_function *function = code->functions; function < code->functions + code->function_count;
         function++)
        function->frame_bytes =
            (uint32_t)hk_round_up(function->local_bytes, linker->local_alignment);
    code->constants = aligned_alloc(HK_CACHE_LINE, linker->constant_bytes + HK_NARROW_BYTES);
    if (!code->constants) return hk_fail_host_memory();
    memcpy(code->constants, linker->constants, linker->constant_bytes);
    return HK_OK;
}

static void free_linker(hk_linker *linker) {
    for (size_t i = 0; linker->units && i < linker->unit_count; i++) {
        hk_ptx_module_free(linker->units[i].module);
        hk_map_free(&linker->units[i].internal, NULL);
        hk_map_free(&linker->units[i].files, NULL);
    }
    hk_map_free(&linker->exported, NULL);
    hk_map_free(&linker->opcodes, NULL);
    hk_map_free(&linker->source_lines, NULL);
    hk_map_free(&linker->constant_slots, NULL);
    free(linker->constants);
    hk_arena_free(&linker->arena);
}

static hk_status load(const char *const *texts, size_t count, bool finds_hazards,
                      hk_cpu_code **code) {
    hk_status status = HK_OK;
    hk_linker linker = {.code = calloc(1, sizeof(hk_cpu_code)),
                        .unit_count = count + 1,
                        .next_definition = &linker.definitions,
                        .local_alignment = HK_WIDEST_ACCESS};
    *code = NULL;
    linker.units = hk_arena_alloc(&linker.arena, linker.unit_count, sizeof *linker.units);
    HK_REQUIRE_MEMORY(linker.code && linker.units);
    linker.code->variant = best_variant();
    linker.code->finds_hazards = finds_hazards;
    hk_choose_blends(linker.code);
    linker.units[count].is_library = true;
    for (size_t i = 0; i <= count; i++)
        HK_TRY(add_unit(&linker, &linker.units[i], i < count ? texts[i] : hk_library_ptx));
    HK_TRY(create_functions(&linker));
    HK_TRY(hk_place_variables(&linker));
    HK_TRY(for_each_function(&linker, hk_lay_out_frame));
    HK_TRY(for_each_function(&linker, hk_decode_function));
    HK_TRY(for_each_function(&linker, hk_add_kernel));
    HK_TRY(finish(&linker));
    *code = linker.code;
    linker.code = NULL;
done:
    hk_cpu_code_free(linker.code);
    free_linker(&linker);
    return status;
}

/* Decimal constants round to nearest, whatever mode the application is in. */
hk_status hk_cpu_code_load(const char *const *texts, size_t count, bool finds_hazards,
                           hk_cpu_code **code) {
    fenv_t host_environment;
    fegetenv(&host_environment);
    fesetenv(FE_DFL_ENV);
    const hk_status status = load(texts, count, finds_hazards, code);
    fesetenv(&host_environment);
    return status;
}

void hk_cpu_code_free(hk_cpu_code *code) {
    if (!code) return;
    free(code->ops);
    free(code->sites);
    free(code->constants);
    free(code->variable_memory);
    hk_map_free(&code->kernels, NULL);
    hk_arena_free(&code->arena);
    free(code);
}

const hk_cpu_variable *hk_cpu_code_variables(const hk_cpu_code *code, size_t *count) {
    *count = code->variable_count;
    return code->variables;
}

const hk_cpu_kernel *hk_cpu_code_kernel(const hk_cpu_code *code, const char *symbol) {
    return hk_map_get(&code->kernels, symbol, strlen(symbol));
}

const hk_cpu_kernel_info *hk_cpu_kernel_get_info(const hk_cpu_kernel *kernel) {
    return &kernel->info;
}
