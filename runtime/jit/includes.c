/* Finds the headers that a source can reach, since NVRTC does not report them. The scan ignores
 * #if and takes every file that a name could mean, so it errs only towards too many. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/map.h"
#include "jit/encoding.h"
#include "jit/request.h"
#include "jit/standard.h"
#include "jit/tokens.h"

enum { MAX_HEADERS = 16384, MAX_TOTAL_SIZE = 256 << 20 };

typedef struct scan {
    hk_request *request;
    hk_map named;     /* a header's name to its hk_header */
    hk_map taken;     /* the names and paths of the inputs */
    hk_map meanings;  /* a name in an #include to the path of its one file */
    hk_list mixed_up; /* names in an #include that mean several files */
    hk_list folders;  /* the user's, less CUDA's own */
    bool uses_toolkit;
} scan;

static hk_status take(scan *state, const char *name, hk_text *text) {
    hk_request *request = state->request;
    hk_status status = hk_request_add_input(request, name, text);
    if (status != HK_OK) return status;
    if (request->input_count > MAX_HEADERS || request->key.size > MAX_TOTAL_SIZE)
        return hk_fail(HK_ERROR_VALUE, "the source includes more than %d headers or %d MiB",
                       MAX_HEADERS, MAX_TOTAL_SIZE >> 20);
    return hk_map_put(&state->taken, name, strlen(name),
                      request->inputs[request->input_count - 1].name);
}

static hk_status take_named(scan *state, const hk_header *header) {
    if (hk_map_get(&state->taken, header->name, strlen(header->name))) return HK_OK;
    hk_text text = {0};
    hk_append_clean(&text, header->text, strlen(header->text));
    return take(state, header->name, &text);
}

static hk_status take_file(scan *state, const char *path, const char *spelling) {
    hk_text text = {0};
    bool is_readable = true;
    hk_status status = hk_source_read(path, &text, &is_readable);
    if (status == HK_OK) status = take(state, path, &text);
    hk_text_free(&text);
    if (status == HK_ERROR_FILE || status == HK_ERROR_COMPILE) {
        /* It may be under a false #if. If not, NVRTC reports it. */
        state->request->is_cacheable = false;
        return HK_OK;
    }
    if (status != HK_OK) return status;
    hk_input *input = &state->request->inputs[state->request->input_count - 1];
    input->is_file = true;
    input->alias = is_readable ? NULL : strdup(spelling);
    return is_readable || input->alias ? HK_OK : hk_fail_host_memory();
}

/* Resolves links in the folder only, since a linked file's neighbours are the link's. */
static bool locate(const char *folder, const char *spelling, char path[PATH_MAX]) {
    char joined[PATH_MAX];
    if (snprintf(joined, sizeof joined, "%s/%s", spelling[0] == '/' ? "" : folder, spelling) >=
            PATH_MAX ||
        !hk_is_file(joined))
        return false;
    char *name = strrchr(joined, '/');
    *name++ = '\0';
    char real[PATH_MAX];
    return realpath(joined, real) && snprintf(path, PATH_MAX, "%s/%s", real, name) < PATH_MAX;
}

static hk_status try_folder(scan *state, const char *folder, const char *spelling) {
    hk_status status = HK_OK;
    char path[PATH_MAX];
    if (!locate(folder, spelling, path)) return HK_OK;
    hk_request_add_to_key(state->request, spelling, path);
    if (!hk_map_get(&state->taken, path, strlen(path))) HK_TRY(take_file(state, path, spelling));
    char *kept = hk_map_get(&state->taken, path, strlen(path));
    const char *earlier = hk_map_get(&state->meanings, spelling, strlen(spelling));
    if (earlier && earlier != kept) hk_list_add_once(&state->mixed_up, spelling);
    if (!earlier) {
        hk_list_add(&state->request->spellings, spelling);
        hk_list_add(&state->request->meanings, path);
    }
    HK_TRY(hk_map_put(&state->meanings, spelling, strlen(spelling), kept));
done:
    return status;
}

/* CUDA's headers come to tens of megabytes, and change only by being installed again. So they are
 * not read: the stamps of the included one and of the folders stand for them. */
static void try_toolkit(scan *state, const char *spelling) {
    const hk_list *folders = &state->request->compiler->include_dirs;
    char path[PATH_MAX];
    for (size_t i = 0; i < folders->count; i++) {
        if (!locate(folders->items[i], spelling, path)) continue;
        hk_file_append_stamp(path, &state->request->key);
        for (size_t j = 0; j < folders->count && !state->uses_toolkit; j++)
            hk_file_append_stamp(folders->items[j], &state->request->key);
        state->uses_toolkit = true;
        return;
    }
}

/* The host's standard headers cannot be compiled, so only a file of the user's replaces ours. */
static bool is_shadowed(const scan *state, const char *spelling, const char *beside) {
    if (beside && hk_folder_has(beside, spelling)) return true;
    for (size_t i = 0; i < state->folders.count; i++)
        if (!hk_starts_with(state->folders.items[i], "/usr/include") &&
            hk_folder_has(state->folders.items[i], spelling))
            return true;
    return false;
}

