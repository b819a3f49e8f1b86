#include "cpu/device/queue.h"

#include <stdlib.h>

#include "base/callbacks.h"
#include "base/threads.h"
#include "cpu/device/failures.h"

enum {
    MAX_QUEUED = 1024,
    MAX_QUEUED_WITH_MARKS = 64 * 1024,
    MAX_HELD_BYTES = 256 * 1024 * 1024,
    POLLS_BEFORE_RUNNING = 3
};

static const double interrupt_poll_seconds = 0.03;

/* A stream's pending work. It exists only while there is some. */
typedef struct hk_cpu_queue {
    struct hk_cpu_queue *next;
    cu_stream stream;
    hk_cpu_work *first;
    hk_cpu_work *last;
} hk_cpu_queue;

static hk_cpu_queue *queues;
static uint64_t submitted;
static size_t queued;
static uint64_t held_bytes;

/* True for the callbacks of a kernel that this thread runs. They cannot wait: it may be for that
 * very kernel. */
static _Thread_local bool inside_work;

cu_stream hk_cpu_barrier_stream(cu_context *context) {
    return (cu_stream){.context = context, .kind = HK_CPU_STREAM_BARRIER};
}

void hk_cpu_work_release(hk_cpu_work *work) {
    if (work && --work->references == 0) free(work);
}

static hk_cpu_queue *find_queue(const cu_stream *stream) {
    hk_cpu_queue *queue = queues;
    while (queue && (queue->stream.context != stream->context ||
                     queue->stream.kind != stream->kind || queue->stream.id != stream->id))
        queue = queue->next;
    return queue;
}

/* Whether new work on `stream` implicitly waits for what is on `other`. */
static bool follows(const cu_stream *stream, const cu_stream *other) {
    if (stream->context && stream->context != other->context) return false;
    switch (stream->kind) {
    case HK_CPU_STREAM_LEGACY: return other->kind == HK_CPU_STREAM_BLOCKING;
    case HK_CPU_STREAM_BLOCKING: return other->kind == HK_CPU_STREAM_LEGACY;
    case HK_CPU_STREAM_BARRIER: return other->kind != HK_CPU_STREAM_BARRIER;
    default: return false;
    }
}

/* The newest unfinished work of another queue that this work waits for. */
static hk_cpu_work *find_obstacle(const hk_cpu_work *work) {
    hk_cpu_work *newest = NULL;
    for (size_t i = 0; i < work->after_count; i++) {
        hk_cpu_work *other = work->after[i];
        if (other->queue && (!newest || other->sequence > newest->sequence)) newest = other;
    }
    return newest;
}

static void start_no_earlier(hk_cpu_work *work, double time) {
    if (work->time < time) work->time = time;
}

static void finish_first(hk_cpu_queue *queue, double duration) {
    hk_cpu_work *work = queue->first;
    for (size_t i = 0; i < work->after_count; i++) {
        start_no_earlier(work, work->after[i]->time);
        hk_cpu_work_release(work->after[i]);
    }
    free((void *)work->after);
    work->time += duration;
    if (work->next) start_no_earlier(work->next, work->time);
    queue->first = work->next;
    work->queue = NULL;
    queued--;
    held_bytes -= work->held_bytes;
    if (work->finish) work->finish(work);
    hk_cpu_work_release(work);
}

/* Finishes all work that takes no time and has its turn, and drops the empty queues. */
static void settle(void) {
    for (bool moved = true; moved;) {
        moved = false;
        for (hk_cpu_queue **link = &queues; *link;) {
            hk_cpu_queue *queue = *link;
            if (!queue->first) {
                *link = queue->next;
                free(queue);
            } else if (!queue->first->run && !find_obstacle(queue->first)) {
                finish_first(queue, 0);
                moved = true;
            } else {
                link = &queue->next;
            }
        }
    }
}

static void add_dependency(hk_cpu_work *work, hk_cpu_work *other) {
    other->references++;
    work->after[work->after_count++] = other;
}

static cu_result add_dependencies(const cu_stream *stream, hk_cpu_work *work, hk_cpu_work *after) {
    size_t count = after ? 1 : 0;
    for (hk_cpu_queue *other = queues; other; other = other->next)
        count += follows(stream, &other->stream);
    if (count == 0) return CU_SUCCESS;
    work->after = (hk_cpu_work **)calloc(count, sizeof(hk_cpu_work *));
    if (!work->after) return CU_ERROR_OUT_OF_MEMORY;
    if (after) add_dependency(work, after);
    for (hk_cpu_queue *other = queues; other; other = other->next)
        if (follows(stream, &other->stream)) add_dependency(work, other->last);
    return CU_SUCCESS;
}

cu_result hk_cpu_submit(const cu_stream *stream, hk_cpu_work *work, hk_cpu_work *after) {
    hk_cpu_queue *queue = find_queue(stream);
    hk_cpu_queue *fresh = queue ? NULL : malloc(sizeof *fresh);
    if ((!queue && !fresh) || add_dependencies(stream, work, after) != CU_SUCCESS) {
        free(fresh);
        return CU_ERROR_OUT_OF_MEMORY;
    }
    if (queue) {
        queue->last->next = work;
        queue->last = work;
    } else {
        *fresh = (hk_cpu_queue){.next = queues, .stream = *stream, .first = work, .last = work};
        queues = queue = fresh;
    }
    work->queue = queue;
    work->references++;
    work->sequence = ++submitted;
    work->time = hk_seconds();
    queued++;
    held_bytes += work->held_bytes;
    if (fresh && !work->run) settle();
    return CU_SUCCESS;
}

