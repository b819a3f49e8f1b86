/* What the runtime's tests share: the default device, and short ways to use it. */
#ifndef HK_TESTS_CORE_FIXTURE_H
#define HK_TESTS_CORE_FIXTURE_H

#include <hotkiln/hotkiln.h>

#include "base/error.h"
#include "builtin/builtin.h"
#include "check.h"
#include "jit/scratch.h"

static hk_device *device;
static hk_stream *stream;
static hk_module *module;

/* `source` may be NULL. */
static inline void set_up(const char *source) {
    CHECK_OK(hk_device_open_default(true, &device));
    CHECK_OK(hk_stream_default(device, &stream));
    if (source) CHECK_OK(hk_module_compile(device, source, NULL, &module));
}

static inline bool on_gpu(void) { return hk_device_get_properties(device)->kind == HK_DEVICE_GPU; }

/* For tests of what checked mode changes on purpose: launches wait, and faults come at once. */
static inline bool launches_are_unchecked(void) {
    const char *value = getenv("HOTKILN_CHECKED");
    return !value || strcmp(value, "1") != 0;
}

/* Borrowed from `module`. */
static inline hk_kernel *kernel_named(const char *name) {
    hk_kernel *kernel = NULL;
    CHECK_OK(hk_module_kernel(module, name, &kernel));
    hk_kernel_release(kernel);
    return kernel;
}

static inline hk_launch_options geometry(int64_t blocks, int64_t threads) {
    hk_launch_options options;
    hk_launch_options_init(&options);
    options.grid[0] = blocks;
    options.block[0] = threads;
    return options;
}

/* One thread. */
#define LAUNCH_ON(on, name, ...)                                                                   \
    hk_kernel_launch(kernel_named(name), on, NULL, HK_ARGS(__VA_ARGS__))
#define LAUNCH(name, ...) LAUNCH_ON(stream, name, __VA_ARGS__)

static inline hk_stream *new_stream(void) {
    hk_stream *created = NULL;
    CHECK_OK(hk_stream_create(device, &created));
    return created;
}

static inline hk_buffer *new_zeros(hk_stream *on, hk_memory_kind kind, uint64_t size) {
    hk_buffer *buffer = NULL;
    CHECK_OK(hk_buffer_create(on, kind, size, &buffer));
    CHECK_OK(hk_buffer_fill(on, buffer, 0, 0, size));
    return buffer;
}

static inline hk_arg ints(hk_buffer *buffer) { return hk_arg_buffer(buffer, HK_INT32); }

static inline int32_t first_int(hk_stream *on, hk_buffer *buffer) {
    int32_t value = 0;
    CHECK_OK(hk_buffer_download(on, buffer, 0, sizeof value, &value));
    return value;
}

static inline hk_memory_stats memory_stats(void) {
    hk_memory_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(hk_memory_get_stats(device, &stats));
    return stats;
}

static inline bool error_has(const char *words) { return strstr(hk_last_error(), words) != NULL; }

/* Seeded, so that a failure repeats. */
static inline uint32_t random_below(uint64_t *state, uint32_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % bound;
}

/* A child can use a device only if this process has not yet. */
#define RUN_IN_CHILD(test) (puts(#test), in_child(test))

#endif
