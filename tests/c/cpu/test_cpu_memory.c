#include "cpu_fixture.h"

static void bad_settings_are_named(void) {
    const char *settings[][2] = {{"HOTKILN_CPU_DEVICES", "0"},
                                 {"HOTKILN_CPU_DEVICES", "17"},
                                 {"HOTKILN_CPU_THREADS", "2x"},
                                 {"HOTKILN_CPU_SEED", "-1"},
                                 {"HOTKILN_CPU_MEMORY", "1G"},
                                 {"HOTKILN_CPU_POOLS", "no"},
                                 {"HOTKILN_CPU_SEED", "99999999999999999999"}};
    for (size_t i = 0; i < HK_COUNT(settings); i++) {
        setenv(settings[i][0], settings[i][1], 1);
        CHECK_FAILS(hk_cpu_driver(&cu), HK_ERROR_VALUE, settings[i][0]);
        CHECK(!cu && strstr(hk_last_error(), settings[i][1]));
        unsetenv(settings[i][0]);
    }
}

static size_t free_memory(void) {
    size_t free_bytes = 0;
    size_t total = 0;
    CU(memory_info(&free_bytes, &total));
    CHECK(total == CAPACITY);
    return free_bytes;
}

static cu_pool *new_pool(void) {
    cu_pool *pool = NULL;
    uint64_t keep_all = UINT64_MAX;
    cu_pool_properties properties = {.allocation_type = CU_POOL_ALLOCATION_PINNED,
                                     .location_type = CU_POOL_LOCATION_DEVICE};
    CU(pool_create(&pool, &properties));
    CU(pool_set_attribute(pool, CU_POOL_RELEASE_THRESHOLD, &keep_all));
    return pool;
}

static uint64_t pool_attribute(cu_pool *pool, int attribute) {
    uint64_t value = 0;
    CU(pool_get_attribute(pool, attribute, &value));
    return value;
}

static void ranges_are_checked(void) {
    char host[16] = {0};
    cu_address bytes = allocate(10);
    CHECK(bytes % 256 == 0 && peek(bytes) == POISON && peek(bytes + 9) == POISON);
    CU_GIVES(fill(bytes + 1, 0, 10, NULL), CU_ERROR_INVALID_VALUE);
    CU_GIVES(fill(bytes - 1, 0, 1, NULL), CU_ERROR_INVALID_VALUE);
    CU_GIVES(fill(bytes + 1, 0, SIZE_MAX, NULL), CU_ERROR_INVALID_VALUE);
    CU_GIVES(copy_to_host(host, bytes, 11, NULL), CU_ERROR_INVALID_VALUE);
    CU_GIVES(copy_to_device(bytes, NULL, 1, NULL), CU_ERROR_INVALID_VALUE);
    CU_GIVES(copy((uintptr_t)host, bytes, 1, NULL), CU_ERROR_INVALID_VALUE);
    CU_GIVES(memory_free(bytes + 1), CU_ERROR_INVALID_VALUE);
    CU_GIVES(host_free(hk_cpu_pointer(bytes)), CU_ERROR_INVALID_VALUE);
    CU(fill(bytes, 0, 10, NULL));
    CU(memory_free(bytes));
    CU_GIVES(memory_free(bytes), CU_ERROR_INVALID_VALUE);
    CU_GIVES(fill(bytes, 0, 1, NULL), CU_ERROR_INVALID_VALUE);
    CU(context_synchronize());
    CHECK(free_memory() == CAPACITY);
}

static void pinned_copies_are_late_and_pageable_ones_are_not(void) {
    void *memory = NULL;
    unsigned char pageable = 1;
    cu_address bytes = allocate(2);
    CU(host_alloc(&memory, 3, CU_HOST_ALLOC_PORTABLE));
    unsigned char *pinned = memory;
    pinned[0] = 1;
    CU(copy_to_device(bytes, &pageable, 1, NULL));
    CU(copy_to_device(bytes + 1, pinned, 1, NULL));
    pageable = pinned[0] = 2;
    CU(copy_to_host(pinned + 1, bytes, 2, NULL));
    CHECK(pinned[1] == POISON);
    CU(copy_to_host(&pageable, bytes, 1, NULL));
    CHECK(pageable == 1 && pinned[1] == 1 && pinned[2] == 2);
    CU(host_free(pinned));
    CHECK(pinned[1] == POISON);
    CU(memory_free(bytes));
}

static void a_large_upload_keeps_its_place_in_the_stream(void) {
    const size_t size = CAPACITY / 2;
    unsigned char *host = calloc(size, 1);
    CHECK(host);
    cu_address bytes = allocate(size);
    CU(fill(bytes, 3, size, NULL));
    CU(copy_to_device(bytes, host, size, NULL));
    free(host);
    CU(context_synchronize());
    CHECK(peek(bytes) == 0 && peek(bytes + size - 1) == 0);
    CU(memory_free(bytes));
}

