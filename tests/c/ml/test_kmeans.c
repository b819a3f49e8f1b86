#include <hotkiln/hotkiln.h>
#include <math.h>

#include "check.h"

enum { ROWS = 900, FEATURES = 7, K = 12, SHARDS = 4 };

static hk_stream *stream;
static float values[ROWS][FEATURES];

typedef struct result {
    double centres[K][FEATURES];
    int32_t labels[ROWS];
    hk_kmeans_stats stats;
} result;

static hk_array *upload(const void *data, hk_dtype dtype, int64_t rows, int64_t features) {
    hk_array *array = NULL;
    CHECK_OK(hk_array_from_host(stream, data, dtype, features ? 2 : 1, (int64_t[]){rows, features},
                                NULL, &array));
    return array;
}

/* Releases the array. */
static void download(hk_array *array, hk_dtype dtype, void *target, size_t size) {
    hk_array *converted = NULL;
    CHECK_OK(hk_array_astype(stream, array, dtype, false, &converted));
    CHECK_OK(hk_array_to_host(stream, converted, size, target));
    hk_array_release(converted);
    hk_array_release(array);
}

static hk_kmeans_options exact_options(void) {
    hk_kmeans_options options;
    hk_kmeans_options_init(&options);
    options.center_dtype = HK_FLOAT64;
    options.tol = -1;
    return options;
}

static void fit(const void *rows, const hk_kmeans_options *options, result *found) {
    hk_array *data = upload(rows, HK_FLOAT32, ROWS, FEATURES), *centres = NULL, *labels = NULL;
    found->stats = (hk_kmeans_stats){.struct_size = sizeof found->stats};
    CHECK_OK(hk_kmeans(stream, data, K, options, &centres, &labels, &found->stats));
    download(centres, HK_FLOAT64, found->centres, sizeof found->centres);
    download(labels, HK_INT32, found->labels, sizeof found->labels);
    hk_array_release(data);
}

static bool same_centres(const result *a, const result *b) {
    for (int i = 0; i < K * FEATURES; i++)
        if (a->centres[i / FEATURES][i % FEATURES] != b->centres[i / FEATURES][i % FEATURES])
            return false;
    return true;
}

/* Rows with the label K are left out. */
static void check_labels_and_stats(const result *found) {
    double inertia = 0, distances = 0;
    int rows = 0;
    for (int row = 0; row < ROWS; row++) {
        if (found->labels[row] == K) continue;
        double squares[K] = {0};
        int nearest = 0;
        for (int centre = 0; centre < K; centre++) {
            for (int i = 0; i < FEATURES; i++)
                squares[centre] += pow(values[row][i] - found->centres[centre][i], 2);
            if (squares[centre] < squares[nearest]) nearest = centre;
        }
        CHECK(found->labels[row] == nearest);
        inertia += squares[nearest];
        distances += sqrt(squares[nearest]);
        rows++;
    }
    CHECK(found->stats.rows == rows && fabs(found->stats.inertia / inertia - 1) < 1e-12);
    CHECK(fabs(found->stats.mean_distance * rows / distances - 1) < 1e-12);
}

typedef struct tally {
    hk_kmeans_progress last;
    int64_t skipped;
    int64_t least_earlier_changed;
    int64_t cancel_at;
} tally;

static bool note(const hk_kmeans_progress *progress, void *user) {
    tally *seen = user;
    CHECK(progress->iteration == seen->last.iteration + 1);
    if (progress->iteration == 2 || seen->last.changed < seen->least_earlier_changed)
        seen->least_earlier_changed = seen->last.changed;
    seen->last = *progress;
    seen->skipped += progress->skipped;
    return progress->iteration == seen->cancel_at;
}

static void pruning_changes_no_bit(void) {
    static result found[2];
    for (int prunes = 0; prunes < 2; prunes++) {
        tally seen = {0};
        hk_kmeans_options options = exact_options();
        options.prune = prunes;
        options.progress = note;
        options.user = &seen;
        fit(values, &options, &found[prunes]);
        check_labels_and_stats(&found[prunes]);
        CHECK((seen.skipped > 0) == prunes && seen.last.changed == 0);
    }
    CHECK(same_centres(&found[0], &found[1]) && found[0].stats.inertia == found[1].stats.inertia);
}

