/* Capturing a stream's work, and replaying it. */
#include "core/fixture.h"

static const char source[] =
    "struct Wide { int values[40]; };\n"
    "__global__ void add(int *x, int amount) { *x += amount; }\n"
    "__global__ void twice(const int *x, int *y) { *y = 2 * *x; }\n"
    "__global__ void add_last(int *x, Wide wide) { *x += wide.values[39]; }\n"
    "__global__ void nothing() {}\n";

static hk_buffer *new_int(void) { return new_zeros(stream, HK_MEMORY_DEVICE, sizeof(int32_t)); }

static hk_graph *end_capture(hk_stream *on) {
    hk_graph *graph = NULL;
    CHECK_OK(hk_stream_end_capture(on, &graph));
    CHECK(!hk_stream_is_capturing(on) && hk_graph_device(graph) == device);
    return graph;
}

static void work_runs_only_when_replayed(void) {
    hk_buffer *x = new_int();
    int32_t wide[40] = {[39] = 100};
    CHECK_OK(hk_stream_begin_capture(stream));
    CHECK(hk_stream_is_capturing(stream));
    CHECK_OK(LAUNCH("add", ints(x), hk_arg_int(1)));
    CHECK_OK(hk_kernel_launch(kernel_named("nothing"), stream, NULL, NULL, 0));
    CHECK_OK(LAUNCH("add_last", ints(x), hk_arg_struct(wide, sizeof wide, NULL)));
    wide[39] = 0;
    hk_graph *graph = end_capture(stream);
    CHECK(hk_graph_step_count(graph) == 3 && first_int(stream, x) == 0);
    for (int i = 0; i < 3; i++) CHECK_OK(hk_graph_replay(graph, stream));
    hk_graph_release(graph);
    CHECK(first_int(stream, x) == 303);
    hk_buffer_release(x);
}

static void copies_and_fills_keep_their_order(void) {
    const hk_memory_kind kinds[] = {HK_MEMORY_DEVICE, HK_MEMORY_PINNED, HK_MEMORY_MANAGED};
    for (size_t i = 0; i < HK_COUNT(kinds); i++) {
        char text[] = "abcd";
        char result[9] = "";
        hk_buffer *first = new_zeros(stream, HK_MEMORY_DEVICE, 8);
        hk_buffer *second = new_zeros(stream, kinds[i], 8);
        CHECK_OK(hk_stream_begin_capture(stream));
        CHECK_OK(hk_buffer_fill(stream, second, 0, '.', 8));
        CHECK_OK(hk_buffer_upload(stream, first, 3, text, 4));
        CHECK_OK(hk_buffer_copy(stream, second, 1, first, 4, 3));
        CHECK_OK(hk_buffer_fill(stream, first, 0, '!', 8));
        CHECK_OK(hk_buffer_copy(stream, second, 7, first, 4, 1));
        text[1] = 'X';
        hk_graph *graph = end_capture(stream);
        CHECK_OK(hk_graph_replay(graph, stream));
        CHECK_OK(hk_graph_replay(graph, stream));
        CHECK_OK(hk_buffer_download(stream, second, 0, 8, result));
        CHECK(strcmp(result, ".bcd...!") == 0);
        hk_graph_release(graph);
        hk_buffer_release(first);
        hk_buffer_release(second);
    }
}

static void a_replay_is_ordered_with_other_streams(void) {
    hk_stream *streams[] = {new_stream(), new_stream(), new_stream()};
    hk_buffer *x = new_int();
    hk_buffer *y = new_int();
    CHECK_OK(hk_stream_begin_capture(streams[0]));
    CHECK_OK(LAUNCH_ON(streams[0], "twice", ints(x), ints(y)));
    hk_graph *graph = end_capture(streams[0]);
    hk_stream_release(streams[0]);
    CHECK_OK(LAUNCH_ON(streams[1], "add", ints(x), hk_arg_int(21)));
    CHECK_OK(hk_graph_replay(graph, streams[2]));
    CHECK_OK(LAUNCH_ON(streams[1], "add", ints(x), hk_arg_int(1000)));
    CHECK(first_int(streams[1], x) == 1021 && first_int(stream, y) == 42);
    hk_graph_release(graph);
    hk_buffer_release(x);
    hk_buffer_release(y);
    hk_stream_release(streams[1]);
    hk_stream_release(streams[2]);
}

static void a_graph_keeps_its_buffers_and_kernels(void) {
    hk_buffer *y = new_int();
    const uint64_t used = memory_stats().pool_used;
    hk_buffer *x = new_int();
    hk_module *shared = module;
    CHECK_OK(hk_module_compile(device, source, NULL, &module));
    CHECK_OK(hk_stream_begin_capture(stream));
    CHECK_OK(LAUNCH("add", ints(x), hk_arg_int(4)));
    CHECK_OK(LAUNCH("twice", ints(x), ints(y)));
    hk_buffer_release(x);
    hk_module_release(module);
    module = shared;
    hk_graph *graph = end_capture(stream);
    CHECK(memory_stats().pool_used > used);
    CHECK_OK(hk_graph_replay(graph, stream));
    hk_graph_release(graph);
    CHECK(first_int(stream, y) == 8 && memory_stats().pool_used == used);
    hk_buffer_release(y);
}

