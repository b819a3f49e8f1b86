#include "base/callbacks.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct callbacks {
    hk_log_callback log;
    void *log_user;
    hk_print_callback print;
    void *print_user;
    hk_interrupt_callback interrupt;
    void *interrupt_user;
} callbacks;

static callbacks registered;
static pthread_mutex_t registered_lock = PTHREAD_MUTEX_INITIALIZER;

static callbacks current_callbacks(void) {
    pthread_mutex_lock(&registered_lock);
    callbacks copy = registered;
    pthread_mutex_unlock(&registered_lock);
    return copy;
}

void hk_set_log_callback(hk_log_callback callback, void *user) {
    pthread_mutex_lock(&registered_lock);
    registered.log = callback;
    registered.log_user = user;
    pthread_mutex_unlock(&registered_lock);
}

void hk_set_print_callback(hk_print_callback callback, void *user) {
    pthread_mutex_lock(&registered_lock);
    registered.print = callback;
    registered.print_user = user;
    pthread_mutex_unlock(&registered_lock);
}

void hk_set_interrupt_callback(hk_interrupt_callback callback, void *user) {
    pthread_mutex_lock(&registered_lock);
    registered.interrupt = callback;
    registered.interrupt_user = user;
    pthread_mutex_unlock(&registered_lock);
}

static hk_log_level wanted_level(void) {
    const char *wanted = getenv("HOTKILN_LOG");
    if (wanted && strcmp(wanted, "debug") == 0) return HK_LOG_DEBUG;
    if (wanted && strcmp(wanted, "info") == 0) return HK_LOG_INFO;
    return HK_LOG_WARNING;
}

void hk_log(hk_log_level level, const char *format, ...) {
    callbacks current = current_callbacks();
    if (!current.log || level > wanted_level()) return;
    hk_text line = {0};
    va_list arguments;
    va_start(arguments, format);
    hk_text_vappendf(&line, format, arguments);
    va_end(arguments);
    if (!line.failed) current.log(level, hk_text_string(&line), current.log_user);
    hk_text_free(&line);
}

void hk_print(const char *text, size_t size) {
    callbacks current = current_callbacks();
    if (current.print)
        current.print(text, size, current.print_user);
    else
        (void)fwrite(text, 1, size, stdout);
}

hk_status hk_poll_interrupt(void) {
    callbacks current = current_callbacks();
    if (current.interrupt && current.interrupt(current.interrupt_user))
        return hk_fail(HK_ERROR_INTERRUPTED, "interrupted");
    return HK_OK;
}