cu_result hk_cpu_mark(const cu_stream *stream, hk_cpu_work *after, hk_cpu_work **mark) {
    *mark = calloc(1, sizeof **mark);
    if (!*mark) return CU_ERROR_OUT_OF_MEMORY;
    (*mark)->references = 1;
    cu_result result = hk_cpu_submit(stream, *mark, after);
    if (result != CU_SUCCESS) {
        free(*mark);
        *mark = NULL;
    }
    return result;
}

size_t hk_cpu_cancel_family(const void *family) {
    size_t count = 0;
    for (hk_cpu_queue *queue = queues; queue; queue = queue->next)
        for (hk_cpu_work *work = queue->first; work; work = work->next)
            if (work->family == family && work->run && !work->running) {
                work->run = NULL;
                count++;
            }
    return count;
}

/* The work that must run next for `goal` to get done. */
static hk_cpu_work *next_step(const hk_cpu_work *goal) {
    for (;;) {
        hk_cpu_work *first = goal->queue->first;
        goal = find_obstacle(first);
        if (!goal) return first;
    }
}

static hk_status run_step(hk_cpu_work *work) {
    work->running = inside_work = true;
    double start = hk_seconds();
    hk_status status = work->run ? work->run(work) : HK_OK;
    inside_work = false;
    finish_first(work->queue, hk_seconds() - start);
    settle();
    hk_cpu_announce_progress();
    return status;
}

static hk_status poll_interrupt(double *last_poll) {
    if (hk_seconds() - *last_poll < interrupt_poll_seconds) return HK_OK;
    hk_cpu_unlock();
    hk_status status = hk_poll_interrupt();
    hk_cpu_lock();
    *last_poll = hk_seconds();
    return status;
}

/* Work goes on after a fault, so that one wait reports one error and leaves nothing behind. */
static void advance_to(const hk_cpu_work *goal, bool wait_for_other_threads) {
    double last_poll = hk_seconds();
    while (goal->queue) {
        hk_status status = poll_interrupt(&last_poll);
        if (status == HK_OK && goal->queue) {
            hk_cpu_work *step = next_step(goal);
            if (!step->running)
                status = run_step(step);
            else if (wait_for_other_threads)
                hk_cpu_await_progress();
            else
                return;
        }
        if (status != HK_OK) hk_cpu_keep_failure(status);
        if (status == HK_ERROR_INTERRUPTED) return;
    }
}

static bool is_done(const hk_cpu_work *work) { return !work || !work->queue; }

/* The caller holds a reference to the goal. */
static cu_result reach(hk_cpu_work *goal, bool blocking) {
    if (inside_work && is_done(goal)) return CU_SUCCESS;
    if (inside_work) return blocking ? HK_CPU_ERROR_NOT_PERMITTED : CU_ERROR_NOT_READY;
    if (!is_done(goal) && (blocking || goal->polls++ >= POLLS_BEFORE_RUNNING))
        advance_to(goal, blocking);
    if (!blocking) hk_cpu_share_failure();
    if (hk_cpu_has_failure()) return CU_ERROR_LAUNCH_FAILED;
    return is_done(goal) ? CU_SUCCESS : CU_ERROR_NOT_READY;
}

static cu_result hold_and_reach(hk_cpu_work *goal, bool blocking) {
    if (goal) goal->references++;
    cu_result result = reach(goal, blocking);
    hk_cpu_work_release(goal);
    return result;
}

cu_result hk_cpu_wait(hk_cpu_work *work) { return hold_and_reach(work, true); }
cu_result hk_cpu_poll(hk_cpu_work *work) { return hold_and_reach(work, false); }

cu_result hk_cpu_wait_for_stream(const cu_stream *stream) {
    hk_cpu_work *mark = NULL;
    cu_result result = hk_cpu_mark(stream, NULL, &mark);
    if (result == CU_SUCCESS) result = reach(mark, true);
    hk_cpu_work_release(mark);
    return result;
}

cu_result hk_cpu_poll_stream(const cu_stream *stream) {
    for (;;) {
        hk_cpu_queue *queue = find_queue(stream);
        /* The legacy stream is idle only when the blocking streams are. */
        if (!queue && stream->kind == HK_CPU_STREAM_LEGACY) {
            queue = queues;
            while (queue && !follows(stream, &queue->stream)) queue = queue->next;
        }
        cu_result result = hk_cpu_poll(queue ? queue->last : NULL);
        if (!queue || result != CU_SUCCESS) return result;
    }
}

static cu_result keep_below(size_t limit, uint64_t byte_limit) {
    if (inside_work || (queued < limit && held_bytes <= byte_limit)) return CU_SUCCESS;
    cu_stream everything = hk_cpu_barrier_stream(NULL);
    return hk_cpu_wait_for_stream(&everything);
}

cu_result hk_cpu_make_room(void) { return keep_below(MAX_QUEUED, MAX_HELD_BYTES); }
void hk_cpu_make_room_for_mark(void) { (void)keep_below(MAX_QUEUED_WITH_MARKS, UINT64_MAX); }
