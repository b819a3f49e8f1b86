/* The order of work across streams, and when memory and its owners are let go. */
#include <pthread.h>

#include "core/buffer.h"
#include "core/fixture.h"

static const char source[] =
    "__device__ int setting;\n"
    "__device__ void dawdle(long long cycles) {\n"
    "    for (long long last = clock64(), now; cycles > 0; last = now) {\n"
    "        now = clock64(); // it may jump, if the block is preempted\n"
    "        cycles -= min(max(now - last, 1ll), 100000ll);\n"
    "    }\n"
    "}\n"
    "__global__ void late_add(volatile int *to, const volatile int *from, int more,\n"
    "                         long long cycles) {\n"
    "    dawdle(cycles);\n"
    "    *to = *from + more;\n"
    "}\n"
    "__global__ void late_double(long long cycles) {\n"
    "    dawdle(cycles);\n"
    "    *(volatile int *)&setting *= 2;\n"
    "}\n";

/* Long enough for unordered work to overtake. The CPU device's work is late by itself. */
static hk_arg delay(void) { return hk_arg_int(on_gpu() ? 40000000 : 0); }

static void add(hk_stream *on, hk_buffer *to, hk_buffer *from, int more, hk_arg cycles) {
    CHECK_OK(LAUNCH_ON(on, "late_add", ints(to), ints(from), hk_arg_int(more), cycles));
}

static hk_buffer *new_int(hk_stream *on) { return new_zeros(on, HK_MEMORY_DEVICE, sizeof(int)); }

static void test_a_read_waits_for_a_write(void) {
    hk_stream *writer = new_stream();
    hk_buffer *x = new_int(stream);
    add(writer, x, x, 7, delay());
    CHECK(first_int(stream, x) == 7);
    hk_buffer_release(x);
    hk_stream_release(writer);
}

static void test_a_write_waits_for_all_reads(void) {
    hk_stream *readers[3];
    hk_buffer *copies[3];
    hk_buffer *x = new_int(stream);
    for (int i = 0; i < 3; i++) {
        readers[i] = new_stream();
        copies[i] = new_int(readers[i]);
        add(readers[i], copies[i], x, i, delay());
    }
    CHECK_OK(hk_buffer_fill(stream, x, 0, 1, sizeof(int)));
    CHECK(first_int(stream, x) == 0x01010101);
    for (int i = 0; i < 3; i++) {
        CHECK(first_int(readers[i], copies[i]) == i);
        hk_buffer_release(copies[i]);
        hk_stream_release(readers[i]);
    }
    hk_buffer_release(x);
}

static void test_memory_outlasts_a_read_on_another_stream(void) {
    hk_stream *reader = new_stream();
    hk_buffer *copy = new_int(reader);
    hk_buffer *x = new_int(stream);
    add(stream, x, x, 5, hk_arg_int(0));
    add(reader, copy, x, 0, delay());
    hk_buffer_release(x);
    hk_buffer *successor = new_int(stream);
    CHECK(first_int(stream, successor) == 0);
    CHECK(first_int(reader, copy) == 5);
    hk_buffer_release(successor);
    hk_buffer_release(copy);
    hk_stream_release(reader);
}

static void test_a_stream_may_go_before_its_buffers(void) {
    hk_stream *early = new_stream();
    hk_buffer *x = new_int(early);
    hk_buffer *never_used_again = new_int(early);
    add(early, x, x, 3, delay());
    hk_stream_release(early);
    hk_buffer_release(never_used_again);
    CHECK(first_int(stream, x) == 3);
    hk_buffer_release(x);
}

static void test_one_native_stream_is_one_handle(void) {
    hk_stream *own = new_stream();
    hk_stream *wrapped = NULL;
    CHECK_OK(hk_stream_wrap(device, hk_stream_native(own), &wrapped));
    CHECK(wrapped == own);
    hk_stream_release(own);
    CHECK_OK(hk_stream_synchronize(wrapped));
    hk_stream_release(wrapped);
    for (uintptr_t special = 0; special <= 2; special++) {
        CHECK_OK(hk_stream_wrap(device, special, &wrapped));
        CHECK(wrapped == stream && hk_stream_native(wrapped) == 0);
    }
}

