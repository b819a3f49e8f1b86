/* Datasets from C: streamed, on two devices, and as the ranks of a program like MPI's. */
#include <hotkiln/hotkiln.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "check.h"

enum { ROWS = 1500, FEATURES = 7, K = 4, QUERIES = 5, RANKS = 3, TIGHT = 260000 };

static hk_device *devices[2];
static hk_stream *stream;
static float values[ROWS][FEATURES];
static int32_t classes[ROWS];

static atomic_int streaming_plans;

static void note_plan(hk_log_level level, const char *line, void *unused) {
    (void)level, (void)unused;
    streaming_plans += strstr(line, "and streams") && !strstr(line, "and streams 0");
}

static bool has_streamed(void) { return atomic_exchange(&streaming_plans, 0) > 0; }

static hk_dataset *new_dataset(int32_t device_count, uint64_t memory_limit) {
    hk_dataset_options options;
    hk_dataset_options_init(&options);
    options.memory_limit = memory_limit;
    hk_dataset *dataset = NULL;
    CHECK_OK(hk_dataset_create(devices, device_count, &options, &dataset));
    return dataset;
}

static hk_status add(hk_dataset *dataset, int64_t first, int64_t end) {
    const int64_t shape[] = {end - first, FEATURES};
    return hk_dataset_add(dataset, first,
                          &(hk_host_array){values + first, HK_FLOAT32, 2, shape, NULL},
                          &(hk_host_array){classes + first, HK_INT32, 1, shape, NULL}, NULL);
}

static hk_dataset *all_rows(int32_t device_count, uint64_t memory_limit) {
    hk_dataset *dataset = new_dataset(device_count, memory_limit);
    CHECK_OK(add(dataset, 0, 333));
    CHECK_OK(add(dataset, 333, ROWS));
    return dataset;
}

/* The second rank has no rows, and the others' alternate. */
static void open_ranks(hk_dataset **ranks) {
    for (int i = 0; i < RANKS; i++) ranks[i] = new_dataset(1, 0);
    CHECK_OK(add(ranks[0], 0, 10));
    CHECK_OK(add(ranks[1], 0, 0));
    CHECK_OK(add(ranks[2], 10, 1000));
    CHECK_OK(add(ranks[0], 1000, ROWS));
}

static void close_ranks(hk_dataset **ranks) {
    for (int i = 0; i < RANKS; i++) hk_dataset_release(ranks[i]);
}

static hk_message *over_the_wire(const hk_message *message) {
    hk_message *copy = NULL;
    CHECK_OK(hk_message_from_bytes(hk_message_bytes(message), hk_message_size(message), &copy));
    return copy;
}

static hk_status exchange(const hk_message *request, void *ranks, hk_message **total) {
    for (int i = 0; i < RANKS; i++) {
        hk_message *received = over_the_wire(request), *reply = NULL;
        CHECK_OK(hk_dataset_answer(((hk_dataset **)ranks)[i], received, &reply));
        if (i == 0)
            *total = over_the_wire(reply);
        else
            CHECK_OK(hk_message_merge(*total, reply));
        hk_message_release(received);
        hk_message_release(reply);
    }
    return HK_OK;
}

static hk_status echo(const hk_message *request, void *unused, hk_message **reply) {
    (void)unused;
    *reply = over_the_wire(request);
    return HK_OK;
}

static int nearest(double centres[K][FEATURES], int row) {
    double squares[K] = {0};
    int best = 0;
    for (int centre = 0; centre < K; centre++) {
        for (int i = 0; i < FEATURES; i++)
            squares[centre] += pow(values[row][i] - centres[centre][i], 2);
        if (squares[centre] < squares[best]) best = centre;
    }
    return best;
}

/* Releases the array. */
static void check_equals(hk_array *centres, double expected[K][FEATURES]) {
    double found[K][FEATURES];
    CHECK_OK(hk_array_to_host(stream, centres, sizeof found, found));
    for (int i = 0; i < K * FEATURES; i++)
        CHECK(found[i / FEATURES][i % FEATURES] == expected[i / FEATURES][i % FEATURES]);
    hk_array_release(centres);
}

