#include "base/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct hk_error {
    char *message;
    char *kernel;
    char *file;
    hk_fault fault;
    bool is_fault;
};

/* Stands in when there is no memory to describe a failure. */
static hk_error no_memory = {.message = "out of host memory"};

static pthread_key_t error_key;
static pthread_once_t error_key_once = PTHREAD_ONCE_INIT;

void hk_error_free(hk_error *error) {
    if (!error || error == &no_memory) return;
    free(error->message);
    free(error->kernel);
    free(error->file);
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
    if (fault) {
        error->is_fault = true;
        error->fault = *fault;
        error->fault.kernel = error->kernel = fault->kernel ? strdup(fault->kernel) : NULL;
        error->fault.file = error->file = fault->file ? strdup(fault->file) : NULL;
    }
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
    return error && error->is_fault ? &error->fault : NULL;
}
