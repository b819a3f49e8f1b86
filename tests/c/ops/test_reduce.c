#include <math.h>

#include "ops/small_arrays.h"

static const int32_t first_axis[] = {0};

static void reductions(void) {
    hk_array *x = MATRIX(1, 8, 3, 2);
    CHECK_GIVES(hk_reduce(stream, HK_REDUCE_SUM, x, NULL, 0, false, HK_VOID, NULL, next()), 14);
    CHECK_GIVES(hk_reduce(stream, HK_REDUCE_SUM, x, first_axis, 0, false, HK_VOID, NULL, next()), 1,
                8, 3, 2);
    CHECK_GIVES(hk_var(stream, x, first_axis, 1, true, 1, HK_VOID, NULL, next()), 2, 18);

    hk_array *out = VECTOR(0, 0);
    CHECK_GIVES(hk_std(stream, x, first_axis, 1, false, 0, HK_VOID, out, next()), 1, 3);
    CHECK(last() == out);

    hk_array *indices = NULL;
    int64_t places[2];
    CHECK_GIVES(
        hk_reduce_with_indices(stream, HK_REDUCE_MAX, x, first_axis, 1, false, next(), &indices), 3,
        8);
    *next() = indices;
    CHECK_OK(hk_array_to_host(stream, indices, sizeof places, places));
    CHECK(places[0] == 1 && places[1] == 0);
    release_all();
}

/* These have partial results, look-back cells and summaries to give back. */
static void long_lines(void) {
    const int64_t length = 1 << 16;
    const float one = 1;
    CHECK_OK(hk_array_full(stream, HK_MEMORY_DEVICE, HK_FLOAT32, 1, &length, &one, next()));
    hk_array *ones = last();
    CHECK_GIVES(hk_vector_norm(stream, ones, NULL, 0, false, 2, next()), 256);

    CHECK_OK(hk_cumulative(stream, HK_REDUCE_SUM, ones, 0, true, HK_VOID, NULL, next()));
    hk_array *totals = last();
    CHECK_GIVES(hk_slice(totals, 0, -2, INT64_MAX, 1, next()), 65535, 65536);

    CHECK_OK(hk_softmax(stream, ones, 0, NULL, next()));
    hk_array *shares = last();
    CHECK_GIVES(hk_slice_at(shares, 0, -1, next()), 0x1p-16F);
    release_all();
}

static void compositions(void) {
    hk_array *x = MATRIX(0, 8, 1, 0);
    hk_array *y = VECTOR(1, 2);
    CHECK_GIVES(hk_vecdot(stream, x, y, -1, true, NULL, next()), 16, 1);
    CHECK_GIVES(hk_dist(stream, x, y, NULL, 0, false, INFINITY, next()), 6);
    CHECK_GIVES(hk_renorm(stream, x, 2, 0, 2, NULL, next()), 0, 2, 1, 0);
    CHECK_GIVES(hk_diff(stream, y, 0, 2, y, NULL, next()), -2, 2);
    release_all();
}

static void own_kernels(void) {
    const hk_operand inputs[] = {hk_operand_array(VECTOR(3, 0, 4)), hk_operand_int(2)};
    hk_reduction_options options;
    hk_reduction_options_init(&options);
    char finish[] = "sqrt(a)";
    options.finish = finish;
    hk_reduction *norm = NULL;
    CHECK_OK(hk_reduction_create("T x, T s", "T", "x * x * s * s", "a + b", "0", &options, &norm));
    finish[0] = '\0';
    hk_reduction_release(hk_reduction_retain(norm));
    CHECK_GIVES(hk_reduction_apply(stream, norm, inputs, 2, -1, NULL, 0, false, NULL, next()), 10);
    CHECK_FAILS(hk_reduction_apply(stream, norm, inputs, 1, -1, NULL, 0, false, NULL, next()),
                HK_ERROR_TYPE, "2 inputs");
    hk_reduction_release(norm);

    hk_scan *fill_forward = NULL;
    CHECK_OK(hk_scan_create("T x", "T", "x", "b ? b : a", NULL, NULL, &fill_forward));
    CHECK_GIVES(hk_scan_apply(stream, fill_forward, inputs, 1, -1, 0, NULL, next()), 3, 3, 4);
    hk_scan_release(fill_forward);
    release_all();
}

static void refusals(void) {
    hk_array *x = VECTOR(1, 2);
    hk_array *result = x;
    CHECK_FAILS(hk_reduce(stream, (hk_reduce_op)15, x, NULL, 0, false, HK_VOID, NULL, &result),
                HK_ERROR_VALUE, "no hk_reduce_op");
    CHECK(!result);
    CHECK_FAILS(hk_reduce(stream, HK_REDUCE_SUM, x, NULL, 0, false, (hk_dtype)99, NULL, &result),
                HK_ERROR_TYPE, "no hk_dtype");
    CHECK_FAILS(hk_reduce(stream, HK_REDUCE_MAX, x, NULL, 0, false, HK_INT8, NULL, &result),
                HK_ERROR_TYPE, "takes no dtype");
    CHECK_FAILS(hk_reduce(stream, HK_REDUCE_SUM, x, NULL, 0, false, HK_VOID, NULL, NULL),
                HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_softmax(NULL, x, 0, NULL, &result), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_vecdot(stream, x, NULL, 0, true, NULL, &result), HK_ERROR_VALUE, "y is NULL");
    CHECK_FAILS(hk_reduce_with_indices(stream, HK_REDUCE_SUM, x, NULL, 0, false, &result, next()),
                HK_ERROR_VALUE, "have indices");
    CHECK_FAILS(hk_cumulative(stream, HK_REDUCE_MEAN, x, 0, false, HK_VOID, NULL, &result),
                HK_ERROR_VALUE, "cumulative");
    CHECK_FAILS(hk_cumulative(stream, HK_REDUCE_MAX, x, 0, true, HK_VOID, NULL, &result),
                HK_ERROR_VALUE, "no initial value");

    hk_scan *scan = NULL;
    const hk_scan_options unset = {0};
    CHECK_FAILS(hk_scan_create("T x", "T", "x", NULL, "0", NULL, &scan), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_scan_create("T x", "T", "x", "b", "0", &unset, &scan), HK_ERROR_VALUE,
                "struct_size");
    CHECK(!scan);
    release_all();
}

int main(void) {
    hk_device *device = NULL;
    CHECK_OK(hk_device_open_default(true, &device));
    CHECK_OK(hk_stream_default(device, &stream));
    RUN(reductions);
    RUN(long_lines);
    RUN(compositions);
    RUN(own_kernels);
    RUN(refusals);
    return 0;
}
