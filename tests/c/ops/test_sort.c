#include "core/fixture.h"
#include "ops/sort/engine.h"

enum { LONG_ROW = 20011 };

static hk_array *vector_of(const void *data, hk_dtype dtype, int64_t length) {
    hk_array *array = NULL;
    CHECK_OK(hk_array_from_host(stream, data, dtype, 1, &length, NULL, &array));
    return array;
}

/* Releases the array. */
static void check_holds(hk_array *array, const int64_t *expected, size_t count) {
    hk_array *wide = NULL;
    int64_t found[8];
    CHECK(hk_array_get_info(array)->size == (int64_t)count);
    CHECK_OK(hk_array_astype(stream, array, HK_INT64, false, &wide));
    CHECK_OK(hk_array_to_host(stream, wide, sizeof found, found));
    CHECK(memcmp(found, expected, count * sizeof *found) == 0);
    hk_array_release(wide);
    hk_array_release(array);
}

#define CHECK_HOLDS(array, ...)                                                                    \
    check_holds(array, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static hk_array *small;

static void orders(void) {
    hk_array *values = NULL;
    hk_array *indices = NULL;
    CHECK_OK(hk_sort(stream, small, NULL, true, &values, &indices));
    CHECK_HOLDS(values, 4, 3, 3, 1, 0);
    CHECK_HOLDS(indices, 3, 0, 2, 1, 4);
    CHECK_OK(hk_sort_by_key(stream, small, small, NULL, false, NULL, &values));
    CHECK_HOLDS(values, 0, 1, 3, 3, 4);
    CHECK_OK(hk_topk(stream, small, 2, &(int32_t){-1}, true, NULL, &indices));
    CHECK_HOLDS(indices, 3, 0);
    CHECK_OK(hk_kthvalue(stream, small, 4, NULL, false, &values, &indices));
    CHECK_HOLDS(values, 3);
    CHECK_HOLDS(indices, 2);
    CHECK_OK(hk_median(stream, small, NULL, 0, false, NULL, &values));
    CHECK_HOLDS(values, 3);
}

static void counts_and_searches(void) {
    hk_array *values = NULL;
    hk_array *counts = NULL;
    hk_array *found = NULL;
    CHECK_OK(hk_mode(stream, small, NULL, 0, false, &values, &counts, &found));
    CHECK_HOLDS(values, 3);
    CHECK_HOLDS(counts, 2);
    CHECK_HOLDS(found, 0);
    CHECK_OK(hk_unique(stream, small, NULL, true, &values, NULL, NULL, &counts));
    CHECK_OK(hk_searchsorted(stream, values, small, true, NULL, &found));
    CHECK_HOLDS(found, 3, 2, 3, 4, 1);
    CHECK_OK(hk_isin(stream, small, counts, false, &found));
    CHECK_HOLDS(found, 0, 1, 0, 0, 0);
    CHECK_HOLDS(values, 0, 1, 3, 4);
    CHECK_HOLDS(counts, 1, 1, 2, 1);
    CHECK_OK(hk_bincount(stream, small, NULL, 6, &counts));
    CHECK_HOLDS(counts, 1, 1, 0, 2, 1, 0);
}

static void failures_leave_null(void) {
    hk_array *values = small;
    hk_array *indices = small;
    CHECK_FAILS(hk_topk(stream, small, 6, NULL, true, &values, &indices), HK_ERROR_VALUE, "k is 6");
    CHECK(!values && !indices);
    CHECK_FAILS(hk_sort(stream, NULL, NULL, false, &values, NULL), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_unique(NULL, small, NULL, true, &values, NULL, NULL, NULL), HK_ERROR_VALUE,
                "stream");
    CHECK_FAILS(hk_partition(stream, small, NULL, 1, NULL, &values, NULL), HK_ERROR_VALUE, "kth");
    CHECK_FAILS(hk_median(stream, small, NULL, 0, false, NULL, NULL), HK_ERROR_VALUE, "result");
}

static int64_t keys[LONG_ROW];

static hk_array *random_keys(uint32_t limit) {
    uint64_t state = limit;
    for (int i = 0; i < LONG_ROW; i++) keys[i] = random_below(&state, limit);
    return vector_of(keys, HK_INT64, LONG_ROW);
}

static void check_sorts_keys(hk_sorted *sorted) {
    static int64_t values[LONG_ROW];
    static int64_t order[LONG_ROW];
    CHECK_OK(hk_array_to_host(stream, sorted->values, sizeof values, values));
    CHECK_OK(hk_array_to_host(stream, sorted->indices, sizeof order, order));
    for (int i = 0; i < LONG_ROW; i++) {
        CHECK(order[i] >= 0 && order[i] < LONG_ROW && values[i] == keys[order[i]]);
        CHECK(!i || values[i - 1] < values[i] ||
              (values[i - 1] == values[i] && order[i - 1] < order[i]));
    }
    hk_sorted_release(sorted);
}

static void a_limit_keeps_enough_digits(void) {
    static const uint32_t limits[] = {256, 257};
    for (size_t i = 0; i < HK_COUNT(limits); i++) {
        hk_array *x = random_keys(limits[i]);
        hk_sorted sorted = {0};
        CHECK_OK(hk_sort_below(stream, x, limits[i], &sorted.values, &sorted.indices));
        check_sorts_keys(&sorted);
        hk_array_release(x);
    }
}

/* Rows that need them are too long for a quick test. */
static void wide_offsets(void) {
    const hk_key_rows row = {
        .elements = random_keys(70000), .dtype = HK_INT64, .count = 1, .length = LONG_ROW};
    const hk_sort_task task = hk_sort_task_for(&row, false, true);
    const hk_sort_plan plan = hk_plan_sweeps(hk_device_get_properties(device), &task, true);
    hk_sorted sorted = {0};
    CHECK_OK(hk_sorted_allocate(stream, &row, LONG_ROW, true, &sorted));
    CHECK_OK(hk_run_sort(stream, &task, &plan, row.elements, &sorted));
    check_sorts_keys(&sorted);
    hk_array_release(row.elements);
}

/* Each limit fails a later allocation. */
static void running_out_of_memory_leaks_nothing(void) {
    hk_array *x = random_keys(200);
    hk_array *values = NULL;
    hk_array *inverse = NULL;
    uint64_t used = memory_stats().pool_used;
    hk_status status = HK_ERROR_OUT_OF_MEMORY;
    for (uint64_t room = 1; status == HK_ERROR_OUT_OF_MEMORY; room += 50000) {
        CHECK(!values && !inverse && memory_stats().pool_used == used);
        CHECK_OK(hk_pool_set_limit(device, used + room));
        status = hk_unique(stream, x, NULL, true, &values, NULL, &inverse, NULL);
        CHECK(room > 1 || status != HK_OK);
    }
    CHECK_OK(status);
    CHECK_OK(hk_pool_set_limit(device, 0));
    hk_array_release(values);
    hk_array_release(inverse);
    hk_array_release(x);
}

int main(void) {
    set_up(NULL);
    small = vector_of((int64_t[]){3, 1, 3, 4, 0}, HK_INT64, 5);
    RUN(orders);
    RUN(counts_and_searches);
    RUN(failures_leave_null);
    RUN(a_limit_keeps_enough_digits);
    RUN(wide_offsets);
    RUN(running_out_of_memory_leaks_nothing);
    hk_array_release(small);
    CHECK_OK(hk_stream_synchronize(stream));
    CHECK(memory_stats().pool_used == 0);
    return 0;
}