static void test_short_lived_readers_do_not_pile_up(void) {
    enum { READERS = 100 };
    hk_buffer *copies[READERS];
    hk_buffer *x = new_int(stream);
    for (int i = 0; i < READERS; i++) {
        hk_stream *reader = new_stream();
        copies[i] = new_int(reader);
        add(reader, copies[i], x, i, i ? hk_arg_int(0) : delay());
        hk_stream_release(reader);
    }
    CHECK(x->usage.reader_count < 10);
    CHECK_OK(hk_buffer_fill(stream, x, 0, 1, sizeof(int)));
    CHECK_OK(hk_stream_synchronize(stream));
    for (int i = 0; i < READERS; i++) {
        CHECK(first_int(stream, copies[i]) == i);
        hk_buffer_release(copies[i]);
    }
    hk_buffer_release(x);
}

static void count_release(void *count) { ++*(int *)count; }

static void test_an_owner_is_released_after_the_work(void) {
    hk_stream *worker = new_stream();
    hk_buffer *memory = new_int(worker);
    hk_buffer *wrapped = NULL;
    int releases = 0;
    CHECK_OK(hk_buffer_wrap(worker, HK_MEMORY_DEVICE, hk_buffer_address(memory), sizeof(int),
                            count_release, &releases, &wrapped));
    add(worker, wrapped, wrapped, 9, delay());
    hk_buffer_release(wrapped);
    CHECK(releases == 0);
    CHECK_OK(hk_stream_synchronize(worker));
    CHECK(releases == 1 && first_int(worker, memory) == 9);

    CHECK_OK(hk_buffer_wrap(worker, HK_MEMORY_DEVICE, hk_buffer_address(memory), sizeof(int),
                            count_release, &releases, &wrapped));
    hk_buffer_release(wrapped);
    CHECK(releases == 2); /* at once, as the stream is idle */
    CHECK_FAILS(hk_buffer_wrap(worker, HK_MEMORY_DEVICE, 0, 4, count_release, &releases, &wrapped),
                HK_ERROR_VALUE, "address 0x0");
    CHECK(releases == 2 && !wrapped);
    hk_buffer_release(memory);
    hk_stream_release(worker);
}

static void test_a_global_is_ordered_with_launches(void) {
    hk_stream *other = new_stream();
    hk_buffer *setting = NULL;
    const int32_t value = 21;
    CHECK_OK(hk_module_global(module, "setting", &setting));
    CHECK(hk_buffer_size(setting) == sizeof value);
    CHECK_OK(hk_buffer_upload(stream, setting, 0, &value, sizeof value));
    CHECK_OK(LAUNCH_ON(other, "late_double", delay()));
    CHECK(first_int(stream, setting) == 42);
    hk_buffer_release(setting);
    hk_stream_release(other);
    CHECK_FAILS(hk_module_global(module, "absent", &setting), HK_ERROR_NOT_FOUND, "absent");
}

/* By raw address, so that only the explicit waits order anything. */
static void test_explicit_waits(void) {
    hk_stream *first = new_stream();
    hk_stream *second = new_stream();
    hk_event *event = NULL;
    hk_buffer *x = new_zeros(stream, HK_MEMORY_PINNED, sizeof(int));
    hk_arg raw = hk_arg_pointer(hk_buffer_address(x), HK_INT32, 1);
    bool done = true;
    CHECK_OK(hk_buffer_synchronize(x));
    CHECK_OK(hk_event_create(device, false, &event));
    CHECK_OK(LAUNCH_ON(first, "late_add", raw, raw, hk_arg_int(1), delay()));
    CHECK_OK(hk_event_record(event, first));
    CHECK(hk_event_query(event, &done) == HK_OK && !done);
    CHECK_OK(hk_stream_wait_event(second, event));
    CHECK_OK(hk_stream_wait_stream(stream, second));
    CHECK(hk_stream_query(stream, &done) == HK_OK && !done);
    CHECK_OK(hk_stream_synchronize(stream));
    CHECK(*(volatile int *)raw.value.host == 1);
    CHECK(hk_event_query(event, &done) == HK_OK && done);
    hk_event_release(event);
    hk_buffer_release(x);
    hk_stream_release(first);
    hk_stream_release(second);
}

