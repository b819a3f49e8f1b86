#include <hotkiln/hotkiln.h>
#include <math.h>

#include "check.h"

enum { ROWS = 300, FEATURES = 5, CLASSES = 3, SUMS = CLASSES * (FEATURES + 1) + 2, SHARDS = 4 };

static hk_stream *stream;
static float values[ROWS][FEATURES];
static int32_t labels[ROWS];

typedef struct model {
    float coef[CLASSES][FEATURES];
    float intercept[CLASSES];
    hk_logistic_stats stats;
} model;

static hk_array *upload(const void *data, hk_dtype dtype, int64_t rows, int64_t features) {
    hk_array *array = NULL;
    CHECK_OK(hk_array_from_host(stream, data, dtype, features ? 2 : 1, (int64_t[]){rows, features},
                                NULL, &array));
    return array;
}

/* Releases the array. */
static void download(hk_array *array, void *target, size_t size) {
    CHECK_OK(hk_array_to_host(stream, array, size, target));
    hk_array_release(array);
}

static hk_logistic_options elastic_net(void) {
    hk_logistic_options options;
    hk_logistic_options_init(&options);
    options.n_classes = CLASSES;
    options.C = 0.5;
    options.l1_ratio = 0.25;
    return options;
}

static hk_status fit(const hk_logistic_options *options, hk_logistic_stats *stats, model *found) {
    hk_array *data = upload(values, HK_FLOAT32, ROWS, FEATURES), *coef = NULL, *intercept = NULL;
    hk_array *classes = upload(labels, HK_INT32, ROWS, 0);
    hk_status status =
        hk_logistic_regression(stream, data, classes, options, &coef, &intercept, stats);
    CHECK((status == HK_OK) == (coef != NULL) && (status == HK_OK) == (intercept != NULL));
    if (coef) download(coef, found->coef, sizeof found->coef);
    if (intercept) download(intercept, found->intercept, sizeof found->intercept);
    hk_array_release(data);
    hk_array_release(classes);
    return status;
}

static double log_probability(const model *found, int row, int label) {
    double scores[CLASSES], total = 0;
    for (int k = 0; k < CLASSES; k++) {
        scores[k] = found->intercept[k];
        for (int i = 0; i < FEATURES; i++) scores[k] += (double)found->coef[k][i] * values[row][i];
        total += exp(scores[k]);
    }
    return scores[label] - log(total);
}

static double objective(const model *found) {
    double sum = 0;
    for (int row = 0; row < ROWS; row++) sum -= log_probability(found, row, labels[row]);
    for (int i = 0; i < CLASSES * FEATURES; i++) {
        const double value = found->coef[i / FEATURES][i % FEATURES];
        sum += (0.75 * value * value / 2 + 0.25 * fabs(value)) / 0.5;
    }
    return sum / ROWS;
}

static model whole_fit(void) {
    const hk_logistic_options options = elastic_net();
    model found = {.stats.struct_size = sizeof found.stats};
    CHECK_OK(fit(&options, &found.stats, &found));
    return found;
}

static void no_coefficient_can_lower_the_objective(void) {
    const model found = whole_fit();
    CHECK(found.stats.converged && fabs(found.stats.objective / objective(&found) - 1) < 1e-6);
    for (int i = 0; i < 2 * CLASSES * FEATURES; i++) {
        model moved = found;
        moved.coef[i / 2 / FEATURES][i / 2 % FEATURES] += i % 2 ? 0.01F : -0.01F;
        CHECK(objective(&moved) > objective(&found));
    }
}

static void predictions_follow_the_model(void) {
    const model found = whole_fit();
    hk_array *data = upload(values, HK_FLOAT32, ROWS, FEATURES), *result = NULL;
    hk_array *coef = upload(found.coef, HK_FLOAT32, CLASSES, FEATURES);
    hk_array *intercept = upload(found.intercept, HK_FLOAT32, CLASSES, 0);
    float logs[ROWS * CLASSES];
    CHECK_OK(
        hk_logistic_predict(stream, data, coef, intercept, HK_LOGISTIC_LOG_PROBABILITIES, &result));
    download(result, logs, sizeof logs);
    for (int i = 0; i < ROWS * CLASSES; i++)
        CHECK(fabs(logs[i] - log_probability(&found, i / CLASSES, i % CLASSES)) < 1e-5);
    CHECK_FAILS(hk_logistic_predict(stream, data, coef, coef, HK_LOGISTIC_LABELS, &result),
                HK_ERROR_VALUE, "intercept has the shape");
    CHECK(!result);
    hk_array_release(data);
    hk_array_release(coef);
    hk_array_release(intercept);
}