static void a_replay_can_be_captured(void) {
    hk_buffer *x = new_int();
    CHECK_OK(hk_stream_begin_capture(stream));
    CHECK_OK(LAUNCH("add", ints(x), hk_arg_int(5)));
    hk_graph *inner = end_capture(stream);
    CHECK_OK(hk_stream_begin_capture(stream));
    for (int i = 0; i < 3; i++) CHECK_OK(hk_graph_replay(inner, stream));
    hk_graph_release(inner);
    hk_graph *outer = end_capture(stream);
    CHECK(first_int(stream, x) == 0);
    CHECK_OK(hk_graph_replay(outer, stream));
    CHECK(first_int(stream, x) == 15);
    hk_graph_release(outer);
    hk_buffer_release(x);
}

static void what_needs_the_results_is_refused(void) {
    static const char why[] = "cannot be part of a graph";
    hk_buffer *x = new_int();
    hk_stream *other = new_stream();
    hk_event *event = NULL;
    int32_t value = 0;
    bool done = false;
    CHECK_OK(hk_event_create(device, false, &event));
    CHECK_OK(hk_stream_begin_capture(stream));
    CHECK_FAILS(hk_stream_begin_capture(stream), HK_ERROR_VALUE, "capturing already");
    CHECK_FAILS(hk_stream_synchronize(stream), HK_ERROR_VALUE, why);
    CHECK_FAILS(hk_stream_query(stream, &done), HK_ERROR_VALUE, why);
    CHECK_FAILS(hk_event_record(event, stream), HK_ERROR_VALUE, why);
    CHECK_FAILS(hk_stream_wait_stream(stream, other), HK_ERROR_VALUE, why);
    CHECK_FAILS(hk_stream_wait_stream(other, stream), HK_ERROR_VALUE, why);
    CHECK_FAILS(hk_address_fill(stream, hk_buffer_address(x), 4, 0, 4, 1, 1), HK_ERROR_VALUE, why);
    CHECK_FAILS(LAUNCH("add", hk_arg_host(&value, HK_INT32, 1), hk_arg_int(1)), HK_ERROR_VALUE,
                "host memory");
    CHECK_FAILS(LAUNCH("add", ints(x), hk_arg_real(1)), HK_ERROR_TYPE, "add");
    hk_graph *graph = end_capture(stream);
    CHECK(hk_graph_step_count(graph) == 0);
    CHECK_OK(hk_graph_replay(graph, stream));
    hk_graph_release(graph);
    CHECK_FAILS(hk_stream_end_capture(stream, &graph), HK_ERROR_VALUE, "not capturing");
    CHECK(!graph);
    hk_event_release(event);
    hk_stream_release(other);
    hk_buffer_release(x);
}

static void a_recorded_write_is_not_taken_for_done(void) {
    hk_buffer *x = new_int();
    hk_buffer *y = new_int();
    hk_stream *other = new_stream();
    hk_graph *graph = NULL;
    int32_t value = 0;
    CHECK_OK(hk_stream_begin_capture(stream));
    CHECK_OK(LAUNCH("twice", ints(x), ints(y)));
    CHECK(first_int(other, x) == 0);
    CHECK_FAILS(LAUNCH_ON(other, "twice", ints(y), ints(x)), HK_ERROR_VALUE, "has not run");
    CHECK_FAILS(hk_buffer_synchronize(y), HK_ERROR_VALUE, "has not run");
    CHECK_FAILS(hk_buffer_download(stream, y, 0, sizeof value, &value), HK_ERROR_VALUE, "reading");
    CHECK_FAILS(hk_stream_end_capture(stream, &graph), HK_ERROR_VALUE, "capture again");
    CHECK(!graph && first_int(other, y) == 0 && first_int(stream, y) == 0);
    hk_stream_release(other);
    hk_buffer_release(x);
    hk_buffer_release(y);
}

static void an_abandoned_capture_frees_all(void) {
    const uint64_t used = memory_stats().pool_used;
    hk_stream *own = new_stream();
    hk_buffer *x = new_int();
    CHECK_OK(hk_stream_begin_capture(own));
    CHECK_OK(LAUNCH_ON(own, "add", ints(x), hk_arg_int(1)));
    CHECK_OK(hk_stream_end_capture(own, NULL));
    CHECK_OK(hk_stream_begin_capture(own));
    CHECK_OK(LAUNCH_ON(own, "add", ints(x), hk_arg_int(1)));
    hk_stream_release(own);
    CHECK(first_int(stream, x) == 0);
    hk_buffer_release(x);
    CHECK(memory_stats().pool_used == used);
}

int main(void) {
    set_up(source);
    RUN(work_runs_only_when_replayed);
    RUN(copies_and_fills_keep_their_order);
    RUN(a_replay_is_ordered_with_other_streams);
    RUN(a_graph_keeps_its_buffers_and_kernels);
    RUN(a_replay_can_be_captured);
    RUN(what_needs_the_results_is_refused);
    RUN(a_recorded_write_is_not_taken_for_done);
    RUN(an_abandoned_capture_frees_all);
    hk_module_release(module);
    return 0;
}