static void test_kmeans_is_the_same_wherever_the_rows_are(void) {
    static int32_t labels[ROWS];
    double start[K][FEATURES] = {{0}, {1}, {0, 1}, {900}}, expected[K][FEATURES];
    hk_array *data = NULL, *centres = NULL, *on_device = NULL;
    hk_kmeans_stats stats = {.struct_size = sizeof stats};
    hk_kmeans_options options;
    hk_kmeans_options_init(&options);
    options.center_dtype = HK_FLOAT64;
    options.max_iter = 2;
    CHECK_OK(hk_array_from_host(stream, start, HK_FLOAT64, 2, (int64_t[]){K, FEATURES}, NULL,
                                &options.initial_centers));
    CHECK_OK(hk_array_from_host(stream, values, HK_FLOAT32, 2, (int64_t[]){ROWS, FEATURES}, NULL,
                                &data));
    CHECK_OK(hk_kmeans(stream, data, K, &options, &centres, &on_device, NULL));
    CHECK_OK(hk_array_to_host(stream, centres, sizeof expected, expected));
    hk_array_release(centres);

    hk_dataset *dataset = all_rows(2, (uint64_t)TIGHT * (devices[0] == devices[1] ? 2 : 1));
    CHECK_OK(hk_dataset_kmeans(dataset, stream, K, &options, &centres, labels, &stats));
    check_equals(centres, expected);
    CHECK(stats.rows == ROWS && stats.n_iter == 2 && has_streamed());
    for (int row = 0; row < ROWS; row++) CHECK(labels[row] == nearest(expected, row));

    hk_dataset *ranks[RANKS];
    open_ranks(ranks);
    CHECK_OK(hk_distributed_kmeans(exchange, ranks, stream, K, &options, &centres, NULL));
    check_equals(centres, expected);
    close_ranks(ranks);

    for (int step = 0; step < 2; step++) {
        int64_t changed = -1, empty = -1;
        CHECK_OK(hk_dataset_kmeans_step(dataset, stream, options.initial_centers, &options,
                                        &centres, &changed, NULL, &empty));
        CHECK(changed == (step ? 0 : ROWS) && empty == 1);
        hk_array_release(centres);
    }
    hk_dataset_release(dataset);
    hk_array_release(options.initial_centers);
    hk_array_release(on_device);
    hk_array_release(data);
}

static void test_seeds_are_rows_of_a_sample(void) {
    hk_dataset *dataset = all_rows(1, TIGHT + 100000);
    hk_array *centres = NULL;
    float seeds[K][FEATURES];
    hk_kmeans_options options;
    hk_kmeans_options_init(&options);
    options.init = HK_KMEANS_RANDOM;
    options.max_iter = 0;
    CHECK_OK(hk_dataset_kmeans(dataset, stream, K, &options, &centres, NULL, NULL));
    CHECK_OK(hk_array_to_host(stream, centres, sizeof seeds, seeds));
    int matches = 0;
    for (int i = 0; i < K * ROWS; i++)
        matches += seeds[i % K][0] == values[i / K][0] && seeds[i % K][3] == values[i / K][3];
    CHECK(matches == K && has_streamed());
    hk_array_release(centres);
    hk_dataset_release(dataset);
}

static void test_each_query_finds_its_own_row_unless_it_is_a_self_join(void) {
    const hk_host_array queries = {values + 8, HK_FLOAT32, 2, (int64_t[]){QUERIES, FEATURES}, NULL};
    float distances[QUERIES][3], others_distances[QUERIES][2];
    int64_t indices[QUERIES][3], others[QUERIES][2];
    hk_dataset *dataset = all_rows(1, 80000), *ranks[RANKS];
    hk_message *request = NULL, *reply = NULL;
    CHECK_OK(hk_dataset_knn(dataset, &queries, 3, NULL, distances, indices[0]));
    CHECK(has_streamed());
    open_ranks(ranks);
    CHECK_OK(hk_knn_request(&queries, 8, true, 2, NULL, &request));
    CHECK_OK(exchange(request, ranks, &reply));
    CHECK_OK(hk_knn_result(reply, 2L * QUERIES, others_distances, others[0]));
    for (int query = 0; query < QUERIES; query++) {
        CHECK(indices[query][0] == 8 + query && distances[query][0] == 0);
        for (int i = 0; i < 2; i++)
            CHECK(others[query][i] == indices[query][i + 1] &&
                  others_distances[query][i] == distances[query][i + 1]);
    }
    CHECK_FAILS(hk_message_merge(request, request), HK_ERROR_VALUE, "out of place");
    hk_message_release(request);
    hk_message_release(reply);
    close_ranks(ranks);
    hk_dataset_release(dataset);
}

static void test_logistic_regression_separates_the_classes(void) {
    static int32_t predicted[ROWS];
    hk_dataset *dataset = all_rows(1, 20000);
    hk_array *coef = NULL, *intercept = NULL;
    hk_logistic_stats stats = {.struct_size = sizeof stats};
    hk_logistic_options options;
    hk_logistic_options_init(&options);
    options.balance_classes = true;
    options.max_iter = 3;
    CHECK_OK(hk_dataset_logistic_regression(dataset, stream, &options, &coef, &intercept, &stats));
    CHECK_FAILS(hk_dataset_logistic_predict(dataset, stream, coef, intercept, HK_LOGISTIC_LABELS,
                                            sizeof predicted - 1, predicted),
                HK_ERROR_VALUE, "needs room for 1500 rows of 4 bytes");
    CHECK_OK(hk_dataset_logistic_predict(dataset, stream, coef, intercept, HK_LOGISTIC_LABELS,
                                         sizeof predicted, predicted));
    int right = 0;
    for (int row = 0; row < ROWS; row++) right += predicted[row] == classes[row];
    CHECK(stats.n_iter == 3 && right > 0.95 * ROWS && has_streamed());
    hk_array_release(coef);
    hk_array_release(intercept);
    hk_dataset_release(dataset);
}

