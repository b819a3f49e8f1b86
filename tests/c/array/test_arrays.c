/* Views, fills, strided copies and conversions. */
#include <math.h>

#include "core/fixture.h"

enum { POOL = 6000, MAX_RANK = 6 };

static hk_array *upload(hk_dtype dtype, int64_t count, const void *values) {
    hk_array *array = NULL;
    CHECK_OK(hk_array_from_host(stream, values, dtype, 1, &count, NULL, &array));
    return array;
}

/* Releases the array. */
static bool holds(hk_array *array, const void *expected, size_t size) {
    char *found = malloc(size + 1);
    CHECK(found);
    CHECK_OK(hk_array_to_host(stream, array, size, found));
    bool same = memcmp(found, expected, size) == 0;
    free(found);
    hk_array_release(array);
    return same;
}

static uint64_t programs_fetched(void) {
    hk_cache_stats stats = {.struct_size = sizeof stats};
    hk_cache_get_stats(&stats);
    return stats.compiles + stats.disk_hits + stats.memory_hits;
}

static void test_plain_work_compiles_nothing(void) {
    const int32_t values[] = {1, 2, 3, 4, 5, 6};
    const int64_t shape[] = {3, 2};
    hk_array *array = NULL;
    hk_array *copy = NULL;
    CHECK_OK(hk_array_full(stream, HK_MEMORY_DEVICE, HK_INT32, 2, shape, NULL, &array));
    CHECK(holds(array, (int32_t[6]){0}, sizeof values));
    CHECK_OK(hk_array_from_host(stream, values, HK_INT32, 2, shape, (int64_t[]){4, 12}, &array));
    CHECK(hk_array_astype(stream, array, HK_INT32, false, &copy) == HK_OK && copy == array);
    hk_array_release(copy);
    CHECK(hk_array_astype(stream, array, HK_INT32, true, &copy) == HK_OK && copy != array);
    hk_array_release(array);
    CHECK(holds(copy, (int32_t[]){1, 4, 2, 5, 3, 6}, sizeof values));
    CHECK(programs_fetched() == 0);
}

static void test_fill(void) {
    static const hk_dtype dtypes[] = {HK_INT16, HK_FLOAT32, HK_FLOAT64, HK_COMPLEX128};
    static const int64_t counts[] = {0, 1, 7, 1003};
    static const char element[] = "0123456789abcdef";
    static char expected[1003 * 16];
    for (size_t i = 0; i < HK_COUNT(dtypes) * HK_COUNT(counts); i++) {
        hk_dtype dtype = dtypes[i / HK_COUNT(counts)];
        int64_t count = counts[i % HK_COUNT(counts)];
        size_t size = hk_dtype_size(dtype);
        hk_array *array = NULL;
        for (int64_t k = 0; k < count; k++) memcpy(expected + k * size, element, size);
        CHECK_OK(hk_array_full(stream, HK_MEMORY_DEVICE, dtype, 1, &count, element, &array));
        CHECK(holds(array, expected, count * size));
    }
}

static void test_bad_shapes_are_refused(void) {
    const int64_t huge = INT64_C(1) << 32;
    hk_array *never = NULL;
    CHECK_FAILS(
        hk_array_empty(stream, HK_MEMORY_DEVICE, HK_INT8, 2, (int64_t[]){huge, huge}, &never),
        HK_ERROR_VALUE, "too large");
    CHECK_FAILS(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_INT8, 2, (int64_t[]){0, -1}, &never),
                HK_ERROR_VALUE, "axis 1");
    CHECK_FAILS(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_INT8, 33, (int64_t[33]){0}, &never),
                HK_ERROR_VALUE, "0 to 32");
    CHECK_FAILS(hk_array_empty(stream, HK_MEMORY_DEVICE, (hk_dtype)16, 0, NULL, &never),
                HK_ERROR_TYPE, "16");
    CHECK(!never);
}

static hk_status view_of(hk_array *base, uint64_t offset, int64_t count, int64_t stride,
                         hk_array **view) {
    const hk_array_info *info = hk_array_get_info(base);
    return hk_array_from_buffer(info->buffer, offset, info->dtype, 1, &count, &stride, false, view);
}

