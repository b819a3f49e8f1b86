/* The code that gives a pointer's bounds. */
#include <inttypes.h>

#include "check/rewriter.h"

void hk_emit_object_bounds(hk_rewriter *rewriter, hk_object object, bool is_generic, uint32_t bits,
                           const char *begin, const char *end) {
    const hk_ptx_variable *variable = object.variable;
    hk_emit_line(rewriter, "mov.u%u %s, %s;", bits, begin, variable->name);
    if (is_generic)
        hk_emit_line(rewriter, "cvta.%s.u64 %s, %s;", hk_space_name(variable->space), begin, begin);
    if (object.offset)
        hk_emit_line(rewriter, "add.s%u %s, %s, %" PRIu64 ";", bits, begin, begin, object.offset);
    if (object.size) {
        hk_emit_line(rewriter, "add.s%u %s, %s, %" PRIu64 ";", bits, end, begin, object.size);
        return;
    }
    hk_emit_line(rewriter, "mov.u32 %%hk_low, %%dynamic_smem_size;");
    hk_emit_line(rewriter, "%s.u32 %s, %%hk_low;", bits == 64 ? "cvt.u64" : "mov", end);
    hk_emit_line(rewriter, "add.s%u %s, %s, %s;", bits, end, end, begin);
}

static void use_word(hk_rewriter *rewriter, hk_word word) {
    hk_needs *needs = rewriter->needs;
    for (size_t i = 0; i < needs->word_count; i++)
        if (needs->words[i].slot == word.slot) return;
    if (rewriter->status == HK_OK)
        rewriter->status =
            hk_reserve(&needs->words, &needs->word_capacity, needs->word_count + 1, sizeof word);
    if (rewriter->status == HK_OK) needs->words[needs->word_count++] = word;
}

static void emit_move(hk_rewriter *rewriter, const char *begin, const char *end,
                      const char *from_begin, const char *from_end) {
    hk_emit_line(rewriter, "mov.u64 %s, %s; mov.u64 %s, %s;", begin, from_begin, end, from_end);
}

static hk_spelling shadow_begin(uint32_t shadow) { return hk_spell("%%hk_begins%u", shadow); }
static hk_spelling shadow_end(uint32_t shadow) { return hk_spell("%%hk_ends%u", shadow); }

static void emit_fixed_bounds(hk_rewriter *rewriter, hk_origin origin, const char *begin,
                              const char *end) {
    const hk_source *source = hk_source_of(&rewriter->origins, origin);
    if (source && !source->object.variable) {
        use_word(rewriter, source->word);
        hk_emit_line(rewriter, "ld.%s.v2.u64 {%s, %s}, [" HK_LAUNCH_SYMBOL "+%zu];",
                     rewriter->launch_space, begin, end,
                     sizeof(check_launch) + source->word.slot * sizeof(check_bounds));
    } else if (source && source->object.variable->space != HK_PTX_PARAM) {
        hk_emit_object_bounds(rewriter, source->object, true, 64, begin, end);
    } else {
        hk_emit_no_bounds(rewriter, begin, end);
    }
}

void hk_emit_no_bounds(hk_rewriter *rewriter, const char *begin, const char *end) {
    rewriter->needs->looks_up = true;
    emit_move(rewriter, begin, end, "0", "0");
}

void hk_emit_bounds(hk_rewriter *rewriter, const hk_ptx_operand *operand, const char *begin,
                    const char *end) {
    const uint32_t shadow = hk_shadow_of(&rewriter->origins, operand);
    if (shadow)
        emit_move(rewriter, begin, end, shadow_begin(shadow).text, shadow_end(shadow).text);
    else
        emit_fixed_bounds(rewriter, hk_origin_of(&rewriter->origins, operand), begin, end);
}

/* Older targets have no generic address for a parameter. */
static bool has_generic_parameters(const hk_ptx_function *function) {
    for (const hk_ptx_statement *each = function->statements; each; each = each->next)
        if (hk_is_opcode(each, "cvta") && hk_space_of(each) == HK_PTX_PARAM) return true;
    return false;
}

