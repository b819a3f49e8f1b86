#include "core/fixture.h"

enum { MIB = 1 << 20 };

static void test_it_is_device_memory_outside_the_pool(void) {
    uint64_t address = 0;
    hk_device *owner = NULL;
    hk_memory_kind kind = HK_MEMORY_PINNED;
    CHECK_OK(hk_memory_allocate(device, MIB, &address));
    CHECK_OK(hk_memory_locate(address + MIB - 1, &owner, &kind));
    CHECK(owner == device && kind == HK_MEMORY_DEVICE);
    CHECK(memory_stats().pool_reserved == 0);

    hk_memory_free(device, address);
    CHECK_OK(hk_device_synchronize(device));
    CHECK_FAILS(hk_memory_locate(address, &owner, &kind), HK_ERROR_VALUE, "not in any device");
}

static void test_sizes_at_both_ends(void) {
    uint64_t address = 1;
    CHECK_OK(hk_memory_allocate(device, 0, &address));
    CHECK(address == 0);
    hk_memory_free(device, address);
    CHECK_FAILS(hk_memory_allocate(device, UINT64_MAX, &address), HK_ERROR_OUT_OF_MEMORY, "bytes");
}

static void test_the_pool_makes_room_for_it(void) {
    CHECK(setenv("HOTKILN_DEVICE", "cpu", 1) == 0);
    CHECK(setenv("HOTKILN_CPU_MEMORY", "1048576", 1) == 0);
    set_up(NULL);
    uint64_t address = 0;
    hk_buffer_release(new_zeros(stream, HK_MEMORY_DEVICE, MIB));
    CHECK(memory_stats().free == 0);
    CHECK_OK(hk_memory_allocate(device, MIB, &address));
    hk_memory_free(device, address);
}

int main(void) {
    RUN_IN_CHILD(test_the_pool_makes_room_for_it);
    set_up(NULL);
    RUN(test_it_is_device_memory_outside_the_pool);
    RUN(test_sizes_at_both_ends);
    return 0;
}
