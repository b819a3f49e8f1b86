/* Allocating, copying and the pool's accounts. */
#include <pthread.h>

#include "core/device.h"
#include "core/fixture.h"

static const uint64_t MIB = 1 << 20;
static const hk_memory_kind kinds[] = {HK_MEMORY_DEVICE, HK_MEMORY_PINNED, HK_MEMORY_MANAGED};

static uint8_t *random_bytes(uint64_t seed, uint64_t size) {
    uint32_t *words = calloc(size / 4 + 1, 4);
    CHECK(words);
    for (uint64_t i = 0; i <= size / 4; i++) words[i] = random_below(&seed, UINT32_MAX);
    return (uint8_t *)words;
}

/* At an odd offset, between bytes that must stay as they are. */
static void check_round_trip(hk_stream *on, hk_memory_kind kind, uint64_t size) {
    hk_buffer *buffer = new_zeros(on, kind, size + 2);
    uint8_t *sent = random_bytes(size, size);
    uint8_t *back = random_bytes(0, size + 2);
    CHECK_OK(hk_buffer_upload(on, buffer, 1, sent, size));
    memset(sent, 0, size);
    free(sent);
    CHECK_OK(hk_buffer_download(on, buffer, 0, size + 2, back));
    sent = random_bytes(size, size);
    CHECK(back[0] == 0 && back[size + 1] == 0 && memcmp(back + 1, sent, size) == 0);
    free(sent);
    free(back);
    hk_buffer_release(buffer);
}

static void test_small_copies_need_no_staging(void) {
    const uint64_t sizes[] = {0, 1, 4097, MIB};
    for (size_t k = 0; k < HK_COUNT(kinds); k++)
        for (size_t i = 0; i < HK_COUNT(sizes); i++) check_round_trip(stream, kinds[k], sizes[i]);
    CHECK(!device->staging.ring);
}

static void test_staged_copies(void) {
    const uint64_t sizes[] = {40 * MIB + 13, 16 * MIB, 17 * MIB - 2, 4 * MIB};
    for (size_t i = 0; i < HK_COUNT(sizes); i++)
        check_round_trip(stream, HK_MEMORY_DEVICE, sizes[i]);
    CHECK(device->staging.ring);
}

static void *stage_on_own_stream(void *size) {
    hk_stream *own = new_stream();
    check_round_trip(own, HK_MEMORY_DEVICE, *(uint64_t *)size);
    hk_stream_release(own);
    return NULL;
}