static void queued_frees_make_room(void) {
    for (int i = 0; i < 3; i++) {
        cu_address bytes = allocate(CAPACITY / 2 + 1);
        cu_address more = 0;
        CU_GIVES(memory_alloc(&more, CAPACITY / 2), CU_ERROR_OUT_OF_MEMORY);
        CU_GIVES(memory_alloc(&more, SIZE_MAX), CU_ERROR_OUT_OF_MEMORY);
        CU(fill(bytes, 0, 1, NULL));
        CU(memory_free(bytes));
    }
    CU(context_synchronize());
    CHECK(free_memory() == CAPACITY);
}

static void a_pool_keeps_memory_until_it_is_trimmed(void) {
    cu_pool *pool = new_pool();
    cu_address bytes = 0;
    for (int i = 0; i < 3; i++) {
        CU(pool_alloc(&bytes, CAPACITY, pool, NULL));
        CHECK(pool_attribute(pool, CU_POOL_USED_BYTES) == CAPACITY);
        CU(pool_free(bytes, NULL));
    }
    CU(context_synchronize());
    CHECK(pool_attribute(pool, CU_POOL_USED_BYTES) == 0);
    CHECK(pool_attribute(pool, CU_POOL_RESERVED_BYTES) == CAPACITY);
    CU_GIVES(memory_alloc(&bytes, 1), CU_ERROR_OUT_OF_MEMORY);
    CU(pool_trim(pool, 0));
    CHECK(free_memory() == CAPACITY);
}

static void pool_memory_is_in_stream_order(void) {
    cu_pool *pool = new_pool();
    cu_stream *other = new_stream(CU_STREAM_NON_BLOCKING);
    cu_address byte = 0;
    CU(pool_alloc(&byte, 1, pool, NULL));
    CU(fill(byte, 0, 1, other));
    CU_GIVES(stream_synchronize(other), CU_ERROR_LAUNCH_FAILED);
    CHECK_FAILS(cu->explain_failure(), HK_ERROR_DEVICE, "before its memory was allocated");
    CU(stream_synchronize(NULL));
    CHECK(peek(byte) == POISON);
    CU(fill(byte, 0, 1, other));
    CU(pool_free(byte, NULL));
    CU_GIVES(stream_synchronize(other), CU_ERROR_LAUNCH_FAILED);
    CHECK_FAILS(cu->explain_failure(), HK_ERROR_DEVICE, "after its memory was freed");
    CU(stream_destroy(other));
}

static int pointer_attribute(cu_address address, int attribute) {
    int value = -1;
    CU(pointer_attribute(&value, attribute, address));
    return value;
}

static void pointers_tell_their_kind_and_device(void) {
    void *pinned = NULL;
    cu_address managed = 0;
    int value = 0;
    use_device(1);
    cu_address plain = allocate(8);
    CU(host_alloc(&pinned, 8, 0));
    CU(memory_alloc_managed(&managed, 8, CU_MANAGED_ATTACH_GLOBAL));
    CHECK(pointer_attribute(plain + 7, CU_POINTER_DEVICE_ORDINAL) == 1);
    CHECK(pointer_attribute(plain, CU_POINTER_MEMORY_TYPE) == CU_MEMORY_TYPE_DEVICE);
    CHECK(pointer_attribute((uintptr_t)pinned, CU_POINTER_MEMORY_TYPE) == CU_MEMORY_TYPE_HOST);
    CHECK(pointer_attribute(managed, CU_POINTER_IS_MANAGED));
    CHECK(!pointer_attribute(plain, CU_POINTER_IS_MANAGED));
    CU_GIVES(pointer_attribute(&value, CU_POINTER_MEMORY_TYPE, (uintptr_t)&value),
             CU_ERROR_INVALID_VALUE);
    CU(memory_free(plain));
    CU(memory_free(managed));
    CU(host_free(pinned));
}

static void pointers_tell_their_allocation_until_it_is_freed(void) {
    cu_address start = 0;
    size_t size = 0;
    const cu_address block = allocate(100);
    CU(pointer_attribute(&start, CU_POINTER_RANGE_START, block + 99));
    CU(pointer_attribute(&size, CU_POINTER_RANGE_SIZE, block + 99));
    CHECK(start == block && size == 100);
    CU_GIVES(pointer_attribute(&size, CU_POINTER_RANGE_SIZE, block + 100), CU_ERROR_INVALID_VALUE);
    CU(memory_free(block));
    CU_GIVES(pointer_attribute(&start, CU_POINTER_RANGE_START, block), CU_ERROR_INVALID_VALUE);
}

int main(void) {
    RUN(bad_settings_are_named);
    open_two_devices();
    RUN(ranges_are_checked);
    RUN(pinned_copies_are_late_and_pageable_ones_are_not);
    RUN(a_large_upload_keeps_its_place_in_the_stream);
    RUN(queued_frees_make_room);
    RUN(a_pool_keeps_memory_until_it_is_trimmed);
    RUN(pool_memory_is_in_stream_order);
    RUN(pointers_tell_their_kind_and_device);
    RUN(pointers_tell_their_allocation_until_it_is_freed);
    return 0;
}
