#include "driver/locks.h"

#include <pthread.h>
#include <stdbool.h>

static pthread_mutex_t state = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t inside_nvrtc = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local bool has_closed_nvrtc; /* so it holds inside_nvrtc for writing */

static void before_fork(void) {
    if (!has_closed_nvrtc) pthread_rwlock_wrlock(&inside_nvrtc);
    pthread_mutex_lock(&state);
}

static void resume_parent(void) {
    pthread_mutex_unlock(&state);
    hk_nvrtc_leave();
}

/* The child's thread has a new id, so it cannot unlock what it holds for writing. */
static void start_child(void) {
    pthread_mutex_unlock(&state);
    has_closed_nvrtc = false;
    inside_nvrtc = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

static void register_handlers(void) { pthread_atfork(before_fork, resume_parent, start_child); }

static void watch_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
}

void hk_jit_lock(void) {
    watch_forks();
    pthread_mutex_lock(&state);
}

void hk_jit_unlock(void) { pthread_mutex_unlock(&state); }

void hk_nvrtc_enter(void) {
    watch_forks();
    if (!has_closed_nvrtc) pthread_rwlock_rdlock(&inside_nvrtc);
}

void hk_nvrtc_leave(void) {
    if (!has_closed_nvrtc) pthread_rwlock_unlock(&inside_nvrtc);
}

void hk_nvrtc_close(void) {
    if (!has_closed_nvrtc) pthread_rwlock_wrlock(&inside_nvrtc);
    has_closed_nvrtc = true;
}
