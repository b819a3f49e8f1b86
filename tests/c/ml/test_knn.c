#include <hotkiln/hotkiln.h>
#include <math.h>

#include "check.h"

enum { ROWS = 1100, QUERIES = 20, MOST_FEATURES = 19, K = 4 };

static hk_stream *stream;
static float values[(ROWS + QUERIES) * MOST_FEATURES];

static hk_array *upload(int64_t first, int64_t rows, int64_t features) {
    hk_array *array = NULL;
    CHECK_OK(hk_array_from_host(stream, values + first * features, HK_FLOAT32, 2,
                                (int64_t[]){rows, features}, NULL, &array));
    return array;
}

static double distance(int64_t a, int64_t b, int64_t features) {
    double sum = 0;
    for (int64_t i = 0; i < features; i++)
        sum += pow((double)values[a * features + i] - values[b * features + i], 2);
    return sqrt(sum);
}

/* The i-th neighbour has exactly i rows nearer than itself. Releases the results. */
static void check_results(hk_array *distances, hk_array *indices, int64_t features) {
    float found_distances[QUERIES][K];
    int64_t found[QUERIES][K];
    CHECK_OK(hk_array_to_host(stream, distances, sizeof found_distances, found_distances));
    CHECK_OK(hk_array_to_host(stream, indices, sizeof found, found));
    for (int query = 0; query < QUERIES; query++) {
        for (int i = 0; i < K; i++) {
            double expected = distance(ROWS + query, found[query][i], features);
            int nearer = 0;
            for (int row = 0; row < ROWS; row++)
                nearer += distance(ROWS + query, row, features) < expected;
            CHECK(nearer == i);
            CHECK(found_distances[query][i] == (float)expected);
        }
    }
    hk_array_release(distances);
    hk_array_release(indices);
}

static void search_with(int64_t features) {
    hk_array *data = upload(0, ROWS, features);
    hk_array *queries = upload(ROWS, QUERIES, features);
    hk_array *distances = NULL;
    hk_array *indices = NULL;
    CHECK_OK(hk_knn(stream, data, queries, K, NULL, &distances, &indices));
    check_results(distances, indices, features);

    hk_index *index = NULL;
    CHECK_OK(hk_index_create(stream, data, NULL, &index));
    hk_array_release(data); /* the index keeps it */
    CHECK_OK(hk_index_search(index, stream, queries, K, &distances, &indices));
    check_results(distances, indices, features);
    hk_index_release(index);
    hk_array_release(queries);
}

static void few_features(void) { search_with(3); }
static void tensor_cores(void) { search_with(MOST_FEATURES); }

static void a_failure_leaves_no_results(void) {
    values[7 * MOST_FEATURES + 2] = NAN;
    hk_array *data = upload(0, ROWS, MOST_FEATURES);
    hk_array *distances = data;
    hk_array *indices = data;
    CHECK_FAILS(hk_knn(stream, data, NULL, K, NULL, &distances, &indices), HK_ERROR_VALUE,
                "row 7 of data");
    CHECK(!distances && !indices);
    CHECK_FAILS(hk_knn(stream, NULL, NULL, K, NULL, &distances, &indices), HK_ERROR_VALUE, "data");

    hk_knn_options options;
    hk_knn_options_init(&options);
    options.distance_dtype = HK_FLOAT16;
    CHECK_FAILS(hk_knn(stream, data, NULL, 1, &options, &distances, &indices), HK_ERROR_TYPE,
                "distance_dtype");
    options.metric = (hk_metric)4;
    hk_index *index = NULL;
    CHECK_FAILS(hk_index_create(stream, data, &options, &index), HK_ERROR_VALUE, "no hk_metric");
    CHECK_FAILS(hk_index_create(stream, data, NULL, &index), HK_ERROR_VALUE, "row 7 of data");
    CHECK(!index);
    hk_array_release(data);
}

int main(void) {
    uint32_t state = 1;
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = (float)(state >> 8) * 0x1p-24F;
    }
    hk_device *device = NULL;
    CHECK_OK(hk_device_open_default(true, &device));
    CHECK_OK(hk_stream_create(device, &stream));
    RUN(few_features);
    RUN(tensor_cores);
    RUN(a_failure_leaves_no_results);
    hk_stream_release(stream);
    hk_device_release(device);
    return 0;
}
