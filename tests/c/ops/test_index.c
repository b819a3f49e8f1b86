/* Views, indexing, joining and ranges from C. The Python tests compare them with NumPy. */
#include "ops/small_arrays.h"

static hk_array *as_dtype(hk_array *array, hk_dtype dtype) {
    CHECK_OK(hk_array_astype(stream, array, dtype, true, next()));
    return last();
}

#define INDICES(...) as_dtype(VECTOR(__VA_ARGS__), HK_INT64)

static hk_subscript by_array(const hk_array *array) {
    return (hk_subscript){.kind = HK_SUBSCRIPT_ARRAY, .array = array};
}

static void views(void) {
    hk_array *x = MATRIX(1, 2, 3, 4);
    const int32_t first = 0;
    const int32_t final = -1;
    CHECK_GIVES(hk_permute_dims(x, NULL, 0, next()), 1, 3, 2, 4);
    CHECK_GIVES(hk_reshape(stream, made[1], 1, (int64_t[]){-1}, HK_COPY_IF_NEEDED, next()), 1, 3, 2,
                4);
    CHECK_GIVES(hk_reshape(NULL, x, 1, (int64_t[]){4}, HK_COPY_NEVER, next()), 1, 2, 3, 4);
    CHECK(hk_array_get_info(last())->address == hk_array_get_info(x)->address);
    CHECK_GIVES(hk_slice(x, 1, INT64_MAX, INT64_MIN, INT64_MIN, next()), 2, 4);
    CHECK_GIVES(hk_slice(x, 0, INT64_MIN, INT64_MAX, INT64_MAX, next()), 1, 2);
    CHECK_GIVES(hk_slice_at(x, 0, -1, next()), 3, 4);
    CHECK_GIVES(hk_moveaxis(x, &first, &final, 1, next()), 1, 3, 2, 4);
    CHECK_GIVES(hk_flip(x, NULL, 0, next()), 4, 3, 2, 1);
    CHECK_GIVES(hk_diagonal(x, -1, 0, 1, next()), 3);
    CHECK_GIVES(hk_sliding_window_view(x, (int64_t[]){2}, &first, 1, next()), 1, 3, 2, 4);
    CHECK_GIVES(hk_imag(stream, x, next()), 0, 0, 0, 0);
    CHECK_OK(hk_diagonal(x, INT64_MIN, 0, 1, next()));
    CHECK(hk_array_get_info(last())->size == 0);
    release_all();
}

static void reading(void) {
    hk_array *x = MATRIX(1, 2, 3, 4);
    hk_array *indices = INDICES(1, -2, 1);
    hk_array *mask = as_dtype(MATRIX(1, 0, 1, 1), HK_BOOL);
    const hk_subscript columns[] = {{.kind = HK_SUBSCRIPT_ELLIPSIS}, by_array(indices)};
    const hk_subscript pairs[] = {by_array(indices), by_array(indices)};
    const hk_subscript masked = by_array(mask);
    CHECK_GIVES(hk_getitem(stream, x, NULL, 0, next()), 1, 2, 3, 4);
    CHECK_GIVES(hk_getitem(stream, x, columns, 2, next()), 2, 1, 2, 4, 3, 4);
    CHECK_GIVES(hk_getitem(stream, x, pairs, 2, next()), 4, 1, 4);
    CHECK_GIVES(hk_getitem(stream, x, &masked, 1, next()), 1, 3, 4);
    CHECK_GIVES(hk_take(stream, x, indices, 0, NULL, next()), 3, 4, 1, 2, 3, 4);
    CHECK_OK(hk_nonzero(stream, mask, next()));
    CHECK(holds(as_dtype(last(), HK_FLOAT32), (const float[]){0, 1, 1, 0, 0, 1}, 6));
    release_all();
}

static void writing(void) {
    hk_array *x = VECTOR(0, 0, 0);
    hk_array *values = VECTOR(5, 6, 7);
    const hk_subscript key = by_array(INDICES(2, 0, 2));
    CHECK_OK(hk_setitem(stream, x, &key, 1, values));
    CHECK(holds(x, (const float[]){6, 0, 7}, 3));
    CHECK_OK(hk_add_at(stream, x, &key, 1, values));
    CHECK(holds(x, (const float[]){12, 0, 19}, 3));
    CHECK_OK(hk_place(stream, x, x, values));
    CHECK(holds(x, (const float[]){5, 0, 6}, 3));
    CHECK_FAILS(hk_put(stream, x, INDICES(0, 3), values), HK_ERROR_INDEX, "index 3 is out");
    CHECK(holds(x, (const float[]){5, 0, 6}, 3));
    release_all();
}