static pthread_t caller;
static atomic_bool is_other_lane_held, has_interrupted;

/* As in Python, only the caller's thread sees the interrupt. It comes while the other lane works.
 */
static bool interrupt_caller(void *unused) {
    (void)unused;
    if (pthread_equal(pthread_self(), caller)) {
        if (is_other_lane_held) has_interrupted = true;
        return is_other_lane_held;
    }
    is_other_lane_held = true;
    for (int naps = 0; naps < 10000 && !has_interrupted; naps++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    is_other_lane_held = false;
    return false;
}

static void test_an_interrupt_is_seen_after_the_callers_lane_has_ended(void) {
    const hk_host_array row = {values, HK_FLOAT32, 2, (int64_t[]){1, FEATURES}, NULL};
    hk_dataset *dataset = new_dataset(2, 0);
    hk_status status = HK_OK;
    int64_t index = -1;
    CHECK_OK(add(dataset, 0, 1)); /* so the first lane has no rows */
    caller = pthread_self();
    hk_set_interrupt_callback(interrupt_caller, NULL);
    /* The caller's thread takes the second lane too, if it comes to it first. */
    const time_t end = time(NULL) + 8;
    while (status == HK_OK && time(NULL) < end)
        status = hk_dataset_knn(dataset, &row, 1, NULL, NULL, &index);
    hk_set_interrupt_callback(NULL, NULL);
    CHECK(status == HK_ERROR_INTERRUPTED);
    CHECK_OK(hk_dataset_knn(dataset, &row, 1, NULL, NULL, &index));
    CHECK(index == 0);
    hk_dataset_release(dataset);
}

static void test_what_is_refused(void) {
    hk_dataset *dataset = NULL;
    hk_array *first = NULL, *second = NULL;
    const hk_host_array row = {values, HK_FLOAT32, 2, (int64_t[]){1, FEATURES}, NULL};
    CHECK_FAILS(hk_dataset_create(devices, 0, NULL, &dataset), HK_ERROR_VALUE, "from 1 to");
    dataset = new_dataset(2, 0);
    CHECK_FAILS(hk_dataset_kmeans(dataset, stream, 1, NULL, &first, NULL, NULL), HK_ERROR_VALUE,
                "has no block");
    CHECK_FAILS(hk_dataset_add(dataset, 0, NULL, NULL, NULL), HK_ERROR_VALUE,
                "`data` must not be NULL");
    CHECK_OK(hk_dataset_add(dataset, 7, &row, NULL, NULL));
    CHECK_FAILS(hk_dataset_add(dataset, 7, &row, NULL, NULL), HK_ERROR_VALUE, "numbered from 8");
    CHECK_FAILS(add(dataset, 8, 9), HK_ERROR_VALUE, "differs from the first");
    CHECK_FAILS(hk_dataset_logistic_regression(dataset, stream, NULL, &first, &second, NULL),
                HK_ERROR_VALUE, "has no labels");
    CHECK_FAILS(hk_distributed_kmeans(echo, NULL, stream, 1, NULL, &first, NULL), HK_ERROR_VALUE,
                "gave no reply");
    hk_dataset_release(dataset);

    dataset = all_rows(2, (uint64_t)TIGHT * 2);
    values[700][1] = values[800][1] = NAN;
    CHECK_FAILS(hk_dataset_kmeans(dataset, stream, K, NULL, &first, NULL, NULL), HK_ERROR_VALUE,
                "row 700 of data");
    hk_dataset_release(dataset);
}

int main(void) {
    CHECK(setenv("HOTKILN_CPU_DEVICES", "2", 1) == 0);
    CHECK(setenv("HOTKILN_LOG", "info", 1) == 0);
    hk_set_log_callback(note_plan, NULL);
    CHECK_OK(hk_device_open_default(true, &devices[0]));
    devices[1] = devices[0];
    if (hk_device_get_properties(devices[0])->kind == HK_DEVICE_CPU)
        CHECK_OK(hk_device_open("cpu:1", &devices[1]));
    CHECK_OK(hk_stream_create(devices[0], &stream));
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < FEATURES; i++) values[row][i] = (float)sin(row * (1.7 + i) * (i + 1));
        classes[row] = values[row][0] > values[row][1];
    }
    RUN(test_kmeans_is_the_same_wherever_the_rows_are);
    RUN(test_seeds_are_rows_of_a_sample);
    RUN(test_each_query_finds_its_own_row_unless_it_is_a_self_join);
    RUN(test_logistic_regression_separates_the_classes);
    RUN(test_an_interrupt_is_seen_after_the_callers_lane_has_ended);
    RUN(test_what_is_refused);
    hk_stream_release(stream);
    return 0;
}
