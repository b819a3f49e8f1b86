#include "base/threads.h"
#include "cpu/device/device.h"

enum { MOMENT_NS = 20 * 1000 * 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

void hk_cpu_lock(void) { pthread_mutex_lock(&lock); }
void hk_cpu_unlock(void) { pthread_mutex_unlock(&lock); }

void hk_cpu_await_progress(void) {
    const struct timespec until = hk_deadline_in(MOMENT_NS);
    pthread_cond_timedwait(&progress, &lock, &until);
}

void hk_cpu_announce_progress(void) { pthread_cond_broadcast(&progress); }
