/* Going through a function's statements, and giving each what it needs. */
#include <string.h>

#include "check/rewriter.h"

enum { MOST_ARGUMENTS_READ = 3, MOST_THREADS = 1024 };

/* The values that are being stored for the next call, in order. */
typedef struct call_arguments {
    const hk_ptx_variable *parameters[MOST_ARGUMENTS_READ];
    const hk_ptx_operand *values[MOST_ARGUMENTS_READ];
    uint32_t count;
} call_arguments;

typedef struct walk {
    call_arguments arguments;
    const hk_ptx_statement *unfinished; /* the first of a call and the reads of its results */
    const hk_ptx_operand *heap_size;    /* if that call is of malloc */
    bool is_library_call;
} walk;

static bool is_parameter_access(const hk_ptx_statement *statement, const char *opcode) {
    return statement && hk_is_opcode(statement, opcode) && hk_space_of(statement) == HK_PTX_PARAM &&
           statement->operand_count == 2;
}

static void note_argument(call_arguments *arguments, const hk_ptx_statement *store) {
    const hk_ptx_operand *address = store->operands[0].items;
    if (!address || arguments->count == MOST_ARGUMENTS_READ) return;
    arguments->parameters[arguments->count] = address->variable;
    arguments->values[arguments->count++] = &store->operands[1];
}

/* NULL unless the call passes a register or a constant there. */
static const hk_ptx_operand *argument_of(const hk_ptx_operand *callee, const hk_ptx_statement *call,
                                         const call_arguments *arguments, uint32_t index) {
    const hk_ptx_operand *list = callee + 1;
    if (list == call->operands + call->operand_count || index >= list->count) return NULL;
    for (uint32_t i = 0; i < arguments->count; i++)
        if (arguments->parameters[i] == list->items[index].variable) return arguments->values[i];
    return NULL;
}

/* Records a fault and ends the thread. An assert's text, file and line go in place of an address,
 * its bounds and its size. */
static void emit_end(hk_rewriter *rewriter, const hk_ptx_statement *statement, hk_fault_kind kind,
                     const hk_ptx_operand *const details[3]) {
    const hk_spelling site =
        hk_add_site(rewriter, statement, (hk_site){.kind = kind, .parameter = -1});
    const char *texts[3];
    for (int i = 0; i < 3; i++) texts[i] = details ? hk_operand_text(rewriter, details[i]) : "0";
    hk_emit_call(rewriter, "__hk_record", 0, "48884", site.text, texts[0], texts[1], "0", texts[2]);
    hk_emit_line(rewriter, "exit;");
}

static void replace_by_fault(hk_rewriter *rewriter, const hk_ptx_statement *statement,
                             hk_fault_kind kind, const hk_ptx_operand *const details[3]) {
    const hk_spelling done = hk_new_label(rewriter);
    hk_emit_skip(rewriter, statement, done.text);
    emit_end(rewriter, statement, kind, details);
    if (statement->guard) hk_emit_line(rewriter, "%s:", done.text);
    rewriter->copied = statement->end;
}

static void emit_stop_if_faulted(hk_rewriter *rewriter, const char *laps) {
    hk_emit_call(rewriter, "__hk_must_stop", 4, "4", laps);
    hk_emit_line(rewriter, "@%%hk_ok exit;");
}

/* After a fault its operands may be a refused load's zero, so it is not risked then. */
static void guard_unchecked(hk_rewriter *rewriter, const char *what) {
    hk_list_add_once(&rewriter->needs->unchecked, what);
    emit_stop_if_faulted(rewriter, "1");
}

static void guard_indirect_call(hk_rewriter *rewriter, const hk_ptx_statement *call,
                                const hk_ptx_operand *callee) {
    const hk_spelling onward = hk_new_label(rewriter);
    guard_unchecked(rewriter, "the targets of calls through pointers");
    hk_emit_skip(rewriter, call, onward.text);
    hk_emit_zero(rewriter, "%hk_limit", 64);
    hk_emit_line(rewriter, "setp.ne.b64 %%hk_ok, %s, %%hk_limit; @%%hk_ok bra %s;", callee->name,
                 onward.text);
    emit_end(rewriter, call, HK_FAULT_INVALID_ADDRESS, NULL);
    hk_emit_line(rewriter, "%s:", onward.text);
    hk_list_add_once(&rewriter->needs->callees, "");
}

