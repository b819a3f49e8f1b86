#include "jit/survey.h"

#include <stdlib.h>
#include <string.h>

#include "jit/tokens.h"

enum { MAX_SCOPES = 32 };

/* Visits what stands outside directives, functions and classes. */
typedef struct walk {
    hk_lexeme at;
    hk_text prefix; /* "outer::inner::" */
    struct {
        size_t prefix_size;
        bool is_c;
    } scopes[MAX_SCOPES]; /* namespaces and extern blocks, with the state to go back to */
    size_t depth;
    bool block_is_c;
    bool declaration_is_c;
} walk;

static hk_lexeme skip_directives(hk_lexeme at) {
    while (at.starts_line && hk_lexeme_is(at, "#")) {
        do at = hk_lexeme_after(at);
        while (at.kind && !at.starts_line);
    }
    return at;
}

static hk_lexeme next_code(hk_lexeme at) { return skip_directives(hk_lexeme_after(at)); }

/* The mark that closes the one at `at`. */
static hk_lexeme closing(hk_lexeme at, const char *open, const char *close) {
    for (size_t depth = 0; at.kind; at = next_code(at)) {
        depth += hk_lexeme_is(at, open);
        if (hk_lexeme_is(at, close) && --depth == 0) break;
    }
    return at;
}

static bool open_scope(walk *state, hk_lexeme brace) {
    if (!hk_lexeme_is(brace, "{") || state->depth == MAX_SCOPES) return false;
    state->scopes[state->depth].prefix_size = state->prefix.size;
    state->scopes[state->depth++].is_c = state->block_is_c;
    state->block_is_c = state->declaration_is_c;
    state->at = brace;
    return true;
}

static void close_scope(walk *state) {
    if (!state->depth) return;
    state->prefix.size = state->scopes[--state->depth].prefix_size;
    state->block_is_c = state->scopes[state->depth].is_c;
}

static void open_namespace(walk *state) {
    hk_lexeme first = next_code(state->at);
    hk_lexeme brace = first;
    while (hk_lexeme_is(brace, ":") ||
           (brace.kind == HK_LEXEME_WORD && !hk_lexeme_is(brace, "namespace")))
        brace = next_code(brace);
    if (!open_scope(state, brace)) return;
    for (hk_lexeme name = first; name.start != brace.start; name = next_code(name))
        if (name.kind == HK_LEXEME_WORD)
            hk_text_appendf(&state->prefix, "%.*s::", (int)name.length, name.start);
}

static void advance(walk *state) {
    hk_lexeme at = state->at;
    if (hk_lexeme_is(at, "namespace")) {
        open_namespace(state);
    } else if (hk_lexeme_is(at, "extern") && next_code(at).kind == HK_LEXEME_QUOTED) {
        state->declaration_is_c = hk_lexeme_is(next_code(at), "\"C\"");
        open_scope(state, next_code(next_code(at)));
    } else if (hk_lexeme_among(at, "{ } ;")) {
        if (*at.start == '{') state->at = closing(at, "{", "}");
        if (*at.start == '}') close_scope(state);
        state->declaration_is_c = state->block_is_c;
    }
    state->at = next_code(state->at);
}

/* The word before the parameters, which are the last parentheses before the body. Any earlier
 * ones belong to attributes, such as __launch_bounds__. */
static hk_lexeme kernel_name(hk_lexeme *at) {
    hk_lexeme name = {0};
    hk_lexeme before = *at;
    for (; at->kind && !hk_lexeme_among(*at, "{ ;"); before = *at, *at = next_code(*at)) {
        if (!hk_lexeme_is(*at, "(")) continue;
        if (!hk_lexeme_among(before, "__attribute__ __launch_bounds__ noexcept")) name = before;
        *at = closing(*at, "(", ")");
    }
    return name;
}

/* On one line, with its parentheses and without comments. */
static void append_parameters(hk_text *text, hk_lexeme name) {
    hk_lexeme at = next_code(name);
    const char *last = closing(at, "(", ")").start;
    for (const char *end = at.start; at.kind && at.start <= last; at = next_code(at)) {
        if (at.start != end) hk_text_append(text, " ");
        hk_text_append_bytes(text, at.start, at.length);
        end = at.start + at.length;
    }
}