static void test_timing(void) {
    hk_event *start = NULL;
    hk_event *end = NULL;
    hk_event *untimed = NULL;
    double milliseconds = 0;
    CHECK_OK(hk_event_create(device, true, &start));
    CHECK_OK(hk_event_create(device, true, &end));
    CHECK_OK(hk_event_create(device, false, &untimed));
    CHECK_OK(hk_event_record(start, stream));
    CHECK_FAILS(hk_event_elapsed_ms(start, end, &milliseconds), HK_ERROR_VALUE, "recorded");
    CHECK_FAILS(hk_event_elapsed_ms(start, untimed, &milliseconds), HK_ERROR_VALUE, "timing");
    CHECK_OK(LAUNCH("late_double", delay()));
    CHECK_OK(hk_event_record(end, stream));
    CHECK_OK(hk_event_elapsed_ms(start, end, &milliseconds));
    CHECK(milliseconds > (on_gpu() ? 5 : 0));
    hk_event_release(start);
    hk_event_release(end);
    hk_event_release(untimed);
}

static void release_buffer(void *buffer) { hk_buffer_release(buffer); }

/* The buffer as another library would lend it, for reading on one stream. */
static hk_buffer *borrow(hk_stream *on, hk_buffer *buffer) {
    hk_buffer *wrapped = NULL;
    CHECK_OK(hk_buffer_use(buffer, on, HK_ACCESS_READ));
    CHECK_OK(hk_buffer_wrap(on, HK_MEMORY_DEVICE, hk_buffer_address(buffer), sizeof(int),
                            release_buffer, hk_buffer_retain(buffer), &wrapped));
    return wrapped;
}

enum { STREAMS = 4, BUFFERS = 5, STEPS = 600, THREADS = 4 };

/* Whatever streams it is spread over, a program gives the result of running it in order. */
static void *run_random_program(void *seed) {
    hk_stream *streams[STREAMS] = {stream, new_stream(), new_stream(), new_stream()};
    hk_buffer *buffers[BUFFERS];
    int32_t expected[BUFFERS] = {0};
    for (int i = 0; i < BUFFERS; i++) buffers[i] = new_int(streams[i % STREAMS]);
    for (int step = 1; step <= STEPS; step++) {
        hk_stream **on = &streams[random_below(seed, STREAMS)];
        uint32_t to = random_below(seed, BUFFERS);
        uint32_t from = random_below(seed, BUFFERS);
        uint32_t action = random_below(seed, 20);
        if (action == 0) {
            CHECK(first_int(*on, buffers[from]) == expected[from]);
        } else if (action == 1) {
            hk_stream_release(*on);
            *on = new_stream();
        } else if (action == 2) {
            hk_buffer_release(buffers[to]);
            buffers[to] = new_zeros(*on, HK_MEMORY_DEVICE, sizeof(int));
            expected[to] = 0;
        } else {
            hk_buffer *input =
                action < 8 ? borrow(*on, buffers[from]) : hk_buffer_retain(buffers[from]);
            add(*on, buffers[to], input, step,
                hk_arg_int(on_gpu() ? random_below(seed, 100000) : 0));
            hk_buffer_release(input);
            expected[to] = expected[from] + step;
        }
    }
    for (int i = 0; i < BUFFERS; i++) {
        CHECK(first_int(stream, buffers[i]) == expected[i]);
        hk_buffer_release(buffers[i]);
    }
    for (int i = 0; i < STREAMS; i++) hk_stream_release(streams[i]);
    return NULL;
}

static void test_random_programs_on_several_threads(void) {
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS] = {1, 2, 3, 4};
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run_random_program, &seeds[i]) == 0);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK_OK(hk_device_synchronize(device));
    CHECK(memory_stats().pool_used == 0);
}

int main(void) {
    set_up(source);
    RUN(test_a_read_waits_for_a_write);
    RUN(test_a_write_waits_for_all_reads);
    RUN(test_memory_outlasts_a_read_on_another_stream);
    RUN(test_a_stream_may_go_before_its_buffers);
    RUN(test_one_native_stream_is_one_handle);
    RUN(test_short_lived_readers_do_not_pile_up);
    if (launches_are_unchecked()) RUN(test_an_owner_is_released_after_the_work);
    RUN(test_a_global_is_ordered_with_launches);
    if (launches_are_unchecked()) RUN(test_explicit_waits);
    RUN(test_timing);
    RUN(test_random_programs_on_several_threads);
    hk_module_release(module);
    return 0;
}
