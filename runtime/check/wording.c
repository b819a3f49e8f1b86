/* The message of a fault in checked mode, whether the checks or the CPU device found it. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "check/explain.h"
#include "jit/demangle.h"

enum { MOST_LINE_BYTES = 400 };

/* A variable in a function is _ZZ<function>E<length><name>, and perhaps _<count>. */
static const char *name_in_function(const char *symbol, hk_arena *arena) {
    for (const char *at = symbol; (at = strchr(at, 'E')); at++) {
        char *name = NULL;
        const size_t length = isdigit((unsigned char)at[1]) ? strtoul(at + 1, &name, 10) : 0;
        if (length && length <= strlen(name) &&
            !name[length + strspn(name + length, "_0123456789")])
            return hk_arena_string(arena, name, length);
    }
    return symbol;
}

const char *hk_variable_name(const char *symbol, hk_arena *arena) {
    if (*symbol == '$' || hk_starts_with(symbol, "__local_depot") ||
        hk_starts_with(symbol, "__unnamed"))
        return NULL;
    if (hk_starts_with(symbol, "_ZZ")) return name_in_function(symbol, arena);
    const char *name = hk_demangle(symbol, arena).name;
    return name && *name ? name : symbol;
}

static const char *source_of(const hk_plan *plan, const char *file) {
    const char *source = NULL;
    for (size_t i = 0; i < plan->unit_count && !source; i++)
        source = hk_program_source(plan->units[i].program, file);
    return source;
}

/* Without its indent. */
static const char *text_of(const char *source, int64_t line, hk_arena *arena) {
    for (; source && line > 1; line--) {
        source = strchr(source, '\n');
        if (source) source++;
    }
    if (!source) return NULL;
    source += strspn(source, " \t");
    size_t length = strcspn(source, "\n");
    while (length && isspace((unsigned char)source[length - 1])) length--;
    return hk_arena_string(arena, source, length < MOST_LINE_BYTES ? length : MOST_LINE_BYTES);
}

/* The chain starts at the user's own innermost line, not inside one of CUDA's headers. */
static void complete_source(const hk_plan *plan, hk_fault *fault, hk_arena *arena) {
    const hk_source_line *line = fault->source;
    while (line && !source_of(plan, line->file)) line = line->inlined_at;
    if (!line) line = fault->source;
    for (const hk_source_line **link = &fault->source; line; line = line->inlined_at) {
        hk_source_line *copy = hk_arena_alloc(arena, 1, sizeof *copy);
        if (!copy) break;
        const char *text = text_of(source_of(plan, line->file), line->line, arena);
        *copy = (hk_source_line){line->file, line->line, text, NULL};
        *link = copy;
        link = &copy->inlined_at;
    }
    if (!fault->source) return;
    fault->file = fault->source->file;
    fault->line = fault->source->line;
}

static void append_thread(hk_text *text, const hk_fault *fault) {
    const int64_t *thread = fault->thread;
    const int64_t *block = fault->block;
    hk_text_appendf(text,
                    "thread (%" PRId64 ", %" PRId64 ", %" PRId64 ") of block (%" PRId64 ", %" PRId64
                    ", %" PRId64 ")",
                    thread[0], thread[1], thread[2], block[0], block[1], block[2]);
}

static void append_lines(hk_text *text, const hk_source_line *first) {
    for (const hk_source_line *line = first; line; line = line->inlined_at)
        hk_text_appendf(text, "\n  %sat %s:%" PRId64 "%s%s", line == first ? "" : "inlined ",
                        line->file, line->line, line->text ? ": " : "",
                        line->text ? line->text : "");
}

static void append_message(hk_text *text, const hk_fault *fault, const char *remark) {
    if (fault->file) hk_text_appendf(text, "%s:%" PRId64 ": ", fault->file, fault->line);
    hk_text_appendf(text, "kernel %s, ", fault->kernel);
    append_thread(text, fault);
    hk_text_appendf(text, ": %s", fault->description);
    append_lines(text, fault->source);
    if (fault->other) {
        hk_text_appendf(text, "\n%s ",
                        fault->other->description ? fault->other->description : "and");
        append_thread(text, fault->other);
        append_lines(text, fault->other->source);
    }
    if (remark) hk_text_appendf(text, "\n%s", remark);
}

hk_status hk_word_fault(const hk_plan *plan, const hk_fault *given, const char *remark) {
    hk_arena arena = {0};
    hk_text description = {0};
    hk_text message = {0};
    hk_fault fault = *given;
    hk_fault other = given->other ? *given->other : hk_blank_fault();
    complete_source(plan, &fault, &arena);
    complete_source(plan, &other, &arena);
    if (given->other) fault.other = &other;
    if (given->variable && hk_starts_with(given->variable, "_Z")) {
        fault.variable = other.variable = hk_variable_name(given->variable, &arena);
        hk_text_append_replacing(&description, given->description, given->variable,
                                 fault.variable ? fault.variable : "an array");
        fault.description = hk_text_string(&description);
    }
    append_message(&message, &fault, remark);
    hk_set_fault(&fault, "%s", hk_text_string(&message));
    hk_text_free(&message);
    hk_text_free(&description);
    hk_arena_free(&arena);
    return HK_ERROR_KERNEL_FAULT;
}