static void test_a_view_lies_inside_its_buffer(void) {
    hk_array *base = upload(HK_INT32, 4, (int32_t[]){1, 2, 3, 4});
    hk_array *view = NULL;
    CHECK_FAILS(view_of(base, 4, 4, 4, &view), HK_ERROR_VALUE, "does not fit");
    CHECK_FAILS(view_of(base, 8, 4, -4, &view), HK_ERROR_VALUE, "does not fit");
    CHECK_FAILS(view_of(base, UINT64_MAX - 3, 2, 4, &view), HK_ERROR_VALUE, "does not fit");
    CHECK_FAILS(view_of(base, 0, 5, INT64_C(1) << 62, &view), HK_ERROR_VALUE, "strides");
    CHECK_FAILS(view_of(base, 0, 2, INT64_MIN, &view), HK_ERROR_VALUE, "strides");
    CHECK_FAILS(view_of(base, 2, 1, 4, &view), HK_ERROR_VALUE, "aligned");
    CHECK_FAILS(view_of(base, 0, 2, 6, &view), HK_ERROR_VALUE, "aligned");
    CHECK(view_of(base, 16, 0, 4, &view) == HK_OK && holds(view, "", 0));
    CHECK_OK(view_of(base, 12, 4, -4, &view));
    hk_array_release(base);
    CHECK(hk_arg_array(view).flags == HK_ARG_STRIDED);
    CHECK_FAILS(hk_array_to_host(stream, view, 15, (char[15]){0}), HK_ERROR_VALUE, "needs 16");
    CHECK(holds(view, (int32_t[]){4, 3, 2, 1}, 16));
}

typedef struct layout {
    int64_t first; /* in elements */
    int64_t strides[MAX_RANK];
} layout;