static void it_stops_after_an_assignment_that_changes_few_labels(void) {
    static result stopped, counted;
    tally seen = {0};
    hk_kmeans_options options = exact_options();
    options.max_changed = 30;
    options.progress = note;
    options.user = &seen;
    fit(values, &options, &stopped);
    CHECK(stopped.stats.converged && seen.last.changed <= 30 && seen.least_earlier_changed > 30);

    options = exact_options();
    options.max_iter = stopped.stats.n_iter - 1;
    fit(values, &options, &counted);
    CHECK(!counted.stats.converged && same_centres(&stopped, &counted));
}

static void masked_and_invalid_rows_take_no_part(void) {
    static float spoiled[ROWS][FEATURES];
    static result found;
    bool mask[ROWS];
    memcpy(spoiled, values, sizeof values);
    for (int row = 0; row < ROWS; row++) {
        mask[row] = row % 3 != 0;
        if (row % 3 != 2) spoiled[row][row % FEATURES] = row % 2 && !mask[row] ? 1e30F : NAN;
    }
    hk_kmeans_options options = exact_options();
    options.mask = upload(mask, HK_BOOL, ROWS, 0);
    options.skip_invalid = true;
    options.center_dtype = HK_FLOAT16;
    for (int init = HK_KMEANS_PLUS_PLUS; init <= HK_KMEANS_RANDOM; init++) {
        options.init = (hk_kmeans_init)init;
        fit(spoiled, &options, &found);
        check_labels_and_stats(&found);
        for (int row = 0; row < ROWS; row++) CHECK((found.labels[row] == K) == (row % 3 != 2));
    }
    hk_array_release(options.mask);
}

static void an_empty_cluster_can_stay(void) {
    static result found;
    float start[K][FEATURES];
    memcpy(start, values, sizeof start);
    start[3][0] = 1e6F;
    hk_kmeans_options options = exact_options();
    options.initial_centers = upload(start, HK_FLOAT32, K, FEATURES);
    for (int relocates = 0; relocates < 2; relocates++) {
        options.relocate_empty = relocates;
        fit(values, &options, &found);
        check_labels_and_stats(&found);
        CHECK((found.centres[3][0] == 1e6) == !relocates);
    }
    hk_array_release(options.initial_centers);
}

/* The first part becomes the total. Releases the others. */
static void merge(hk_array **total, hk_array *part) {
    if (*total) CHECK_OK(hk_kmeans_merge(stream, *total, part));
    if (*total) hk_array_release(part);
    if (!*total) *total = part;
}

static int64_t iterate(hk_kmeans_shard **shards, hk_array *ranges, const hk_kmeans_options *options,
                       hk_array **centres) {
    hk_array *sums = NULL, *part = NULL, *updated = NULL;
    int64_t changed = 0, each = 0, empty = -1;
    double shift = -1;
    for (int i = 0; i < SHARDS; i++) {
        CHECK_OK(hk_kmeans_shard_assign(shards[i], stream, *centres, &each));
        CHECK_OK(hk_kmeans_shard_sum(shards[i], stream, ranges, ROWS, &part));
        merge(&sums, part);
        changed += each;
    }
    CHECK_OK(
        hk_kmeans_update(stream, *centres, sums, ranges, ROWS, options, &updated, &shift, &empty));
    CHECK(empty == 0 && (changed ? shift > 0 : shift < 1e-30));
    hk_array_release(sums);
    hk_array_release(*centres);
    *centres = updated;
    return changed;
}

