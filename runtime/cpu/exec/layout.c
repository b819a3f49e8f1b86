/* Giving variables their addresses: in global and constant memory, and in functions' frames. */
#include <inttypes.h>
#include <stdlib.h>

#include "cpu/exec/linker.h"

enum { VARIABLE_GAP = 256 }; /* so that an overrun faults before it reaches the next variable */

static bool lives_in(const hk_symbol *symbol, hk_ptx_space space) {
    return symbol->variable && symbol->space == space && !symbol->overridden;
}

/* Gives offsets from `start`, and returns where they end. */
static uint64_t arrange(hk_linker *linker, hk_ptx_space space, uint64_t start) {
    for (hk_symbol *symbol = linker->definitions; symbol; symbol = symbol->next) {
        if (!lives_in(symbol, space)) continue;
        symbol->address = hk_round_up(start, HK_MAX(symbol->variable->alignment, VARIABLE_GAP));
        start = symbol->address + symbol->variable->size + VARIABLE_GAP;
        linker->code->variable_count++;
    }
    return start;
}

static hk_status initialise(hk_linker *linker, const hk_symbol *symbol, char *bytes) {
    const hk_ptx_variable *variable = symbol->variable;
    if (variable->initial_size) memcpy(bytes, variable->initial, variable->initial_size);
    for (const hk_ptx_relocation *part = variable->relocations; part; part = part->next) {
        const hk_symbol *target = hk_linker_find(linker, symbol->unit, part->name);
        if (!target || target->space == HK_PTX_SHARED)
            return hk_fail(HK_ERROR_COMPILE, "PTX line %u: `%s` points to `%s`, which is %s",
                           variable->ptx_line, variable->name, part->name,
                           target ? "in shared memory" : "not defined");
        const uint64_t value = (hk_linker_address(linker, target) + part->addend) >> part->shift;
        memcpy(bytes + part->offset, &value, part->size);
    }
    return HK_OK;
}

hk_status hk_place_variables(hk_linker *linker) {
    hk_status status = HK_OK;
    hk_cpu_code *code = linker->code;
    const uint64_t constant_end = arrange(linker, HK_PTX_CONST, 0);
    const uint64_t end = arrange(linker, HK_PTX_GLOBAL, constant_end);
    if (!code->variable_count) return HK_OK;
    code->variable_memory = calloc(1, end + HK_PTX_MAX_ALIGNMENT);
    code->variables = hk_arena_alloc(&code->arena, code->variable_count, sizeof *code->variables);
    HK_REQUIRE_MEMORY(code->variable_memory && code->variables);
    const uint64_t memory = (uintptr_t)code->variable_memory;
    const uint64_t base = hk_round_up(memory, HK_PTX_MAX_ALIGNMENT);
    code->constant_memory = (hk_cpu_range){base, constant_end};

    hk_cpu_variable *listed = code->variables;
    for (hk_symbol *symbol = linker->definitions; symbol; symbol = symbol->next) {
        if (!lives_in(symbol, HK_PTX_CONST) && !lives_in(symbol, HK_PTX_GLOBAL)) continue;
        symbol->address += base;
        listed->range = (hk_cpu_range){symbol->address, symbol->variable->size};
        listed->symbol = hk_arena_string(&code->arena, symbol->name, strlen(symbol->name));
        HK_REQUIRE_MEMORY(listed++->symbol);
        if (symbol->space == HK_PTX_CONST) linker->constant_memory += symbol->variable->size;
    }
    HK_REQUIRE(linker->constant_memory <= HK_MAX_CONSTANT_BYTES, HK_ERROR_COMPILE,
               "__constant__ variables take %" PRIu64 " bytes, past the limit of %d",
               linker->constant_memory, HK_MAX_CONSTANT_BYTES);
    for (const hk_symbol *symbol = linker->definitions; symbol; symbol = symbol->next)
        if (lives_in(symbol, HK_PTX_CONST) || lives_in(symbol, HK_PTX_GLOBAL))
            HK_TRY(initialise(linker, symbol, code->variable_memory + (symbol->address - memory)));
done:
    return status;
}