static void test_threads_share_the_staging_ring(void) {
    uint64_t sizes[] = {18 * MIB, 5 * MIB + 1, 9 * MIB};
    pthread_t threads[HK_COUNT(sizes)];
    for (size_t i = 0; i < HK_COUNT(sizes); i++)
        CHECK(pthread_create(&threads[i], NULL, stage_on_own_stream, &sizes[i]) == 0);
    for (size_t i = 0; i < HK_COUNT(sizes); i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

/* The driver would read pinned memory later. */
static void test_a_pinned_source_may_change_after_an_upload(void) {
    hk_buffer *pinned = new_zeros(stream, HK_MEMORY_PINNED, MIB);
    hk_buffer *target = new_zeros(stream, HK_MEMORY_DEVICE, MIB);
    void *host = (void *)(uintptr_t)hk_buffer_address(pinned);
    uint8_t last = 0;
    CHECK_OK(hk_buffer_synchronize(pinned));
    memset(host, 1, MIB);
    CHECK_OK(hk_buffer_upload(stream, target, 0, host, MIB));
    ((volatile uint8_t *)host)[MIB - 1] = 2;
    CHECK_OK(hk_buffer_download(stream, target, MIB - 1, 1, &last));
    CHECK(last == 1);
    hk_buffer_release(pinned);
    hk_buffer_release(target);
}

static void test_copies_between_all_kinds(void) {
    for (size_t pair = 0; pair < HK_COUNT(kinds) * HK_COUNT(kinds); pair++) {
        hk_buffer *source = new_zeros(stream, kinds[pair / HK_COUNT(kinds)], 8);
        hk_buffer *target = new_zeros(stream, kinds[pair % HK_COUNT(kinds)], 8);
        CHECK_OK(hk_buffer_fill(stream, source, 5, 0xAB, 2));
        CHECK_OK(hk_buffer_copy(stream, target, 1, source, 4, 3));
        hk_buffer_release(source);
        CHECK((uint32_t)first_int(stream, target) == 0xABAB0000);
        hk_buffer_release(target);
    }
}

static void test_locating_memory(void) {
    hk_device *found = NULL;
    hk_memory_kind kind = HK_MEMORY_DEVICE;
    for (size_t k = 0; k < HK_COUNT(kinds); k++) {
        hk_buffer *buffer = new_zeros(stream, kinds[k], 100);
        CHECK(hk_buffer_address(buffer) % 256 == 0 && hk_buffer_kind(buffer) == kinds[k]);
        CHECK_OK(hk_memory_locate(hk_buffer_address(buffer) + 50, &found, &kind));
        CHECK(found == device && kind == kinds[k]);
        hk_buffer_release(buffer);
    }
    CHECK_FAILS(hk_memory_locate((uintptr_t)&kind, &found, &kind), HK_ERROR_VALUE, "not in any");
}

static void test_bad_ranges_are_refused(void) {
    hk_buffer *buffer = new_zeros(stream, HK_MEMORY_DEVICE, 16);
    hk_buffer *never = NULL;
    char host[32] = {0};
    CHECK_FAILS(hk_buffer_upload(stream, buffer, 0, host, 17), HK_ERROR_VALUE, "of 16 bytes");
    CHECK_FAILS(hk_buffer_download(stream, buffer, UINT64_MAX, 2, host), HK_ERROR_VALUE, "fit");
    CHECK_FAILS(hk_buffer_fill(stream, buffer, 8, 0, UINT64_MAX - 3), HK_ERROR_VALUE, "fit");
    CHECK_FAILS(hk_buffer_copy(stream, buffer, 0, buffer, 7, 8), HK_ERROR_VALUE, "overlap");
    CHECK_OK(hk_buffer_copy(stream, buffer, 0, buffer, 8, 8));
    CHECK_FAILS(hk_buffer_upload(stream, buffer, 0, NULL, 1), HK_ERROR_VALUE, "NULL");
    CHECK_FAILS(hk_buffer_create(stream, (hk_memory_kind)7, 1, &never), HK_ERROR_VALUE, "7 is no");
    CHECK_FAILS(hk_buffer_create(NULL, HK_MEMORY_DEVICE, 1, &never), HK_ERROR_VALUE, "`stream`");
    for (size_t k = 0; k < HK_COUNT(kinds); k++)
        CHECK_FAILS(hk_buffer_create(stream, kinds[k], UINT64_MAX, &never), HK_ERROR_OUT_OF_MEMORY,
                    "16.0 EiB");
    CHECK(!never && first_int(stream, buffer) == 0);
    hk_buffer_release(buffer);
}

static void test_the_pool_keeps_accounts_and_memory(void) {
    hk_buffer *never = NULL;
    CHECK_OK(hk_pool_trim(device));
    CHECK(memory_stats().pool_used == 0 && memory_stats().pool_peak == 0);
    hk_buffer *buffer = new_zeros(stream, HK_MEMORY_DEVICE, 3 * MIB);
    CHECK(memory_stats().pool_used == 3 * MIB);

    CHECK_OK(hk_pool_set_limit(device, 4 * MIB));
    CHECK_FAILS(hk_buffer_create(stream, HK_MEMORY_DEVICE, MIB + 1, &never), HK_ERROR_OUT_OF_MEMORY,
                "limit is 4.0 MiB");
    hk_buffer_release(new_zeros(stream, HK_MEMORY_DEVICE, MIB));
    CHECK_OK(hk_pool_set_limit(device, 0));

    hk_buffer_release(buffer);
    CHECK_OK(hk_device_synchronize(device));
    hk_memory_stats idle = memory_stats();
    CHECK(idle.pool_used == 0 && idle.pool_peak == 4 * MIB);
    CHECK((idle.pool_reserved >= 4 * MIB) == hk_device_get_properties(device)->memory_pools);
    CHECK_OK(hk_pool_trim(device));
    CHECK(memory_stats().pool_reserved == 0);
}

static void run_all(void) {
    set_up(NULL);
    RUN(test_small_copies_need_no_staging);
    RUN(test_staged_copies);
    RUN(test_threads_share_the_staging_ring);
    RUN(test_a_pinned_source_may_change_after_an_upload);
    RUN(test_copies_between_all_kinds);
    RUN(test_locating_memory);
    RUN(test_bad_ranges_are_refused);
    RUN(test_the_pool_keeps_accounts_and_memory);
}

static void run_all_without_pools(void) {
    CHECK(setenv("HOTKILN_DEVICE", "cpu", 1) == 0 && setenv("HOTKILN_CPU_POOLS", "0", 1) == 0);
    run_all();
    CHECK(!hk_device_get_properties(device)->memory_pools);
}

int main(void) {
    RUN_IN_CHILD(run_all_without_pools);
    run_all();
    return 0;
}
