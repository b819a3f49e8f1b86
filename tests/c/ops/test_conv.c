/* Convolution's C API. The Python tests compare its results with SciPy's. */
#include "core/fixture.h"
#include "families.h"
#include "ops/conv/problem.h"

static hk_array *ones(int32_t ndim, const int64_t *shape) {
    hk_array *array = NULL;
    CHECK_OK(hk_array_full(stream, HK_MEMORY_DEVICE, HK_FLOAT32, ndim, shape, &(float){1}, &array));
    return array;
}

/* Releases the array. */
static bool is_all(hk_array *array, int64_t count, float expected) {
    float values[1024];
    bool same = hk_array_get_info(array)->size == count;
    CHECK_OK(hk_array_to_host(stream, array, (uint64_t)count * sizeof(float), values));
    for (int64_t i = 0; i < count; i++) same &= values[i] == expected;
    hk_array_release(array);
    return same;
}

static void test_few_planes_and_many(void) {
    hk_array *x = ones(3, (int64_t[]){2, 4, 5});
    for (int64_t planes = 1; planes <= 32; planes *= 32) {
        hk_array *w = ones(4, (int64_t[]){planes, 2, 3, 3});
        hk_array *bias = ones(1, &planes);
        hk_array *y = NULL;
        hk_array *gradient = NULL;
        CHECK_OK(hk_conv2d(stream, x, w, bias, NULL, NULL, &y));
        CHECK_OK(hk_conv2d_weight_gradient(stream, x, y, 3, 3, NULL, w, &gradient));
        CHECK(gradient == w);
        CHECK(is_all(y, planes * 6, 19));
        CHECK(is_all(gradient, planes * 18, 6 * 19));
        hk_array_release(bias);
        hk_array_release(w);
    }
    hk_array_release(x);
}

static void test_connections_and_errors(void) {
    hk_array *x = ones(3, (int64_t[]){2, 4, 5});
    hk_array *y = NULL;
    hk_conv2d_options options;
    hk_conv2d_options_init(&options);
    options.connections = (int64_t[]){0, 1, 1, 0};
    options.connection_count = 2;
    CHECK_OK(hk_conv2d(stream, x, x, NULL, &options, NULL, &y));
    CHECK(is_all(y, 2, 20));
    options.groups = 2;
    CHECK_FAILS(hk_conv2d(stream, x, x, NULL, &options, NULL, &y), HK_ERROR_VALUE, "either");
    CHECK(!y);
    options.struct_size = 0;
    CHECK_FAILS(hk_conv2d(stream, x, x, NULL, &options, NULL, &y), HK_ERROR_VALUE, "struct_size");
    CHECK_FAILS(hk_conv2d(stream, x, NULL, NULL, NULL, NULL, &y), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_conv2d_weight_gradient(stream, x, x, -1, 1, NULL, NULL, &y), HK_ERROR_VALUE,
                "side of the kernel");
    hk_array_release(x);
}

static void test_families_compile(void) {
    check_family_compiles(&hk_conv_direct_family, (hk_variant){{HK_BFLOAT16, 1, false, 4}});
    check_family_compiles(&hk_conv_direct_gradient_family, (hk_variant){{HK_COMPLEX64, 1, false}});
    check_family_compiles(&hk_conv_patches_family, (hk_variant){{HK_UINT16}});
}

int main(void) {
    set_up(NULL);
    RUN(test_few_planes_and_many);
    RUN(test_connections_and_errors);
    RUN(test_families_compile);
    CHECK(memory_stats().pool_used == 0);
    hk_stream_release(stream);
    return 0;
}