void hk_emit_publications(hk_rewriter *rewriter) {
    hk_plan *plan = rewriter->plan;
    const hk_origins *origins = &rewriter->origins;
    for (size_t i = 0; i < origins->source_count && rewriter->status == HK_OK; i++) {
        const hk_object object = origins->sources[i].object;
        if (!origins->sources[i].escapes || !object.variable) continue;
        const hk_ptx_space space = object.variable->space;
        if (space == HK_PTX_GLOBAL ||
            (space == HK_PTX_PARAM && !has_generic_parameters(origins->function)))
            continue;
        rewriter->status = hk_reserve(&plan->published, &plan->published_capacity,
                                      plan->published_count + 1, sizeof object);
        if (rewriter->status != HK_OK) return;
        hk_emit_object_bounds(rewriter, object, true, 64, "%hk_begin", "%hk_end");
        hk_emit_call(rewriter, "__hk_publish", 0, "488",
                     hk_spell("%zu", plan->published_count).text, "%hk_begin", "%hk_end");
        plan->published[plan->published_count++] = object;
    }
}

/* Leaves the bounds in %hk_begin and %hk_end. */
static void emit_choice(hk_rewriter *rewriter, const hk_ptx_statement *statement, hk_flow flow) {
    hk_emit_bounds(rewriter, flow.from[0], "%hk_begin", "%hk_end");
    hk_emit_bounds(rewriter, flow.from[1], "%hk_address", "%hk_limit");
    const hk_ptx_operand *choice = flow.kind == HK_FLOW_SELECT ? &statement->operands[3] : NULL;
    if (choice)
        hk_emit_line(rewriter, "%s.pred %%hk_ok, %s;", choice->negated ? "not" : "mov",
                     hk_operand_text(rewriter, choice));
    else
        hk_emit_line(rewriter, "setp.ne.u64 %%hk_ok, %%hk_begin, 0;");
    hk_emit_line(rewriter, "selp.b64 %%hk_begin, %%hk_begin, %%hk_address, %%hk_ok;");
    hk_emit_line(rewriter, "selp.b64 %%hk_end, %%hk_end, %%hk_limit, %%hk_ok;");
}

/* Likewise. A failed malloc gives no bounds. */
static void emit_heap_block(hk_rewriter *rewriter, const char *pointer, const char *size) {
    rewriter->needs->looks_up = true;
    hk_emit_line(rewriter, "mov.b64 %%hk_begin, %s; add.s64 %%hk_end, %s, %s;", pointer, pointer,
                 size);
    hk_emit_line(rewriter,
                 "setp.ne.u64 %%hk_ok, %%hk_begin, 0; selp.b64 %%hk_end, %%hk_end, 0, %%hk_ok;");
    hk_emit_call(rewriter, "__hk_publish", 0, "488", hk_spell("%d", CHECK_HEAP_SLOT).text,
                 "%hk_begin", "%hk_end");
}

static void emit_flow(hk_rewriter *rewriter, const hk_ptx_statement *statement, hk_flow flow,
                      const hk_ptx_operand *result) {
    if (flow.kind == HK_FLOW_LOOKUP) {
        rewriter->needs->looks_up = true;
        hk_emit_call(rewriter, "__hk_bounds", 16, "8", result->name);
    } else if (flow.kind == HK_FLOW_SELECT || flow.kind == HK_FLOW_EITHER) {
        emit_choice(rewriter, statement, flow);
    } else if (flow.kind == HK_FLOW_COPY) {
        hk_emit_bounds(rewriter, flow.from[0], "%hk_begin", "%hk_end");
    } else {
        emit_fixed_bounds(rewriter, flow.origin, "%hk_begin", "%hk_end");
    }
}

void hk_emit_shadows(hk_rewriter *rewriter, const hk_ptx_statement *statement,
                     const hk_ptx_operand *heap_size) {
    uint32_t count = 0;
    const hk_ptx_operand *results = hk_results_of(statement, &count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t shadow = hk_shadow_of(&rewriter->origins, &results[i]);
        const bool is_heap = heap_size && hk_register_bits(&results[i]) == 64;
        if (!shadow && !is_heap) continue;
        const hk_spelling done = hk_new_label(rewriter);
        hk_emit_skip(rewriter, statement, done.text);
        if (is_heap)
            emit_heap_block(rewriter, results[i].name, hk_operand_text(rewriter, heap_size));
        else
            emit_flow(rewriter, statement, hk_flow_of(&rewriter->origins, statement, i),
                      &results[i]);
        if (shadow)
            emit_move(rewriter, shadow_begin(shadow).text, shadow_end(shadow).text, "%hk_begin",
                      "%hk_end");
        if (statement->guard) hk_emit_line(rewriter, "%s:", done.text);
    }
}