static hk_status resolve(scan *state, const char *spelling, const char *folder, bool is_quoted) {
    const hk_header *named = hk_map_get(&state->named, spelling, strlen(spelling));
    if (named) return take_named(state, named);
    const char *stand_in = hk_standard_text(spelling, state->request->compiler);
    if (stand_in) {
        if (!is_shadowed(state, spelling, is_quoted ? folder : NULL)) {
            if (strstr(stand_in, "#include <cuda/")) try_toolkit(state, "cuda/std/cstdint");
            return HK_OK;
        }
        hk_list_add_once(&state->request->shadowed, spelling);
    }
    hk_status status = try_folder(state, folder, spelling);
    for (size_t i = 0; status == HK_OK && i < state->folders.count; i++)
        status = try_folder(state, state->folders.items[i], spelling);
    try_toolkit(state, spelling);
    return status;
}

static hk_status follow(scan *state, hk_lexeme operand, const char *folder) {
    bool is_quoted = *operand.start == '"';
    if (!is_quoted && *operand.start != '<') {
        state->request->is_cacheable = false;
        return HK_OK;
    }
    const char *start = operand.start + 1;
    char *spelling = strndup(start, strcspn(start, is_quoted ? "\"\n" : ">\n"));
    if (!spelling) return hk_fail_host_memory();
    hk_status status = resolve(state, spelling, folder, is_quoted);
    free(spelling);
    return status;
}

/* Directives that could include a file unseen: `%:` for `#`, or a line that is continued in the
 * middle of the directive's name or the file's. */
static bool is_obscure(hk_lexeme first, hk_lexeme second) {
    if (!first.starts_line) return false;
    if (hk_starts_with(first.start, "%:")) return true;
    if (!hk_lexeme_is(first, "#") || !hk_starts_with(second.start, "i")) return false;
    const char *end = strchrnul(second.start, '\n');
    return end[-1] == '\\' && !hk_lexeme_among(second, "if ifdef ifndef");
}

static hk_status scan_input(scan *state, hk_input input) {
    hk_status status = HK_OK;
    char *folder = hk_path_folder(input.name);
    HK_REQUIRE_MEMORY(folder);
    for (hk_lexeme at = hk_lexeme_first(input.text); at.kind;) {
        hk_lexeme next = hk_lexeme_after(at);
        if (is_obscure(at, next)) state->request->is_cacheable = false;
        if ((at.starts_line && hk_lexeme_is(at, "#") &&
             hk_lexeme_among(next, "include include_next")) ||
            (hk_lexeme_is(next, "(") && hk_lexeme_is(at, "__has_include")))
            HK_TRY(follow(state, hk_lexeme_after(next), folder));
        at = next;
    }
done:
    free(folder);
    return status;
}

static hk_status prepare(scan *state, const hk_header *headers, size_t count) {
    hk_status status = HK_OK;
    const hk_request *request = state->request;
    for (size_t i = 0; i < count; i++) {
        const char *name = headers[i].name;
        HK_REQUIRE(!hk_map_get(&state->named, name, strlen(name)), HK_ERROR_VALUE,
                   "two headers are named `%s`", name);
        HK_TRY(hk_map_put(&state->named, name, strlen(name), (void *)&headers[i]));
    }
    for (size_t i = 0; i < request->include_dirs.count; i++) {
        char real[PATH_MAX];
        if (realpath(request->include_dirs.items[i], real) &&
            !hk_list_has(&request->compiler->include_dirs, real))
            hk_list_add_once(&state->folders, real);
    }
    status = hk_list_status(&state->folders);
done:
    return status;
}

hk_status hk_request_scan_includes(hk_request *request, const hk_header *headers, size_t count) {
    hk_status status = HK_OK;
    scan state = {.request = request};
    request->is_cacheable = true;
    HK_TRY(prepare(&state, headers, count));
    for (size_t i = 0; i < request->pre_includes.count; i++)
        HK_TRY(resolve(&state, request->pre_includes.items[i], ".", true));
    for (size_t next = 0; next < request->input_count; next++) {
        HK_TRY(scan_input(&state, request->inputs[next]));
        /* What the scan cannot see may include any named header. */
        if (next + 1 == request->input_count && (state.uses_toolkit || !request->is_cacheable))
            for (size_t i = 0; i < count; i++) HK_TRY(take_named(&state, &headers[i]));
    }
    for (size_t i = 0; i < request->input_count; i++) {
        hk_input *input = &request->inputs[i];
        if (!input->alias || !hk_list_has(&state.mixed_up, input->alias)) continue;
        free(input->alias);
        input->alias = NULL;
    }
    request->is_ambiguous = state.mixed_up.count > 0;
    HK_REQUIRE_MEMORY(!state.mixed_up.failed && !request->shadowed.failed &&
                      !request->spellings.failed && !request->meanings.failed);
done:
    hk_map_free(&state.named, NULL);
    hk_map_free(&state.taken, NULL);
    hk_map_free(&state.meanings, NULL);
    hk_list_free(&state.mixed_up);
    hk_list_free(&state.folders);
    return status;
}