static bool may_print_strings(hk_rewriter *rewriter, const hk_ptx_operand *format) {
    const hk_origin origin = format ? hk_origin_of(&rewriter->origins, format) : (hk_origin){0};
    const hk_source *source = hk_source_of(&rewriter->origins, origin);
    const hk_ptx_variable *text = source ? source->object.variable : NULL;
    if (!text || !text->initial) return true;
    bool in_conversion = false;
    for (uint64_t i = 0; i < text->initial_size; i++) {
        const char c = (char)text->initial[i];
        if (in_conversion && c == 's') return true;
        in_conversion = in_conversion ? c && strchr("-+ #.*0123456789l", c) : c == '%';
    }
    return false;
}

static void rewrite_call(hk_rewriter *rewriter, const hk_ptx_statement *call, walk *state) {
    const hk_ptx_operand *callee = call->operands + (call->operands->kind == HK_PTX_LIST);
    if (callee == call->operands + call->operand_count || callee->kind != HK_PTX_NAME) return;
    const hk_ptx_operand *values[MOST_ARGUMENTS_READ];
    for (uint32_t i = 0; i < MOST_ARGUMENTS_READ; i++)
        values[i] = argument_of(callee, call, &state->arguments, i);
    state->arguments.count = 0;
    if (hk_is_register(callee)) {
        guard_indirect_call(rewriter, call, callee);
    } else if (strcmp(callee->name, "__assertfail") == 0) {
        replace_by_fault(rewriter, call, HK_FAULT_ASSERT,
                         values[0] && values[1] && values[2] ? values : NULL);
    } else if (strcmp(callee->name, "malloc") == 0 ||
               strcmp(callee->name, "__cuda_syscall_aligned_malloc") == 0) {
        state->heap_size = values[0];
    } else if (strcmp(callee->name, "free") == 0) {
        guard_unchecked(rewriter, "free, and the use of a block after it");
    } else if (strcmp(callee->name, "vprintf") == 0) {
        if (may_print_strings(rewriter, values[0]))
            guard_unchecked(rewriter, "the strings that printf reads");
    } else if (strcmp(callee->name, "__trap") == 0) { /* which -G leaves as a call */
        replace_by_fault(rewriter, call, HK_FAULT_TRAP, NULL);
    } else {
        state->is_library_call = hk_is_users_line(rewriter->unit, rewriter->location) &&
                                 hk_map_get(rewriter->library, callee->name, strlen(callee->name));
        hk_list_add_once(&rewriter->needs->callees, callee->name);
    }
}

static bool may_loop(const hk_ptx_statement *statement) {
    if (!hk_is_opcode(statement, "bra brx") || !statement->operand_count) return false;
    const hk_ptx_statement *target = statement->operands->label;
    return !target || target->number < statement->number;
}

static void emit_poll(hk_rewriter *rewriter) {
    const hk_spelling onward = hk_new_label(rewriter);
    hk_emit_line(rewriter, "add.u32 %%hk_laps, %%hk_laps, 1; and.b32 %%hk_low, %%hk_laps, %d;",
                 CHECK_LAPS_PER_POLL - 1);
    hk_emit_line(rewriter, "setp.ne.b32 %%hk_ok, %%hk_low, 0; @%%hk_ok bra %s;", onward.text);
    emit_stop_if_faulted(rewriter, "%hk_laps");
    hk_emit_line(rewriter, "%s:", onward.text);
}

static void note_unknown_access(hk_rewriter *rewriter, const hk_ptx_statement *statement) {
    hk_text what = {0};
    hk_text_appendf(&what, "the instruction %s", statement->name);
    for (uint32_t i = 0; i < statement->modifier_count; i++)
        hk_text_appendf(&what, ".%s", statement->modifiers[i]);
    hk_list_add_once(&rewriter->needs->unchecked, hk_text_string(&what));
    rewriter->needs->unchecked.failed |= what.failed;
    hk_text_free(&what);
}

