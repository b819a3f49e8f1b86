/* Many threads in one process, and many processes on one cache. */
#include <pthread.h>
#include <signal.h>

#include "core/fixture.h"
#include "jit/notes.h"

enum { WORKERS = 16, STREAMS = 3, ROUNDS = 4, VARIANTS = 6, COUNT = 64 };

static hk_stream *streams[STREAMS];
static hk_buffer *tally;

/* Workers meet in the caches, since there are fewer sources than rounds. */
static hk_kernel *compile_variant(int variant, bool checked) {
    char source[256];
    hk_module *own = NULL;
    hk_kernel *kernel = NULL;
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.checked = checked;
    (void)snprintf(source, sizeof source,
                   "__global__ void add(int *x, int *tally) {\n"
                   "    x[threadIdx.x] += %d; atomicAdd(tally, 1); }",
                   variant);
    CHECK_OK(hk_module_compile(device, source, &options, &own));
    CHECK_OK(hk_module_kernel(own, "add", &kernel));
    hk_module_release(own);
    return kernel;
}

static int64_t sum_of(hk_stream *on, hk_buffer *buffer) {
    hk_array *array = NULL;
    hk_array *sum = NULL;
    int64_t value = 0;
    CHECK_OK(hk_array_from_buffer(buffer, 0, HK_INT32, 1, &(int64_t){COUNT}, NULL, true, &array));
    CHECK_OK(hk_reduce(on, HK_REDUCE_SUM, array, NULL, 0, false, HK_VOID, NULL, &sum));
    CHECK_OK(hk_array_to_host(on, sum, sizeof value, &value));
    hk_array_release(sum);
    hk_array_release(array);
    return value;
}

/* One launch on a shared stream, and one replayed from a stream of its own. */
static void do_round(uint64_t *state) {
    const int variant = (int)random_below(state, VARIANTS) + 1;
    const hk_launch_options shape = geometry(1, COUNT);
    hk_kernel *add = compile_variant(variant, variant == 1);
    hk_stream *own = new_stream();
    hk_graph *graph = NULL;
    hk_buffer *x = new_zeros(own, random_below(state, 3), COUNT * sizeof(int32_t));
    hk_buffer *spare = new_zeros(own, HK_MEMORY_DEVICE, sizeof(int32_t));
    CHECK_OK(hk_kernel_launch(add, streams[random_below(state, STREAMS)], &shape,
                              HK_ARGS(ints(x), ints(tally))));
    CHECK_OK(hk_stream_begin_capture(own));
    CHECK_OK(hk_kernel_launch(add, own, &shape, HK_ARGS(ints(x), ints(spare))));
    CHECK_OK(hk_stream_end_capture(own, &graph));
    CHECK_OK(hk_graph_replay(graph, streams[random_below(state, STREAMS)]));
    hk_graph_release(graph);
    hk_kernel_release(add);
    hk_stream_release(own);
    CHECK(sum_of(streams[random_below(state, STREAMS)], x) == 2L * COUNT * variant);
    hk_buffer_release(spare);
    hk_buffer_release(x);
}

static void *work(void *seed) {
    uint64_t state = (uintptr_t)seed;
    for (int round = 0; round < ROUNDS; round++) do_round(&state);
    return NULL;
}

static void threads_compile_allocate_and_launch(void) {
    pthread_t threads[WORKERS];
    enter_scratch();
    CHECK(setenv("HOTKILN_CACHE_DIR", scratch, 1) == 0); /* with a warm one, nothing compiles */
    set_up(NULL);
    for (int i = 0; i < STREAMS; i++) streams[i] = i ? new_stream() : stream;
    tally = new_zeros(stream, HK_MEMORY_DEVICE, sizeof(int32_t));
    for (uintptr_t i = 0; i < WORKERS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < WORKERS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(first_int(stream, tally) == WORKERS * ROUNDS * COUNT);
    hk_buffer_release(tally);
    for (int i = 0; i < STREAMS; i++) hk_stream_release(streams[i]);
    CHECK(memory_stats().pool_used == 0);
    leave_scratch();
}

enum { NOTE_SIZE = 1 << 16, NOTES = 5 };

/* Every process writes the same text under a key, so any other is a torn entry. */
static void write_and_read_notes(int rounds) {
    static char note[NOTE_SIZE + 1], found[NOTE_SIZE + 1];
    for (int round = 0; round != rounds; round++) {
        const char key[] = {(char)('a' + round % NOTES), '\0'};
        memset(note, key[0], NOTE_SIZE);
        if (hk_cache_get_note(key, sizeof found, found)) CHECK(strcmp(found, note) == 0);
        hk_cache_put_note(key, note);
    }
}

static void processes_share_a_cache_while_some_are_killed(void) {
    pid_t children[WORKERS];
    enter_scratch();
    CHECK(setenv("HOTKILN_CACHE_DIR", scratch, 1) == 0);
    CHECK(setenv("HOTKILN_CACHE_SIZE", "256K", 1) == 0); /* so that they evict too */
    for (int i = 0; i < WORKERS; i++) {
        CHECK((children[i] = fork()) >= 0);
        if (children[i]) continue;
        alarm(120);
        write_and_read_notes(i % 2 ? -1 : 100);
        _Exit(EXIT_SUCCESS);
    }
    for (int i = 0; i < WORKERS; i += 2) {
        int status = 0;
        usleep(10000);
        CHECK(kill(children[i + 1], SIGKILL) == 0 && waitpid(children[i + 1], &status, 0) > 0);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    }
    for (int i = 0, status = 0; i < WORKERS; i += 2)
        CHECK(waitpid(children[i], &status, 0) > 0 && status == 0);
    write_and_read_notes(NOTES);
    hk_cache_info info = {.struct_size = sizeof info};
    hk_cache_get_info(&info);
    CHECK(info.entries == 3 && info.size <= info.limit);
    leave_scratch();
}

int main(void) {
    RUN_IN_CHILD(processes_share_a_cache_while_some_are_killed);
    RUN(threads_compile_allocate_and_launch);
    return 0;
}
