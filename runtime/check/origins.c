/* A register's origin is the join of all that is written to it, whatever the order. NVRTC writes
 * most registers once, so that loses little. */
#include "check/origins.h"

#include <stdlib.h>

#include "check/accesses.h"

/* Compilers' code settles in a few passes. Other code must not take quadratic time. */
enum { MOST_PASSES = 64 };

hk_origin hk_origin_join(hk_origin a, hk_origin b) {
    if (!a.kind || !b.kind) return a.kind ? a : b;
    if (a.kind == HK_ORIGIN_LOST || b.kind == HK_ORIGIN_LOST)
        return (hk_origin){.kind = HK_ORIGIN_LOST};
    const bool is_pointer = a.is_pointer || b.is_pointer;
    if (a.kind == b.kind && a.source == b.source) return (hk_origin){a.kind, is_pointer, a.source};
    return (hk_origin){HK_ORIGIN_TRACKED, is_pointer, 0};
}

static uint32_t number_of(const hk_ptx_operand *name) {
    return name->variable->number + name->index;
}

uint32_t hk_shadow_of(const hk_origins *origins, const hk_ptx_operand *operand) {
    return hk_is_register(operand) ? origins->shadows[number_of(operand)] : 0;
}

/* Each of these passes gives true if it has changed anything. */
typedef bool (*result_visitor)(hk_origins *origins, const hk_ptx_operand *result, hk_flow flow);

static bool visit_results(hk_origins *origins, result_visitor visit) {
    bool has_changed = false;
    for (const hk_ptx_statement *each = origins->function->statements; each; each = each->next) {
        uint32_t count = 0;
        const hk_ptx_operand *results = hk_results_of(each, &count);
        for (uint32_t i = 0; i < count; i++)
            if (hk_is_register(&results[i]))
                has_changed |= visit(origins, &results[i], hk_flow_of(origins, each, i));
    }
    return has_changed;
}

static bool settle(hk_origins *origins, result_visitor visit) {
    for (int pass = 0; pass < MOST_PASSES; pass++)
        if (!visit_results(origins, visit)) return true;
    return false;
}

static bool join_into(hk_origins *origins, const hk_ptx_operand *result, hk_flow flow) {
    hk_origin *held = &origins->registers[number_of(result)];
    const hk_origin before = *held;
    *held = hk_origin_join(before, flow.origin);
    return held->kind != before.kind || held->is_pointer != before.is_pointer;
}

static bool demand_shadow(hk_origins *origins, const hk_ptx_operand *operand) {
    if (!operand || !hk_is_register(operand) || hk_shadow_of(origins, operand) ||
        hk_origin_of(origins, operand).kind != HK_ORIGIN_TRACKED)
        return false;
    origins->shadows[number_of(operand)] = ++origins->shadow_count;
    return true;
}

static bool demand_inputs(hk_origins *origins, const hk_ptx_operand *result, hk_flow flow) {
    if (!hk_shadow_of(origins, result)) return false;
    const bool is_first_new = demand_shadow(origins, flow.from[0]);
    return demand_shadow(origins, flow.from[1]) || is_first_new;
}

/* Only the pointers that reach an access get shadows. Should this not settle, those left out have
 * no bounds, which is safe. */
static void find_shadows(hk_origins *origins) {
    for (const hk_ptx_statement *each = origins->function->statements; each; each = each->next) {
        const hk_accesses accesses = hk_accesses_of(each);
        for (uint32_t i = 0; i < accesses.count; i++)
            demand_shadow(origins, accesses.items[i].address);
    }
    settle(origins, demand_inputs);
}

static void note_escape(hk_origins *origins, const hk_ptx_operand *input, hk_origin result) {
    if (input->kind == HK_PTX_ADDRESS) return;
    for (uint32_t i = 0; i < input->count; i++) note_escape(origins, &input->items[i], result);
    const hk_origin origin = hk_origin_of(origins, input);
    if (origin.kind == HK_ORIGIN_FIXED &&
        (result.kind != HK_ORIGIN_FIXED || result.source != origin.source))
        origins->sources[origin.source].escapes = true;
}

static void find_escapes(hk_origins *origins) {
    for (const hk_ptx_statement *each = origins->function->statements; each; each = each->next) {
        uint32_t count = 0;
        const hk_ptx_operand *results = hk_results_of(each, &count);
        if (each->kind != HK_PTX_INSTRUCTION || hk_is_opcode(each, "setp isspacep call")) continue;
        const hk_origin result = count == 1 ? hk_origin_of(origins, results) : (hk_origin){0};
        if (result.kind == HK_ORIGIN_FIXED && hk_names_frame_object(each)) continue;
        for (uint32_t i = count > 0; i < each->operand_count; i++)
            note_escape(origins, &each->operands[i], result);
    }
}

hk_status hk_origins_find(hk_origins *origins) {
    const hk_ptx_function *function = origins->function;
    origins->registers = calloc(function->register_count + 1, sizeof *origins->registers);
    origins->shadows = calloc(function->register_count + 1, sizeof *origins->shadows);
    if (!origins->registers || !origins->shadows) return hk_fail_host_memory();
    for (const hk_ptx_statement *each = function->statements; each; each = each->next)
        hk_note_frame_object(origins, each);
    if (!settle(origins, join_into))
        for (uint32_t i = 0; i < function->register_count; i++)
            origins->registers[i] = (hk_origin){.kind = HK_ORIGIN_LOST};
    find_shadows(origins);
    find_escapes(origins);
    return origins->status;
}

void hk_origins_free(hk_origins *origins) {
    free(origins->registers);
    free(origins->shadows);
    free(origins->sources);
    free(origins->frame_offsets);
    hk_map_free(&origins->source_numbers, NULL);
}