/* The sums go through the host, as they would between processes. */
static hk_array *sums_of(hk_logistic_shard *const *shards, hk_logistic_solver *solver) {
    double total[SUMS] = {0}, part[SUMS];
    hk_array *point = NULL, *sums = NULL;
    CHECK_OK(hk_logistic_solver_point(solver, &point));
    for (int shard = 0; shard < SHARDS; shard++) {
        CHECK_OK(hk_logistic_shard_evaluate(shards[shard], stream, point, &sums));
        download(sums, part, sizeof part);
        for (int i = 0; i < SUMS; i++) total[i] += part[i];
    }
    hk_array_release(point);
    CHECK(total[SUMS - 1] == ROWS);
    return upload(total, HK_FLOAT64, SUMS, 0);
}

static void uneven_and_empty_shards_give_the_whole_fit(void) {
    static const int bounds[SHARDS + 1] = {0, 1, 1, 230, ROWS};
    const hk_logistic_options options = elastic_net();
    hk_logistic_shard *shards[SHARDS];
    hk_logistic_solver *solver = NULL;
    for (int i = 0; i < SHARDS; i++) {
        const int rows = bounds[i + 1] - bounds[i];
        hk_array *data = upload(values[bounds[i]], HK_FLOAT32, rows, FEATURES);
        hk_array *classes = upload(&labels[bounds[i]], HK_INT32, rows, 0);
        CHECK_OK(hk_logistic_shard_create(stream, data, classes, &options, &shards[i]));
        hk_array_release(data);
        hk_array_release(classes);
    }
    CHECK_OK(hk_logistic_solver_create(stream, FEATURES, &options, &solver));
    hk_array *sums = NULL, *coef = NULL, *intercept = NULL;
    bool finished = false;
    while (!finished) {
        hk_array_release(sums);
        sums = sums_of(shards, solver);
        CHECK_OK(hk_logistic_solver_step(solver, stream, sums, &finished));
    }
    CHECK_FAILS(hk_logistic_solver_step(solver, stream, sums, &finished), HK_ERROR_VALUE,
                "has finished");
    hk_array_release(sums);

    model found = {.stats.struct_size = sizeof found.stats};
    CHECK_OK(
        hk_logistic_solver_result(solver, stream, HK_FLOAT32, &coef, &intercept, &found.stats));
    download(coef, found.coef, sizeof found.coef);
    download(intercept, found.intercept, sizeof found.intercept);
    const model whole = whole_fit();
    CHECK(found.stats.converged && fabs(objective(&found) / objective(&whole) - 1) < 1e-7);
    hk_logistic_solver_release(solver);
    for (int i = 0; i < SHARDS; i++) hk_logistic_shard_release(shards[i]);
}

static bool cancel_the_second(const hk_logistic_progress *progress, void *calls) {
    ++*(int *)calls;
    return progress->iteration == 2;
}

static void count_warning(hk_log_level level, const char *line, void *count) {
    *(int *)count += level == HK_LOG_WARNING && strstr(line, "did not converge");
}

static void a_fit_that_ends_early_says_so(void) {
    hk_logistic_options options = elastic_net();
    model found;
    int warnings = 0, calls = 0;
    options.max_iter = 3;
    hk_set_log_callback(count_warning, &warnings);
    CHECK_OK(fit(&options, NULL, &found));
    CHECK_OK(fit(NULL, NULL, &found));
    hk_set_log_callback(NULL, NULL);
    options.progress = cancel_the_second;
    options.user = &calls;
    CHECK_FAILS(fit(&options, NULL, &found), HK_ERROR_INTERRUPTED, "cancelled");
    CHECK(warnings == 1 && calls == 2);
}

static void bad_arguments_are_refused(void) {
    hk_logistic_options options = elastic_net();
    hk_logistic_solver *solver = NULL;
    model found = {0};
    CHECK_FAILS(fit(&options, &found.stats, &found), HK_ERROR_VALUE, "struct_size");
    CHECK_FAILS(hk_logistic_solver_create(stream, 1 << 29, &options, &solver), HK_ERROR_VALUE,
                "2^30 parameters");
    CHECK_FAILS(hk_logistic_solver_create(stream, FEATURES, NULL, &solver), HK_ERROR_VALUE,
                "n_classes is 0");
    options.n_classes = 2;
    CHECK_FAILS(fit(&options, NULL, &found), HK_ERROR_VALUE, "label of row 2 is 2");
}

int main(void) {
    hk_device *device = NULL;
    CHECK_OK(hk_device_open_default(true, &device));
    CHECK_OK(hk_stream_create(device, &stream));
    for (int row = 0; row < ROWS; row++) {
        labels[row] = row % CLASSES;
        for (int i = 0; i < FEATURES; i++)
            values[row][i] = (float)(sin(row * (i + 1.37) * row) + 0.5 * (i == labels[row]));
    }
    RUN(no_coefficient_can_lower_the_objective);
    RUN(predictions_follow_the_model);
    RUN(uneven_and_empty_shards_give_the_whole_fit);
    RUN(a_fit_that_ends_early_says_so);
    RUN(bad_arguments_are_refused);

    hk_memory_stats memory = {.struct_size = sizeof memory};
    CHECK_OK(hk_memory_get_stats(device, &memory));
    CHECK(memory.pool_used == 0);
    hk_stream_release(stream);
    return 0;
}