/* A call's results must all be read before anything else is called. */
static void finish_statement(hk_rewriter *rewriter, const hk_ptx_statement *statement,
                             walk *state) {
    if (!state->unfinished) state->unfinished = statement;
    if ((hk_is_opcode(statement, "call") || is_parameter_access(statement, "ld")) &&
        is_parameter_access(statement->next, "ld") && statement->next->scope == statement->scope)
        return;
    for (const hk_ptx_statement *each = state->unfinished; each != statement->next;
         each = each->next)
        hk_emit_shadows(rewriter, each, state->heap_size);
    if (state->is_library_call)
        hk_emit_call(rewriter, "__hk_returned", 0, "4",
                     hk_add_site(rewriter, statement, (hk_site){0}).text);
    *state = (walk){.arguments = state->arguments};
}

static void rewrite_statement(hk_rewriter *rewriter, const hk_ptx_statement *statement,
                              walk *state) {
    const hk_accesses accesses = hk_accesses_of(statement);
    if (statement->location && statement->location->line) rewriter->location = statement->location;
    hk_copy_up_to(rewriter, statement->begin);
    if (accesses.is_unknown) note_unknown_access(rewriter, statement);
    if (is_parameter_access(statement, "st")) note_argument(&state->arguments, statement);
    if (may_loop(statement)) emit_poll(rewriter);
    if (hk_is_opcode(statement, "call") && statement->operand_count)
        rewrite_call(rewriter, statement, state);
    if (hk_is_opcode(statement, "trap brkpt"))
        replace_by_fault(rewriter, statement, HK_FAULT_TRAP, NULL);
    if (hk_is_opcode(statement, "set")) hk_lower_set(rewriter, statement);
    if (hk_is_opcode(statement, "alloca")) guard_unchecked(rewriter, "the size of an alloca");
    hk_emit_guarded(rewriter, statement, &accesses);
    finish_statement(rewriter, statement, state);
}

static void rewrite_statements(hk_rewriter *rewriter, const hk_ptx_function *function) {
    walk state = {0};
    hk_run run = {0};
    for (const hk_ptx_statement *each = function->statements; each; each = each->next) {
        if (each == function->first_instruction) {
            hk_copy_up_to(rewriter, each->begin);
            hk_emit_publications(rewriter);
        }
        if (!run.last) run = hk_emit_run(rewriter, each);
        rewrite_statement(rewriter, each, &state);
        if (each != run.last) continue;
        hk_emit_line(rewriter, "%s:", run.end.text);
        run.last = NULL;
    }
}

static void emit_declarations(hk_rewriter *rewriter, const hk_ptx_function *function) {
    hk_copy_up_to(rewriter, function->body_begin);
    /* The checks take registers. Without a limit, a block size that suits the kernel might not. */
    if (function->is_kernel && !function->max_threads[0] && !function->required_threads[0] &&
        !function->max_registers)
        hk_emit_line(rewriter, ".maxntid %d, 1, 1", MOST_THREADS);
    hk_copy_up_to(rewriter, function->body_begin + 1);
    hk_emit_line(rewriter, ".reg .pred %%hk_ok, %%hk_test, %%hk_barred;");
    hk_emit_line(rewriter, ".reg .b32 %%hk_address32, %%hk_begin32, %%hk_end32, %%hk_limit32, "
                           "%%hk_low, %%hk_size, %%hk_laps;");
    hk_emit_line(rewriter,
                 ".reg .b64 %%hk_address, %%hk_begin, %%hk_end, %%hk_limit, %%hk_report;");
    const uint32_t shadows = rewriter->origins.shadow_count + 1;
    hk_emit_line(rewriter, ".reg .b64 %%hk_begins<%u>, %%hk_ends<%u>;", shadows, shadows);
    hk_emit_line(rewriter, "mov.u32 %%hk_laps, 0;");
}

hk_status hk_rewrite_function(hk_rewriter *rewriter, const hk_ptx_function *function,
                              hk_needs *needs) {
    hk_status status = HK_OK;
    const hk_signature *signature =
        function->is_kernel ? hk_program_kernel_of(rewriter->unit->program, function->name) : NULL;
    rewriter->origins =
        (hk_origins){.function = function, .signature = signature, .globals = rewriter->globals};
    rewriter->needs = needs;
    rewriter->location = NULL;
    HK_TRY(hk_origins_find(&rewriter->origins));
    emit_declarations(rewriter, function);
    rewrite_statements(rewriter, function);
    rewriter->plan->open |= rewriter->origins.open;
    HK_TRY(rewriter->status);
    HK_TRY(rewriter->origins.status);
done:
    hk_origins_free(&rewriter->origins);
    return status;
}