void hk_survey_c_kernels(const hk_request *request, bool with_parameters, hk_list *kernels) {
    for (size_t i = 0; i < request->input_count; i++) {
        const char *text = request->inputs[i].text;
        if (!strstr(text, "\"C\"")) continue;
        walk state = {.at = skip_directives(hk_lexeme_first(text))};
        for (; state.at.kind; advance(&state)) {
            if (!state.declaration_is_c || !hk_lexeme_is(state.at, "__global__")) continue;
            hk_lexeme name = kernel_name(&state.at);
            if (name.kind != HK_LEXEME_WORD) continue;
            hk_text whole = {0};
            hk_text_append_bytes(&whole, state.prefix.data, state.prefix.size);
            hk_text_append_bytes(&whole, name.start, name.length);
            if (with_parameters) append_parameters(&whole, name);
            if (!whole.failed) hk_list_add_once(kernels, whole.data);
            hk_text_free(&whole);
        }
        hk_text_free(&state.prefix);
    }
}

char *hk_with_constexpr_constants(const char *source) {
    hk_text text = {0};
    const char *copied = source;
    walk state = {.at = skip_directives(hk_lexeme_first(source))};
    for (; state.at.kind; advance(&state)) {
        if (hk_lexeme_is(state.at, "(")) state.at = closing(state.at, "(", ")");
        if (!hk_lexeme_is(state.at, "const")) continue;
        hk_lexeme name = next_code(next_code(state.at));
        if (name.kind != HK_LEXEME_WORD || !hk_lexeme_is(next_code(name), "=")) continue;
        hk_text_appendf(&text, "%.*sconstexpr", (int)(state.at.start - copied), copied);
        copied = state.at.start + state.at.length;
    }
    hk_text_append(&text, copied);
    hk_text_free(&state.prefix);
    return hk_text_take(&text);
}

static bool looks_declared(hk_lexeme before, hk_lexeme after) {
    if (hk_lexeme_is(after, "=") && after.start[1] != '=') return !hk_lexeme_among(before, ". >");
    return before.kind == HK_LEXEME_WORD && hk_lexeme_among(after, "; { [") &&
           !hk_lexeme_among(before, "return else new");
}

static hk_status note_macro(hk_lexeme name, hk_own_names *own) {
    if (name.kind != HK_LEXEME_WORD) return HK_OK;
    return hk_map_put(&own->macros, name.start, name.length, own);
}

static hk_status find_own_names(const char *text, const hk_map *standard, hk_own_names *own) {
    hk_status status = HK_OK;
    hk_list tested = {0};
    hk_lexeme before = {.start = ""};
    for (hk_lexeme at = hk_lexeme_first(text); at.kind; before = at, at = hk_lexeme_after(at)) {
        bool is_macro = hk_lexeme_is(before, "define");
        if (at.kind != HK_LEXEME_WORD || !hk_map_get(standard, at.start, at.length)) {
            if (is_macro) HK_TRY(note_macro(at, own));
            continue;
        }
        char *name = strndup(at.start, at.length);
        HK_REQUIRE_MEMORY(name);
        /* Under #ifndef the source gives way, as it would to the host's headers. */
        if (hk_lexeme_is(before, "ifndef"))
            hk_list_add_once(&tested, name);
        else if (is_macro ? !hk_list_has(&tested, name)
                          : looks_declared(before, hk_lexeme_after(at)))
            hk_list_add_once(&own->yielded, name);
        free(name);
    }
done:
    hk_list_free(&tested);
    return status;
}

hk_status hk_survey_own_names(const hk_request *request, hk_own_names *own) {
    hk_status status = HK_OK;
    hk_map standard = {0};
    HK_TRY(hk_standard_list_definitions(&standard));
    for (size_t i = 0; i < request->macros.count; i++) {
        const char *macro = request->macros.items[i];
        if (hk_map_get(&standard, macro, strlen(macro)))
            hk_list_add_once(&own->yielded, macro);
        else
            HK_TRY(note_macro(hk_lexeme_first(macro), own));
    }
    for (size_t i = 0; i < request->input_count; i++)
        HK_TRY(find_own_names(request->inputs[i].text, &standard, own));
    status = hk_list_status(&own->yielded);
done:
    hk_map_free(&standard, NULL);
    return status;
}