static void check_shards(hk_metric metric) {
    static result whole, split;
    const int64_t ends[SHARDS + 1] = {0, 1, 1, 333, ROWS};
    double weights[ROWS];
    for (int row = 0; row < ROWS; row++) weights[row] = ldexp(1.0 / (row + 3), -row / 20);
    hk_kmeans_options options = exact_options();
    options.metric = metric;
    hk_kmeans_shard *shards[SHARDS];
    hk_array *ranges = NULL, *part = NULL;
    for (int i = 0; i < SHARDS; i++) {
        hk_array *data = upload(values[ends[i]], HK_FLOAT32, ends[i + 1] - ends[i], FEATURES);
        options.weights = upload(weights + ends[i], HK_FLOAT64, ends[i + 1] - ends[i], 0);
        CHECK_OK(hk_kmeans_shard_create(stream, data, &options, &shards[i]));
        CHECK_OK(hk_kmeans_shard_ranges(shards[i], stream, &part));
        merge(&ranges, part);
        hk_array_release(data);
        hk_array_release(options.weights);
    }

    hk_array *centres = NULL;
    CHECK_OK(hk_kmeans_shard_seed(shards[2], stream, K, NULL, &centres));
    options.initial_centers = centres;
    options.weights = upload(weights, HK_FLOAT64, ROWS, 0);
    fit(values, &options, &whole);
    int64_t iterations = 1;
    while (iterate(shards, ranges, &options, &centres)) iterations++;
    download(centres, HK_FLOAT64, split.centres, sizeof split.centres);
    CHECK(iterations == whole.stats.n_iter && same_centres(&whole, &split));

    for (int i = 0; i < SHARDS; i++) {
        CHECK_OK(hk_kmeans_shard_labels(shards[i], stream, NULL, &part, NULL));
        download(part, HK_INT32, split.labels + ends[i],
                 (size_t)(ends[i + 1] - ends[i]) * sizeof(int32_t));
        hk_kmeans_shard_release(shards[i]);
    }
    CHECK(memcmp(whole.labels, split.labels, sizeof whole.labels) == 0);
    hk_array_release(options.weights);
    hk_array_release(ranges);
}

static void shards_give_the_whole_fit_bit_for_bit(void) {
    check_shards(HK_METRIC_L2);
    check_shards(HK_METRIC_COSINE);
}

/* The rows' own centre drifts off while they are skipped. Then it stays, and another comes nearer
 * than it is now, though not as near as it was. There are enough rows for them to be screened. */
static void a_skipped_row_keeps_track_of_its_centre(void) {
    enum { MANY = 256 };
    const float places[][2] = {{1, -10}, {1, -10}, {3, -10}, {3, -2}};
    const int64_t rows =
        3200 * (int64_t)hk_device_get_properties(hk_stream_device(stream))->multiprocessors;
    const int64_t expected[] = {rows, 0, 0, rows};
    float centres[MANY][FEATURES] = {{0}};
    for (int i = 2; i < MANY; i++) centres[i][1] = (float)(100 + i);
    hk_array *data = NULL;
    hk_kmeans_shard *shard = NULL;
    CHECK_OK(hk_array_full(stream, HK_MEMORY_DEVICE, HK_FLOAT32, 2, (int64_t[]){rows, FEATURES},
                           NULL, &data));
    CHECK_OK(hk_kmeans_shard_create(stream, data, NULL, &shard));
    for (int step = 0; step < 4; step++) {
        centres[0][0] = places[step][0];
        centres[1][0] = places[step][1];
        hk_array *given = upload(centres, HK_FLOAT32, MANY, FEATURES);
        int64_t changed = -1;
        CHECK_OK(hk_kmeans_shard_assign(shard, stream, given, &changed));
        CHECK(changed == expected[step]);
        hk_array_release(given);
    }
    hk_kmeans_shard_release(shard);
    hk_array_release(data);
}

