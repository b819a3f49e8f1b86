/* Running one function on several threads, and the clock. */
#ifndef HK_BASE_THREADS_H
#define HK_BASE_THREADS_H

#include <stddef.h>
#include <time.h>

enum { HK_MAX_THREADS = 256 };

/* The cores that this process may run on. */
size_t hk_core_count(void);

/* Calls `work` on up to `count` threads and waits for all. Worker 0 is the calling thread. Fewer
 * run if threads cannot be started, so workers must take their tasks from a shared counter. */
void hk_run_workers(size_t count, void (*work)(void *context, size_t worker), void *context);

/* Monotonic. */
double hk_seconds(void);

/* The time so far from now, as the timed waits of pthreads and semaphores take it. */
struct timespec hk_deadline_in(long nanoseconds);

#endif
