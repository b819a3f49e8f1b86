/* Reusing small buffers without the driver. The CPU device does so only for this test. */
#include "core/device.h"
#include "fixture.h"

enum { SIZE = 1000 };

static uint64_t release(hk_buffer *buffer) {
    uint64_t address = hk_buffer_address(buffer);
    hk_buffer_release(buffer);
    return address;
}

static void test_a_spare_serves_its_own_size_and_stream(void) {
    hk_stream *other = new_stream();
    uint64_t address = release(new_zeros(stream, HK_MEMORY_DEVICE, SIZE));
    CHECK(device->spares.count == 1 && memory_stats().pool_used == 0);
    CHECK(release(new_zeros(other, HK_MEMORY_DEVICE, SIZE)) != address);
    CHECK(release(new_zeros(stream, HK_MEMORY_DEVICE, SIZE + 1)) != address);
    CHECK(release(new_zeros(stream, HK_MEMORY_PINNED, SIZE)) != address);
    hk_stream_release(other);

    hk_buffer *again = new_zeros(stream, HK_MEMORY_DEVICE, SIZE);
    CHECK(device->spares.count == 2 && memory_stats().pool_used == SIZE);
    CHECK(release(again) == address);
    CHECK_OK(hk_pool_trim(device));
    CHECK(device->spares.count == 0 && memory_stats().pool_reserved == 0);
}

static void test_large_and_shared_buffers_go_back_to_the_driver(void) {
    hk_stream *other = new_stream();
    hk_buffer *shared = new_zeros(stream, HK_MEMORY_DEVICE, SIZE);
    CHECK(first_int(other, shared) == 0);
    release(shared);
    release(new_zeros(stream, HK_MEMORY_DEVICE, HK_LARGEST_SPARE + 1));
    CHECK(device->spares.count == 0);
    hk_stream_release(other);
}

static void test_the_oldest_spare_makes_room(void) {
    for (uint64_t size = 1; size <= HK_MOST_SPARES + 1; size++)
        release(new_zeros(stream, HK_MEMORY_DEVICE, size));
    CHECK(device->spares.count == HK_MOST_SPARES && hk_buffer_size(device->spares.buffers[0]) == 2);
    CHECK_OK(hk_pool_trim(device));
}

static void test_the_limit_holds_for_spares(void) {
    hk_buffer *buffer = NULL;
    release(new_zeros(stream, HK_MEMORY_DEVICE, SIZE));
    CHECK_OK(hk_pool_set_limit(device, SIZE - 1));
    CHECK_FAILS(hk_buffer_create(stream, HK_MEMORY_DEVICE, SIZE, &buffer), HK_ERROR_OUT_OF_MEMORY,
                "limit");
    CHECK(!buffer && memory_stats().pool_used == 0);
    CHECK_OK(hk_pool_set_limit(device, 0));
}

static void test_checked_mode_reuses_nothing(void) {
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.checked = true;
    uint64_t address = release(new_zeros(stream, HK_MEMORY_DEVICE, SIZE));
    CHECK_OK(hk_module_compile(device, "__global__ void f(int *p) { *p = 1; }", &options, &module));
    CHECK(release(new_zeros(stream, HK_MEMORY_DEVICE, SIZE)) != address);
    hk_module_release(module);
}

int main(void) {
    set_up(NULL);
    if (!hk_device_get_properties(device)->memory_pools) return EXIT_SKIPPED;
    if (device->checks_everything) return EXIT_SKIPPED;
    device->spares.is_enabled = true;
    RUN(test_a_spare_serves_its_own_size_and_stream);
    RUN(test_large_and_shared_buffers_go_back_to_the_driver);
    RUN(test_the_oldest_spare_makes_room);
    RUN(test_the_limit_holds_for_spares);
    RUN(test_checked_mode_reuses_nothing);
    return 0;
}
