#include "base/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

struct hk_error {
    char *message;
    const hk_fault *fault;
    hk_arena arena; /* holds the fault */
};

/* Stands in when there is no memory to describe a failure. */
static hk_error no_memory = {.message = "out of host memory"};

static pthread_key_t error_key;
static pthread_once_t error_key_once = PTHREAD_ONCE_INIT;

void hk_error_free(hk_error *error) {
    if (!error || error == &no_memory) return;
    free(error->message);
    hk_arena_free(&error->arena);
    free(error);
}

static void free_at_thread_exit(void *error) { hk_error_free(error); }
static void create_error_key(void) { pthread_key_create(&error_key, free_at_thread_exit); }

static hk_error *current_error(void) {
    pthread_once(&error_key_once, create_error_key);
    return pthread_getspecific(error_key);
}

hk_error *hk_error_take(void) {
    hk_error *error = current_error();
    pthread_setspecific(error_key, NULL);
    return error;
}

void hk_error_restore(hk_error *error) {
    hk_error_free(hk_error_take());
    pthread_setspecific(error_key, error);
}

hk_fault hk_blank_fault(void) {
    return (hk_fault){.line = -1,
                      .thread = {-1, -1, -1},
                      .block = {-1, -1, -1},
                      .count = -1,
                      .size = -1,
                      .argument = -1,
                      .extent = -1};
}

const char *hk_access_name(hk_fault_access access) {
    static const char *const names[] = {
        [HK_FAULT_READ] = "read", [HK_FAULT_WRITE] = "write", [HK_FAULT_ATOMIC] = "atomic update"};
    return names[access];
}

/* These copies leave out what there is no memory for. */

static const char *copy_string(hk_arena *arena, const char *string) {
    return string ? hk_arena_string(arena, string, strlen(string)) : NULL;
}

static const hk_source_line *copy_lines(hk_arena *arena, const hk_source_line *line) {
    const hk_source_line *first = NULL;
    for (const hk_source_line **link = &first; line; line = line->inlined_at) {
        hk_source_line *copy = hk_arena_alloc(arena, 1, sizeof *copy);
        if (!copy) break;
        *copy = (hk_source_line){copy_string(arena, line->file), line->line,
                                 copy_string(arena, line->text), NULL};
        *link = copy;
        link = &copy->inlined_at;
    }
    return first;
}

static const hk_fault *copy_fault(hk_arena *arena, const hk_fault *fault) {
    hk_fault *copy = fault ? hk_arena_alloc(arena, 1, sizeof *copy) : NULL;
    if (!copy) return NULL;
    *copy = *fault;
    copy->kernel = copy_string(arena, fault->kernel);
    copy->file = copy_string(arena, fault->file);
    copy->description = copy_string(arena, fault->description);
    copy->variable = copy_string(arena, fault->variable);
    copy->source = copy_lines(arena, fault->source);
    copy->other = copy_fault(arena, fault->other);
    return copy;
}

static hk_error *new_error(const hk_fault *fault, const char *format, va_list arguments) {
    hk_text text = {0};
    hk_text_vappendf(&text, format, arguments);
    char *message = hk_text_take(&text);
    hk_error *error = message ? calloc(1, sizeof *error) : NULL;
    if (!error) {
        free(message);
        return &no_memory;
    }
    error->message = message;
    error->fault = copy_fault(&error->arena, fault);
    return error;
}

void hk_set_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    hk_error_restore(new_error(NULL, format, arguments));
    va_end(arguments);
}

void hk_set_fault(const hk_fault *fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    hk_error_restore(new_error(fault, format, arguments));
    va_end(arguments);
}

const char *hk_last_error(void) {
    const hk_error *error = current_error();
    return error ? error->message : "";
}

const hk_fault *hk_last_fault(void) {
    const hk_error *error = current_error();
    return error ? error->fault : NULL;
}