static void steps_that_do_not_fit_together_are_refused(void) {
    const int32_t narrow[FEATURES + 1][2] = {{0}};
    hk_array *data = upload(values, HK_FLOAT32, ROWS, FEATURES),
             *centres = upload(values, HK_FLOAT32, K, FEATURES);
    hk_array *wrong = upload(narrow, HK_INT32, FEATURES + 1, 2), *ranges = NULL, *sums = NULL,
             *none = NULL;
    hk_kmeans_shard *shard = NULL;
    hk_kmeans_options manhattan = exact_options();
    manhattan.metric = HK_METRIC_L1;
    CHECK_FAILS(hk_kmeans_shard_create(stream, data, &manhattan, &shard), HK_ERROR_VALUE,
                "no metric \"l1\"");
    CHECK_OK(hk_kmeans_shard_create(stream, data, NULL, &shard));
    CHECK_OK(hk_kmeans_shard_ranges(shard, stream, &ranges));
    CHECK_FAILS(hk_kmeans_shard_sum(shard, stream, ranges, ROWS, &none), HK_ERROR_VALUE,
                "has no labels");
    CHECK_OK(hk_kmeans_shard_assign(shard, stream, centres, NULL));
    CHECK_FAILS(hk_kmeans_shard_sum(shard, stream, wrong, ROWS, &none), HK_ERROR_VALUE,
                "do not cover");
    CHECK_FAILS(hk_kmeans_shard_sum(shard, stream, ranges, 5, &none), HK_ERROR_VALUE,
                "total_rows is 5");
    CHECK_FAILS(hk_kmeans_shard_sum(shard, stream, data, ROWS, &none), HK_ERROR_VALUE,
                "int32 of 8 x 2");
    CHECK_OK(hk_kmeans_shard_sum(shard, stream, ranges, ROWS, &sums));
    CHECK_FAILS(hk_kmeans_merge(stream, sums, ranges), HK_ERROR_VALUE, "differ in type or shape");
    CHECK_FAILS(hk_kmeans_update(stream, data, sums, ranges, ROWS, NULL, &none, NULL, NULL),
                HK_ERROR_VALUE, "sums must be int64 of 900 x");
    CHECK_FAILS(hk_kmeans_shard_assign(NULL, stream, centres, NULL), HK_ERROR_VALUE, "NULL");
    CHECK(!none);
    hk_array *const arrays[] = {data, centres, wrong, ranges, sums};
    for (int i = 0; i < 5; i++) hk_array_release(arrays[i]);
    hk_kmeans_shard_release(shard);
}

static void a_cancelled_fit_leaves_nothing(void) {
    hk_array *data = upload(values, HK_FLOAT32, ROWS, FEATURES), *centres = data, *labels = data;
    hk_memory_stats before = {.struct_size = sizeof before}, after = before;
    tally seen = {.cancel_at = 2};
    hk_kmeans_options options = exact_options();
    options.progress = note;
    options.user = &seen;
    CHECK_OK(hk_memory_get_stats(hk_stream_device(stream), &before));
    CHECK_FAILS(hk_kmeans(stream, data, K, &options, &centres, &labels, NULL), HK_ERROR_INTERRUPTED,
                "cancelled");
    CHECK_OK(hk_memory_get_stats(hk_stream_device(stream), &after));
    CHECK(!centres && !labels && seen.last.iteration == 2 && after.pool_used == before.pool_used);
    CHECK_FAILS(hk_kmeans(stream, data, K, NULL, &centres, &labels, &(hk_kmeans_stats){0}),
                HK_ERROR_VALUE, "struct_size");
    hk_array_release(data);
}

int main(void) {
    uint32_t state = 1;
    for (int i = 0; i < ROWS * FEATURES; i++) {
        state = state * 1664525 + 1013904223;
        values[i / FEATURES][i % FEATURES] = (float)(state >> 8) * 0x1p-24F;
    }
    hk_device *device = NULL;
    CHECK_OK(hk_device_open_default(true, &device));
    CHECK_OK(hk_stream_create(device, &stream));
    RUN(pruning_changes_no_bit);
    RUN(it_stops_after_an_assignment_that_changes_few_labels);
    RUN(masked_and_invalid_rows_take_no_part);
    RUN(an_empty_cluster_can_stay);
    RUN(shards_give_the_whole_fit_bit_for_bit);
    RUN(a_skipped_row_keeps_track_of_its_centre);
    RUN(steps_that_do_not_fit_together_are_refused);
    RUN(a_cancelled_fit_leaves_nothing);
    hk_stream_release(stream);
    hk_device_release(device);
    return 0;
}
