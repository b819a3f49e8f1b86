#include <time.h>

#include "cpu_fixture.h"

/* Whether work on `second` sees what was queued on `first` before it. */
static bool is_ordered(cu_stream *first, cu_stream *second, bool with_event) {
    cu_address bytes = allocate(2);
    CU(fill(bytes, 7, 1, first));
    cu_event *filled = recorded_on(first);
    if (with_event) CU(stream_wait_event(second, filled, 0));
    CU(event_destroy(filled));
    CU(copy(bytes + 1, bytes, 1, second));
    CU(context_synchronize());
    CHECK(peek(bytes) == 7);
    bool ordered = peek(bytes + 1) == 7;
    CU(memory_free(bytes));
    return ordered;
}

static void streams_are_ordered_only_as_cuda_promises(void) {
    cu_stream *legacy = hk_cpu_pointer(CU_STREAM_LEGACY);
    cu_stream *per_thread = hk_cpu_pointer(CU_STREAM_PER_THREAD);
    cu_stream *blocking = new_stream(0);
    cu_stream *independent = new_stream(CU_STREAM_NON_BLOCKING);
    cu_stream *streams[] = {NULL, legacy, per_thread, blocking, independent};
    const char *expected[] = {"yyyy-", "yyyy-", "yyy--", "yy-y-", "----y"};
    for (size_t i = 0; i < HK_COUNT(streams); i++)
        for (size_t j = 0; j < HK_COUNT(streams); j++) {
            CHECK(is_ordered(streams[i], streams[j], false) == (expected[i][j] == 'y'));
            CHECK(is_ordered(streams[i], streams[j], true));
        }
    CU(stream_destroy(blocking));
    CU(stream_destroy(independent));
}

static void a_wait_runs_only_what_it_needs(void) {
    cu_address bytes = allocate(3);
    cu_stream *other = new_stream(CU_STREAM_NON_BLOCKING);
    CU(fill(bytes, 1, 1, other));
    CU(fill(bytes + 1, 2, 1, NULL));
    cu_event *between = recorded_on(NULL);
    CU(fill(bytes + 2, 3, 1, NULL));
    CU(stream_destroy(other));
    CHECK(peek(bytes + 1) == POISON);
    CU(event_synchronize(between));
    CHECK(peek(bytes) == POISON && peek(bytes + 1) == 2 && peek(bytes + 2) == POISON);
    CU(context_synchronize());
    CHECK(peek(bytes) == 1 && peek(bytes + 2) == 3);
    CU_GIVES(stream_synchronize(other), CU_ERROR_INVALID_HANDLE);
    CU(event_destroy(between));
    CU(memory_free(bytes));
}

static void polling_finishes_late(void) {
    cu_address byte = allocate(1);
    cu_stream *blocking = new_stream(0);
    CU(fill(byte, 9, 1, blocking));
    CU_GIVES(stream_query(NULL), CU_ERROR_NOT_READY);
    for (int polls = 0; cu->stream_query(NULL) != CU_SUCCESS; polls++) CHECK(polls < 10);
    CHECK(peek(byte) == 9);
    CU(fill(byte, 8, 1, blocking));
    cu_event *event = recorded_on(blocking);
    CU_GIVES(event_query(event), CU_ERROR_NOT_READY);
    for (int polls = 0; cu->event_query(event) != CU_SUCCESS; polls++) CHECK(polls < 10);
    CHECK(peek(byte) == 8);
    CU(stream_query(blocking));
    CU(event_destroy(event));
    CU(stream_destroy(blocking));
    CU(memory_free(byte));
}

static void the_queue_is_bounded(void) {
    cu_address byte = allocate(1);
    for (int i = 0; i < 1100; i++) CU(fill(byte, 5, 1, NULL));
    CHECK(peek(byte) == 5);
    CU(context_synchronize());
    CU(fill(byte, 6, 1, NULL));
    cu_event *event = recorded_on(NULL);
    for (int i = 0; i < 70000; i++) CU(event_record(event, NULL));
    CHECK(peek(byte) == 6);
    CU(event_destroy(event));
    CU(memory_free(byte));
}

