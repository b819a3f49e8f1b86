#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

typedef struct worker {
    pthread_t thread;
    void (*work)(void *context, size_t worker);
    void *context;
    size_t index;
} worker;

size_t hk_core_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

static void *run_worker(void *argument) {
    const worker *self = argument;
    self->work(self->context, self->index);
    return NULL;
}

static size_t start_workers(worker *workers, size_t count, worker prototype) {
    /* Signals stay with the application's own threads. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    size_t started = 0;
    for (; started < count; started++) {
        workers[started] = prototype;
        workers[started].index = started + 1;
        if (pthread_create(&workers[started].thread, NULL, run_worker, &workers[started])) break;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

void hk_run_workers(size_t count, void (*work)(void *context, size_t worker), void *context) {
    worker others[HK_MAX_THREADS - 1];
    size_t started = 0;
    if (count > HK_MAX_THREADS) count = HK_MAX_THREADS;
    if (count > 1)
        started = start_workers(others, count - 1, (worker){.work = work, .context = context});
    work(context, 0);
    for (size_t i = 0; i < started; i++) pthread_join(others[i].thread, NULL);
}

double hk_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct timespec hk_deadline_in(long nanoseconds) {
    enum { NANOSECONDS_IN_A_SECOND = 1000000000 };
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += nanoseconds;
    deadline.tv_sec += deadline.tv_nsec / NANOSECONDS_IN_A_SECOND;
    deadline.tv_nsec %= NANOSECONDS_IN_A_SECOND;
    return deadline;
}
