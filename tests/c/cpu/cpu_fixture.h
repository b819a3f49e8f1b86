/* The CPU device's table, used directly. Device memory is host memory there, so a test can look at
 * it without waiting and see what has not happened yet. */
#ifndef HK_TESTS_CPU_FIXTURE_H
#define HK_TESTS_CPU_FIXTURE_H

#include "check.h"
#include "cpu/device/blocks.h"

#define CU(call) CHECK(cu->call == CU_SUCCESS)
#define CU_GIVES(call, result) CHECK(cu->call == (result))

enum { CAPACITY = 64 * 1024 * 1024, POISON = HK_CPU_POISON_BYTE };

static const hk_driver *cu;

static inline void use_device(int ordinal) {
    cu_context *context = NULL;
    CU(context_retain(&context, ordinal));
    CU(context_set(context));
}

static inline void open_two_devices(void) {
    setenv("HOTKILN_CPU_DEVICES", "2", 1);
    setenv("HOTKILN_CPU_MEMORY", "67108864", 1);
    unsetenv("HOTKILN_CPU_POOLS");
    CHECK_OK(hk_cpu_driver(&cu));
    use_device(0);
}

static inline cu_address allocate(size_t size) {
    cu_address address = 0;
    CU(memory_alloc(&address, size));
    return address;
}

static inline cu_stream *new_stream(unsigned flags) {
    cu_stream *stream = NULL;
    CU(stream_create(&stream, flags));
    return stream;
}

static inline cu_event *recorded_on(cu_stream *stream) {
    cu_event *event = NULL;
    CU(event_create(&event, 0));
    CU(event_record(event, stream));
    return event;
}

static inline int peek(cu_address address) { return *(unsigned char *)hk_cpu_pointer(address); }

#endif
