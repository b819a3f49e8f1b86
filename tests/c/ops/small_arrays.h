/* Small float32 arrays for the tests of operations, released together. */
#ifndef HK_TESTS_OPS_SMALL_ARRAYS_H
#define HK_TESTS_OPS_SMALL_ARRAYS_H

#include <hotkiln/hotkiln.h>

#include "base/error.h"
#include "check.h"

static hk_stream *stream;

/* Every array of a test, to release at its end. */
static hk_array *made[32];
static size_t made_count;

static inline hk_array **next(void) {
    CHECK(made_count < HK_COUNT(made));
    return &made[made_count++];
}

static inline hk_array *last(void) { return made[made_count - 1]; }

static inline hk_array *floats(const float *values, int32_t ndim, const int64_t *shape) {
    CHECK_OK(hk_array_from_host(stream, values, HK_FLOAT32, ndim, shape, NULL, next()));
    return last();
}

static inline bool holds(const hk_array *array, const float *expected, int64_t count) {
    float values[8];
    CHECK_OK(hk_array_to_host(stream, array, sizeof values, values));
    bool same = hk_array_get_info(array)->size == count;
    for (int64_t i = 0; same && i < count; i++) same = values[i] == expected[i];
    return same;
}

#define MATRIX(...) floats((const float[]){__VA_ARGS__}, 2, (const int64_t[]){2, 2})
#define VECTOR(...)                                                                                \
    floats((const float[]){__VA_ARGS__}, 1,                                                        \
           (const int64_t[]){HK_COUNT(((const float[]){__VA_ARGS__}))})
#define CHECK_GIVES(call, ...)                                                                     \
    (CHECK_OK(call),                                                                               \
     CHECK(holds(last(), (const float[]){__VA_ARGS__}, HK_COUNT(((const float[]){__VA_ARGS__})))))

static inline void release_all(void) {
    while (made_count) hk_array_release(made[--made_count]);
    hk_memory_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(hk_stream_synchronize(stream));
    CHECK_OK(hk_memory_get_stats(hk_stream_device(stream), &stats));
    CHECK(stats.pool_used == 0);
}

#endif
