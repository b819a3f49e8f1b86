/* Runs a job once for each operation that it makes, with that operation failing. Unless the
 * program is given --every, long jobs get an evenly spaced choice of them. */
#ifndef HK_TESTS_FAULTS_SWEEP_H
#define HK_TESTS_FAULTS_SWEEP_H

#include <inttypes.h>

#include "base/map.h"
#include "core/fixture.h"
#include "faults/injector.h"

enum { QUICK_FAULTS = 40 };

static bool tries_every_fault;

/* Releases all that it makes. `digest` starts at 0, and stands for its results. */
typedef hk_status (*job)(uint64_t *digest);

static inline void add_to_digest(uint64_t *digest, const void *data, size_t size) {
    *digest = *digest * 31 + hk_hash(data, size);
}

/* On the CPU device, where a driver that fails does no harm and leaks can be seen. */
static inline void set_up_faults(int argc, char **argv) {
    tries_every_fault = argc > 1 && strcmp(argv[1], "--every") == 0;
    setenv("HOTKILN_DEVICE", "cpu", 1);
    setenv("HOTKILN_CPU_THREADS", "1", 1);
    unsetenv("HOTKILN_CHECKED");
    set_up(NULL);
    inject_into(device);
}

static inline bool is_fitting(fault_kind kind, hk_status status) {
    if (kind == DRIVER_CALL) return status == HK_ERROR_DEVICE || status == HK_ERROR_COMPILE;
    if (kind == FILE_OPERATION) return status == HK_ERROR_FILE || status == HK_ERROR_COMPILE;
    return status == HK_ERROR_OUT_OF_MEMORY && error_has("memory");
}

static inline void try_fault(job work, fault_kind kind, uint64_t nth, uint64_t right) {
    const uint64_t used = memory_stats().pool_used;
    uint64_t digest = 0;
    hk_error_free(hk_error_take());
    arm(kind, nth);
    const hk_status status = work(&digest);
    (void)disarm();
    /* A job may succeed in spite of a fault, with the right result. */
    if (status == HK_OK ? digest != right : !is_fitting(kind, status) || !*hk_last_error()) {
        printf("fault %" PRIu64 " gave the status %d\n", nth, status);
        CHECK(!"a clean outcome");
    }
    if (status != HK_OK) (void)hk_device_synchronize(device); /* queued work may meet it too */
    digest = 0;
    CHECK_OK(work(&digest));
    CHECK(digest == right && memory_stats().pool_used == used);
}

static inline void sweep(const char *name, job work, fault_kind kind) {
    uint64_t right = 0;
    uint64_t again = 0;
    CHECK_OK(work(&right));
    arm(kind, INT64_MAX);
    CHECK_OK(work(&again));
    const uint64_t count = disarm();
    const uint64_t stride = tries_every_fault ? 1 : (count + QUICK_FAULTS - 1) / QUICK_FAULTS;
    printf("%s: %" PRIu64 " operations of kind %d\n", name, count, kind);
    (void)fflush(stdout);
    CHECK(count > 0 && again == right);
    for (uint64_t nth = 1; nth <= count; nth += stride) try_fault(work, kind, nth, right);
}

#define SWEEP(work, ...)                                                                           \
    do {                                                                                           \
        const fault_kind kinds[] = {__VA_ARGS__};                                                  \
        for (size_t i = 0; i < HK_COUNT(kinds); i++) sweep(#work, work, kinds[i]);                 \
    } while (0)

#endif