static void making(void) {
    hk_array *x = VECTOR(1, 2);
    const hk_array *parts[] = {x, VECTOR(3, 4)};
    hk_array *counts = INDICES(2, 1);
    CHECK_GIVES(hk_stack(stream, parts, 2, -1, HK_VOID, NULL, next()), 1, 3, 2, 4);
    hk_array *square = last();
    CHECK_GIVES(hk_roll(stream, square, (int64_t[]){INT64_MIN + 1}, NULL, 1, next()), 4, 1, 3, 2);
    CHECK_GIVES(hk_tril(stream, square, 0, next()), 1, 0, 2, 4);
    CHECK_GIVES(hk_triu(stream, square, INT64_MIN, next()), 1, 3, 2, 4);
    CHECK_GIVES(hk_repeat_each(stream, x, counts, 0, next()), 1, 1, 2);
    CHECK_GIVES(hk_tile(stream, x, 1, (int64_t[]){2}, next()), 1, 2, 1, 2);
    CHECK_GIVES(hk_resize(stream, x, 1, (int64_t[]){3}, next()), 1, 2, 1);
    CHECK_GIVES(hk_diag(stream, x, 0, next()), 1, 0, 0, 2);
    CHECK_GIVES(hk_eye(stream, 1, 3, 1, HK_FLOAT32, next()), 0, 1, 0);
    CHECK_GIVES(hk_arange(stream, 1, 0, -0.5, HK_FLOAT32, next()), 1, 0.5F);
    CHECK_GIVES(hk_linspace(stream, 0, 1, 3, true, HK_FLOAT32, next()), 0, 0.5F, 1);
    release_all();
}

static void failures_leave_no_result(void) {
    hk_array *x = MATRIX(1, 2, 3, 4);
    hk_array *result = x;
    const hk_subscript far[] = {by_array(INDICES(0)), by_array(INDICES(-3))};
    const hk_subscript unknown = {.kind = 9};
    const hk_subscript missing = by_array(NULL);
    CHECK_FAILS(hk_getitem(stream, x, far, 2, &result), HK_ERROR_INDEX, "index -3");
    CHECK(result == NULL);
    CHECK_FAILS(hk_getitem(stream, x, &unknown, 1, &result), HK_ERROR_VALUE, "hk_subscript_kind");
    CHECK_FAILS(hk_getitem(stream, x, &missing, 1, &result), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_getitem(stream, x, NULL, 1, &result), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_getitem(NULL, x, NULL, 0, &result), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_setitem(stream, x, NULL, 0, NULL), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_add_at(stream, x, far, 1, NULL), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_put_along_axis(stream, x, NULL, x, 0), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_take(stream, x, x, 0, NULL, &result), HK_ERROR_INDEX, "must be integers");
    CHECK_FAILS(hk_take(stream, x, far[0].array, 0, x, &result), HK_ERROR_VALUE, "out has");
    CHECK_FAILS(hk_reshape(stream, x, 1, NULL, HK_COPY_NEVER, &result), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_concat(stream, NULL, 1, 0, HK_VOID, NULL, &result), HK_ERROR_VALUE, "at least");
    CHECK_FAILS(hk_flip(NULL, NULL, 0, &result), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_argwhere(stream, x, NULL), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_eye(stream, 1, 1, 0, 99, &result), HK_ERROR_TYPE, "no hk_dtype");
    CHECK_FAILS(hk_arange_int(stream, INT64_MIN, INT64_MAX, 1, HK_VOID, &result), HK_ERROR_VALUE,
                "too long");
    CHECK(result == NULL);
    release_all();
}

int main(void) {
    hk_device *device = NULL;
    CHECK_OK(hk_device_open_default(true, &device));
    CHECK_OK(hk_stream_create(device, &stream));
    RUN(views);
    RUN(reading);
    RUN(writing);
    RUN(making);
    RUN(failures_leave_no_result);
    hk_stream_release(stream);
    return 0;
}