static void events_time_the_work_and_not_its_lateness(void) {
    const struct timespec pause = {.tv_nsec = 400000000};
    float work = 0;
    float with_pause = 0;
    cu_address bytes = allocate(CAPACITY / 8);
    cu_event *start = recorded_on(NULL);
    CU(fill(bytes, 1, CAPACITY / 8, NULL));
    cu_event *end = recorded_on(NULL);
    CU_GIVES(event_elapsed(&work, start, end), CU_ERROR_NOT_READY);
    nanosleep(&pause, NULL);
    cu_event *after_pause = recorded_on(NULL);
    CU(event_synchronize(after_pause));
    CU(event_elapsed(&work, start, end));
    CU(event_elapsed(&with_pause, start, after_pause));
    CHECK(work > 0.02F && work < 400 && with_pause >= 400);
    CU(event_destroy(start));
    CU(event_create(&start, CU_EVENT_NO_TIMING));
    CU(event_record(start, NULL));
    CU_GIVES(event_elapsed(&work, start, end), CU_ERROR_INVALID_HANDLE);
    CU(event_destroy(start));
    CU(event_destroy(end));
    CU(event_destroy(after_pause));
    CU(memory_free(bytes));
}

static void handles_belong_to_one_device(void) {
    cu_address here = allocate(1);
    cu_stream *stream = new_stream(CU_STREAM_NON_BLOCKING);
    CU(fill(here, 4, 1, stream));
    cu_event *filled = recorded_on(stream);
    use_device(1);
    cu_address there = allocate(1);
    CU_GIVES(fill(there, 0, 1, stream), CU_ERROR_INVALID_HANDLE);
    CU_GIVES(event_record(filled, NULL), CU_ERROR_INVALID_HANDLE);
    CU(context_synchronize());
    CHECK(peek(here) == POISON);
    CU(stream_wait_event(NULL, filled, 0));
    CU(copy(there, here, 1, NULL));
    CU(context_synchronize());
    CHECK(peek(there) == 4);
    CU(memory_free(there));
    use_device(0);
    CU(event_destroy(filled));
    CU(stream_destroy(stream));
    CU(memory_free(here));
}

static void *copy_back_and_forth(void *unused) {
    cu_address bytes = 0;
    CU_GIVES(memory_alloc(&bytes, 2), CU_ERROR_INVALID_CONTEXT);
    CU_GIVES(stream_synchronize(NULL), CU_ERROR_INVALID_CONTEXT);
    use_device(0);
    for (int i = 0; i < 2000; i++) {
        cu_stream *stream = hk_cpu_pointer(i % 2 ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD);
        int back = 0;
        bytes = allocate(2 * sizeof i);
        CU(copy_to_device(bytes, &i, sizeof i, stream));
        CU(copy(bytes + sizeof i, bytes, sizeof i, NULL));
        CU(copy_to_host(&back, bytes + sizeof i, sizeof i, stream));
        CU(memory_free(bytes));
        CHECK(back == i);
    }
    return unused;
}

static void threads_share_a_device(void) {
    pthread_t threads[4];
    for (size_t i = 0; i < HK_COUNT(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, copy_back_and_forth, NULL) == 0);
    for (size_t i = 0; i < HK_COUNT(threads); i++) pthread_join(threads[i], NULL);
}

int main(void) {
    open_two_devices();
    RUN(streams_are_ordered_only_as_cuda_promises);
    RUN(a_wait_runs_only_what_it_needs);
    RUN(polling_finishes_late);
    RUN(the_queue_is_bounded);
    RUN(events_time_the_work_and_not_its_lateness);
    RUN(handles_belong_to_one_device);
    RUN(threads_share_a_device);
    return 0;
}
