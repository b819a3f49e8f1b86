/* Every allocation and driver call of array operations and of the algorithms fails in turn. */
#include "faults/sweep.h"

enum { ROWS = 24, FEATURES = 5, MOST_RESULTS = 3 };

static float values[ROWS * FEATURES];
static hk_array *data, *labels;

/* Takes the results of a call that gave `status`, and releases them. */
static hk_status finish(hk_status status, hk_array *results[MOST_RESULTS], uint64_t *digest) {
    for (int i = 0; i < MOST_RESULTS; i++) {
        char bytes[sizeof(double) * ROWS * FEATURES] = {0};
        if (status == HK_OK && results[i])
            status = hk_array_to_host(stream, results[i], sizeof bytes, bytes);
        add_to_digest(digest, bytes, sizeof bytes);
        hk_array_release(results[i]);
    }
    return status;
}

static hk_status operators(uint64_t *digest) {
    hk_status status = HK_OK;
    hk_array *results[MOST_RESULTS] = {0};
    const hk_operand operands[] = {hk_operand_array(data), hk_operand_int(2)};
    const int32_t axis = 0;
    HK_TRY(hk_pointwise(stream, hk_operator_named("multiply"), operands, 2, NULL, &results[0]));
    HK_TRY(
        hk_reduce(stream, HK_REDUCE_SUM, results[0], &axis, 1, false, HK_VOID, NULL, &results[1]));
    HK_TRY(hk_sort(stream, results[1], &axis, false, &results[2], NULL));
done:
    return finish(status, results, digest);
}

static hk_status neighbours(uint64_t *digest) {
    hk_array *results[MOST_RESULTS] = {0};
    return finish(hk_knn(stream, data, NULL, 2, NULL, &results[0], &results[1]), results, digest);
}

static hk_status clusters(uint64_t *digest) {
    hk_array *results[MOST_RESULTS] = {0};
    hk_kmeans_options options;
    hk_kmeans_options_init(&options);
    options.max_iter = 2;
    return finish(hk_kmeans(stream, data, 3, &options, &results[0], &results[1], NULL), results,
                  digest);
}

static hk_status regression(uint64_t *digest) {
    hk_array *results[MOST_RESULTS] = {0};
    hk_logistic_options options;
    hk_logistic_stats stats = {.struct_size = sizeof stats};
    hk_logistic_options_init(&options);
    options.max_iter = 2;
    return finish(
        hk_logistic_regression(stream, data, labels, &options, &results[0], &results[1], &stats),
        results, digest);
}

/* Two devices' worth of threads, each with rows that do not fit. */
static hk_status streamed(uint64_t *digest) {
    enum { LONG = 400, LIMIT = 300000 };
    static int32_t found[LONG];
    hk_status status = HK_OK;
    hk_array *results[MOST_RESULTS] = {0};
    hk_array *centers = NULL;
    hk_dataset *dataset = NULL;
    hk_dataset_options options;
    hk_dataset_options_init(&options);
    options.memory_limit = LIMIT;
    const int64_t shape[] = {LONG, FEATURES};
    const int64_t strides[] = {0, sizeof(float)};
    const hk_host_array rows = {values, HK_FLOAT32, 2, shape, strides};
    HK_TRY(hk_array_from_host(stream, values, HK_FLOAT32, 2, (int64_t[]){3, FEATURES}, NULL,
                              &centers));
    HK_TRY(hk_dataset_create((hk_device *[]){device, device}, 2, &options, &dataset));
    HK_TRY(hk_dataset_add(dataset, 0, &rows, NULL, NULL));
    HK_TRY(hk_dataset_kmeans_step(dataset, stream, centers, NULL, &results[0], NULL, NULL, NULL));
    HK_TRY(hk_dataset_kmeans_assign(dataset, stream, centers, NULL, NULL, found, NULL));
    add_to_digest(digest, found, sizeof found);
done:
    hk_dataset_release(dataset);
    hk_array_release(centers);
    return finish(status, results, digest);
}

int main(int argc, char **argv) {
    int32_t classes[ROWS];
    uint64_t state = 1;
    for (int i = 0; i < ROWS * FEATURES; i++) values[i] = (float)random_below(&state, 100) / 100;
    for (int i = 0; i < ROWS; i++) classes[i] = i % 3;
    set_up_faults(argc, argv);
    const int64_t shape[] = {ROWS, FEATURES};
    CHECK_OK(hk_array_from_host(stream, values, HK_FLOAT32, 2, shape, NULL, &data));
    CHECK_OK(hk_array_from_host(stream, classes, HK_INT32, 1, shape, NULL, &labels));
    SWEEP(operators, HOST_ALLOCATION, DEVICE_ALLOCATION, DRIVER_CALL);
    SWEEP(neighbours, HOST_ALLOCATION, DEVICE_ALLOCATION, DRIVER_CALL);
    SWEEP(clusters, HOST_ALLOCATION, DEVICE_ALLOCATION, DRIVER_CALL);
    SWEEP(regression, HOST_ALLOCATION, DEVICE_ALLOCATION, DRIVER_CALL);
    SWEEP(streamed, HOST_ALLOCATION, DEVICE_ALLOCATION, DRIVER_CALL);
    hk_array_release(data);
    hk_array_release(labels);
    return 0;
}