/* Axes in any order, some reversed, some with gaps; and some repeated if `may_repeat`. */
static layout random_layout(uint64_t *seed, int32_t ndim, const int64_t *shape, bool may_repeat) {
    layout result = {.first = random_below(seed, 8)};
    int32_t order[MAX_RANK] = {0};
    for (int32_t i = 0; i < ndim; i++) {
        uint32_t place = random_below(seed, (uint32_t)i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    int64_t step = 1;
    for (int32_t i = 0; i < ndim; i++) {
        int32_t axis = order[i];
        uint32_t style = random_below(seed, 8);
        if (style == 0 && may_repeat) continue;
        result.strides[axis] = (style == 1 ? -step : step) * (int64_t)sizeof(int32_t);
        if (style == 1) result.first += step * (shape[axis] - 1);
        step *= shape[axis] + (style == 2);
    }
    return result;
}

static int64_t position(const layout *view, int32_t ndim, const int64_t *shape, int64_t index) {
    int64_t at = view->first;
    for (int32_t axis = ndim - 1; axis >= 0; index /= shape[axis--])
        at += index % shape[axis] * view->strides[axis] / (int64_t)sizeof(int32_t);
    return at;
}

static hk_array *laid_out(hk_array *base, const layout *view, int32_t ndim, const int64_t *shape) {
    hk_array *array = NULL;
    CHECK_OK(hk_array_from_buffer(hk_array_get_info(base)->buffer, view->first * sizeof(int32_t),
                                  HK_INT32, ndim, shape, view->strides, false, &array));
    return array;
}

/* Both views are of one buffer, so they mostly overlap. */
static void check_random_views(uint64_t *seed) {
    static int32_t values[POOL];
    static int32_t gathered[POOL];
    int32_t ndim = (int32_t)random_below(seed, MAX_RANK + 1);
    int64_t shape[MAX_RANK];
    int64_t size = 1;
    for (int32_t axis = 0; axis < ndim; axis++) {
        shape[axis] = 1 + random_below(seed, ndim > 3 ? 3 : 12);
        size *= shape[axis];
    }
    layout from = random_layout(seed, ndim, shape, true);
    layout to = random_layout(seed, ndim, shape, false);
    for (int32_t i = 0; i < POOL; i++) values[i] = i;
    for (int64_t i = 0; i < size; i++) gathered[i] = values[position(&from, ndim, shape, i)];

    hk_array *uploaded = NULL;
    CHECK_OK(hk_array_from_host(stream, values + from.first, HK_INT32, ndim, shape, from.strides,
                                &uploaded));
    CHECK(holds(uploaded, gathered, size * sizeof(int32_t)));

    hk_array *base = upload(HK_INT32, POOL, values);
    hk_array *source = laid_out(base, &from, ndim, shape);
    hk_array *target = laid_out(base, &to, ndim, shape);
    CHECK_OK(hk_array_assign(stream, target, source));
    hk_array_release(source);
    CHECK(holds(target, gathered, size * sizeof(int32_t)));
    for (int64_t i = 0; i < size; i++) values[position(&to, ndim, shape, i)] = gathered[i];
    CHECK(holds(base, values, sizeof values));
}

static void test_random_views(void) {
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) check_random_views(&seed);
}

static void test_a_large_transposed_upload(void) {
    const int64_t shape[] = {1030, 1021};
    const int64_t count = shape[0] * shape[1];
    int64_t(*values)[2] = calloc(count, sizeof *values);
    int64_t(*expected)[2] = calloc(count, sizeof *expected);
    hk_array *array = NULL;
    CHECK(values && expected);
    for (int64_t i = 0; i < count; i++) {
        values[i][1] = i;
        expected[i][1] = shape[0] - 1 - i / shape[1] + i % shape[1] * shape[0];
    }
    CHECK_OK(hk_array_from_host(stream, values + shape[0] - 1, HK_COMPLEX128, 2, shape,
                                (int64_t[]){-16, 16 * shape[0]}, &array));
    CHECK(holds(array, expected, count * sizeof *expected));
    free(values);
    free(expected);
}

/* The CPU device would need minutes. */
static void test_over_2_to_the_32_elements(void) {
    const int64_t shape[] = {(INT64_C(1) << 32) / 3 + 5, 3};
    char last[3] = {0};
    if (!on_gpu() || memory_stats().free < UINT64_C(6) << 30) return;
    hk_array *row = upload(HK_INT8, 3, "xyz");
    hk_array *repeated = NULL;
    hk_array *copy = NULL;
    CHECK_OK(hk_array_from_buffer(hk_array_get_info(row)->buffer, 0, HK_INT8, 2, shape,
                                  (int64_t[]){0, 1}, true, &repeated));
    CHECK_OK(hk_array_astype(stream, repeated, HK_INT8, false, &copy));
    CHECK_OK(
        hk_buffer_download(stream, hk_array_get_info(copy)->buffer, 3 * (shape[0] - 1), 3, last));
    CHECK(memcmp(last, "xyz", 3) == 0);
    hk_array_release(copy);
    hk_array_release(repeated);
    hk_array_release(row);
}

static void test_bad_assignments_are_refused(void) {
    hk_array *three = upload(HK_INT8, 3, "abc");
    hk_array *two = upload(HK_INT8, 2, "ab");
    hk_array *view = NULL;
    CHECK_FAILS(hk_array_assign(stream, two, three), HK_ERROR_VALUE, "(3,) to one of shape (2,)");
    CHECK_FAILS(hk_array_astype(stream, two, HK_VOID, true, &view), HK_ERROR_TYPE, "untyped");
    CHECK_OK(view_of(three, 0, 2, 0, &view));
    CHECK_FAILS(hk_array_assign(stream, view, two), HK_ERROR_VALUE, "repeats");
    hk_array_release(view);
    CHECK_OK(hk_array_from_buffer(hk_array_get_info(three)->buffer, 0, HK_INT8, 1, (int64_t[]){2},
                                  NULL, true, &view));
    CHECK_FAILS(hk_array_assign(stream, view, two), HK_ERROR_VALUE, "read-only");
    hk_array_release(view);
    hk_array_release(two);
    CHECK(holds(three, "abc", 3));
}

static bool converts(hk_dtype from, const void *values, hk_dtype to, const void *expected) {
    enum { COUNT = 4 };
    hk_array *source = upload(from, COUNT, values);
    hk_array *result = NULL;
    CHECK_OK(hk_array_astype(stream, source, to, false, &result));
    hk_array_release(source);
    return holds(result, expected, COUNT * hk_dtype_size(to));
}

static void test_conversions(void) {
    CHECK(converts(HK_FLOAT32, (float[]){-1, 2.9F, 300, -0.5F}, HK_UINT8,
                   (uint8_t[]){255, 2, 44, 0}));
    CHECK(converts(HK_FLOAT64, (double[]){-2.9, 0x1p62, -0x1p63, 0.9}, HK_INT64,
                   (int64_t[]){-2, INT64_C(1) << 62, INT64_MIN, 0}));
    CHECK(converts(HK_INT64, (int64_t[]){-1, 65536 + 7, 32768, 0}, HK_INT16,
                   (int16_t[]){-1, 7, INT16_MIN, 0}));
    CHECK(converts(HK_FLOAT32, (float[]){NAN, -0.0F, 1e-40F, 2}, HK_BOOL, (bool[]){1, 0, 1, 1}));
    CHECK(converts(HK_COMPLEX64, (float[]){0, 1, 0, 0, 1, 0, -0.0F, 0}, HK_BOOL,
                   (bool[]){1, 0, 1, 0}));
    CHECK(converts(HK_FLOAT16, (uint16_t[]){0x3C00, 0xC100, 1, 0x7C00}, HK_COMPLEX128,
                   (double[]){1, 0, -2.5, 0, 0x1p-24, 0, INFINITY, 0}));
    /* Rounding to float32 first would turn the second of each into a tie. */
    CHECK(converts(HK_FLOAT64, (double[]){1 + 0x1p-11, 1 + 0x1p-11 + 0x1p-40, 1e300, -1e-300},
                   HK_FLOAT16, (uint16_t[]){0x3C00, 0x3C01, 0x7C00, 0x8000}));
    CHECK(converts(HK_INT32, (int32_t[]){0x40400000, 0x40400001, -1, 0}, HK_BFLOAT16,
                   (uint16_t[]){0x4E80, 0x4E81, 0xBF80, 0}));
}

int main(void) {
    set_up(NULL);
    RUN(test_plain_work_compiles_nothing);
    RUN(test_fill);
    RUN(test_bad_shapes_are_refused);
    RUN(test_a_view_lies_inside_its_buffer);
    RUN(test_random_views);
    RUN(test_a_large_transposed_upload);
    RUN(test_over_2_to_the_32_elements);
    RUN(test_bad_assignments_are_refused);
    RUN(test_conversions);
    CHECK(memory_stats().pool_used == 0);
    return 0;
}
