#include "jit/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jit/encoding.h"
#include "jit/standard.h"

static bool is_stand_in(const char *start, size_t length, const hk_compiler *compiler) {
    char name[64];
    if (length >= sizeof name) return false;
    (void)snprintf(name, sizeof name, "%.*s", (int)length, start);
    return hk_standard_text(name, compiler) != NULL;
}

/* libcu++ and cuRAND define INT_MAX and its kin too, with other spellings of the same values. */
static bool redefines_ours(const char *line, const hk_compiler *compiler) {
    static const char warning[] = "warning #47-D";
    const char *end = strchrnul(line, '\n');
    if (!memmem(line, (size_t)(end - line), warning, strlen(warning))) return false;
    const char *space = memrchr(line, ' ', (size_t)(end - line));
    return is_stand_in(line, strcspn(line, "("), compiler) ||
           (space && is_stand_in(space + 1, strcspn(space + 1, ")"), compiler));
}

/* The GPU decides the architecture, so the user can do nothing about its being deprecated. */
static bool is_noise(const char *message, const hk_compiler *compiler) {
    return hk_starts_with(message, "nvrtc: warning: Architectures prior to") ||
           hk_starts_with(message, "Remark: The warnings") || redefines_ours(message, compiler);
}

/* A message runs on over the empty and the indented lines after it. */
static const char *end_of_message(const char *at) {
    do {
        at = strchrnul(at, '\n');
        if (*at) at++;
    } while (*at == ' ' || *at == '\n');
    return at;
}

/* NVRTC 12.0 names the line of a message, and does not show it. */
static void append_source_line(hk_text *text, const char *message, const hk_request *request) {
    for (size_t i = 0; i < request->input_count; i++) {
        const hk_input *input = &request->inputs[i];
        size_t length = strlen(input->name);
        if (!hk_starts_with(message, input->name) || message[length] != '(') continue;
        const char *line = input->text;
        for (long number = strtol(message + length + 1, NULL, 10); number > 1 && *line; number--)
            line = strchrnul(line, '\n') + (strchr(line, '\n') != NULL);
        hk_text_appendf(text, "  %.*s\n", (int)strcspn(line, "\n"), line);
        return;
    }
}

void hk_append_tidy_log(hk_text *text, const char *log, const hk_request *request) {
    for (const char *end = NULL; *log; log = end) {
        end = end_of_message(log);
        if (is_noise(log, request->compiler)) continue;
        if (hk_starts_with(log, "__nv_name_map(")) {
            hk_text_append(text, "in `instantiate`");
            log += strcspn(log, ":\n");
        }
        const char *details = strchrnul(log, '\n');
        if (*details) details++;
        hk_append_clean(text, log, (size_t)(details - log));
        if (request->compiler->info.version < 12010) append_source_line(text, log, request);
        hk_append_clean(text, details, (size_t)(end - details));
    }
}
