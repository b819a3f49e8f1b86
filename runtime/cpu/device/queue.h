/* The order in which work runs. Work is as late as CUDA's rules allow: it runs on the thread that
 * waits for it, and only what that wait depends on runs, the newest stream first. So a missing
 * wait gives a wrong result every time, not once in a while.
 *
 * These functions need the lock. Those that wait let go of it meanwhile. */
#ifndef HK_CPU_DEVICE_QUEUE_H
#define HK_CPU_DEVICE_QUEUE_H

#include "cpu/device/device.h"

typedef enum hk_cpu_stream_kind {
    HK_CPU_STREAM_LEGACY,   /* takes turns with its device's blocking streams */
    HK_CPU_STREAM_BLOCKING, /* per-thread streams too */
    HK_CPU_STREAM_NON_BLOCKING,
    HK_CPU_STREAM_BARRIER /* follows all streams of its device, or of all devices if it has none */
} hk_cpu_stream_kind;

/* Only a name for a queue, so a stream can be destroyed while its work is pending. */
struct cu_stream {
    cu_context *context;
    hk_cpu_stream_kind kind;
    uint64_t id;
};

/* The first member of a malloc'ed struct. Its maker sets the first four fields and zeroes the rest.
 */
typedef struct hk_cpu_work hk_cpu_work;
struct hk_cpu_work {
    /* Called with the lock, which it lets go of for the slow part. Work without one takes no time,
     * and is done as soon as all before it is. */
    hk_status (*run)(hk_cpu_work *work);
    void (*finish)(hk_cpu_work *work); /* may be NULL; called once, also if the work failed */
    const void *family;                /* see hk_cpu_cancel_family */
    uint64_t held_bytes;               /* host memory that finishing gives back */

    size_t references;
    uint64_t sequence;
    struct hk_cpu_queue *queue; /* NULL once done */
    hk_cpu_work *next;
    hk_cpu_work **after; /* work of other queues that must be done first */
    size_t after_count;
    unsigned polls;
    bool running;
    /* Once done: when it would have ended, in hk_seconds, had it started as early as it could. */
    double time;
};

/* The stream that a handle names. It must belong to the current context. */
cu_result hk_cpu_stream_resolve(const cu_stream *handle, cu_stream *stream);

/* `context` may be NULL, for all devices. */
cu_stream hk_cpu_barrier_stream(cu_context *context);

/* Queues the work, and takes it over if that succeeds. It also follows `after`, if not NULL. */
cu_result hk_cpu_submit(const cu_stream *stream, hk_cpu_work *work, hk_cpu_work *after);

/* Queues work that does nothing, and gives a reference to it. */
cu_result hk_cpu_mark(const cu_stream *stream, hk_cpu_work *after, hk_cpu_work **mark);
void hk_cpu_work_release(hk_cpu_work *work);

/* These give CU_ERROR_LAUNCH_FAILED as long as hk_cpu_has_failure. `work` may be NULL. */
cu_result hk_cpu_wait(hk_cpu_work *work);
cu_result hk_cpu_wait_for_stream(const cu_stream *stream);
cu_result hk_cpu_poll(hk_cpu_work *work);
cu_result hk_cpu_poll_stream(const cu_stream *stream);

/* Runs everything if too much is queued. The limit on marks is far higher, because release paths
 * record events and are a poor place to run kernels. A failure then stays for the next wait. */
cu_result hk_cpu_make_room(void);
void hk_cpu_make_room_for_mark(void);

/* Skips the queued work of that family, and returns how much there was. */
size_t hk_cpu_cancel_family(const void *family);

#endif