/* Puts those of the variables that are declared in one space at `*end` of another. */
static void stack_up(hk_linker *linker, hk_unit *unit, const hk_ptx_variable *variables,
                     hk_ptx_space declared, hk_ptx_space space, uint64_t *end) {
    for (const hk_ptx_variable *variable = variables; variable; variable = variable->next) {
        if (variable->space != declared) continue;
        const uint64_t address = hk_round_up(*end, variable->alignment);
        unit->variables[variable->number] = (hk_symbol){
            .name = variable->name, .variable = variable, .space = space, .address = address};
        linker->local_alignment = HK_MAX(linker->local_alignment, variable->alignment);
        *end = address + variable->size;
    }
}

static hk_status list_places(hk_linker *linker, const hk_symbol *function,
                             const hk_ptx_variable *variables, hk_cpu_range **places,
                             uint32_t *count) {
    for (const hk_ptx_variable *variable = variables; variable; variable = variable->next) ++*count;
    hk_cpu_range *place = *places = hk_arena_alloc(&linker->code->arena, *count, sizeof **places);
    if (!place) return hk_fail_host_memory();
    for (const hk_ptx_variable *variable = variables; variable; variable = variable->next) {
        if (variable->space != HK_PTX_PARAM)
            return hk_fail(
                HK_ERROR_COMPILE,
                "PTX line %u: the CPU device does not support .reg parameters, as in `%s`",
                variable->ptx_line, function->name);
        *place++ =
            (hk_cpu_range){function->unit->variables[variable->number].address, variable->size};
    }
    return HK_OK;
}

hk_status hk_lay_out_frame(hk_linker *linker, const hk_symbol *function) {
    hk_status status = HK_OK;
    const hk_ptx_function *source = function->source;
    hk_signature *signature = &function->function->signature;
    hk_unit *unit = function->unit;
    uint64_t parameter_bytes = 0;
    uint64_t end = 0;
    if (source->is_kernel)
        stack_up(linker, unit, source->parameters, HK_PTX_PARAM, HK_PTX_PARAM, &parameter_bytes);
    else
        stack_up(linker, unit, source->parameters, HK_PTX_PARAM, HK_PTX_LOCAL, &end);
    stack_up(linker, unit, source->results, HK_PTX_PARAM, HK_PTX_LOCAL, &end);
    stack_up(linker, unit, source->variables, HK_PTX_PARAM, HK_PTX_LOCAL, &end);
    function->function->local_start = (uint32_t)end;
    stack_up(linker, unit, source->variables, HK_PTX_LOCAL, HK_PTX_LOCAL, &end);
    function->function->local_bytes = (uint32_t)end;
    HK_REQUIRE(end <= HK_MAX_LOCAL_BYTES, HK_ERROR_COMPILE,
               "`%s` needs %" PRIu64 " bytes of local memory a thread, past the limit of %d",
               function->name, end, HK_MAX_LOCAL_BYTES);
    HK_REQUIRE(parameter_bytes <= HK_MAX_PARAMETER_BYTES, HK_ERROR_COMPILE,
               "`%s` has %" PRIu64 " bytes of parameters, past the limit of %d", function->name,
               parameter_bytes, HK_MAX_PARAMETER_BYTES);

    hk_cpu_range *results = NULL;
    uint32_t result_count = 0;
    HK_TRY(list_places(linker, function, source->results, &results, &result_count));
    HK_REQUIRE(result_count <= 1, HK_ERROR_COMPILE, "`%s` has more than one result",
               function->name);
    if (result_count) signature->result = *results;
    HK_TRY(list_places(linker, function, source->parameters, &signature->parameters,
                       &signature->parameter_count));
done:
    return status;
}
