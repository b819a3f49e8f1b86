/* Setting this thread's error, and the one cleanup idiom. */
#ifndef HK_BASE_ERROR_H
#define HK_BASE_ERROR_H

#include <hotkiln/status.h>

#define HK_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define HK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The arguments may include hk_last_error(), to add context to it. */
void hk_set_error(const char *format, ...) HK_PRINTF(1);

/* A fault of which nothing is known yet. */
hk_fault hk_blank_fault(void);

/* As messages call it. */
const char *hk_access_name(hk_fault_access access);

/* Like hk_set_error, with the details for hk_last_fault. Copies all that they point to. */
void hk_set_fault(const hk_fault *fault, const char *format, ...) HK_PRINTF(2);

/* Macros, so that static analysis sees which status comes back. */
#define hk_fail(status, ...) (hk_set_error(__VA_ARGS__), (status))
#define hk_fail_fault(fault, ...) (hk_set_fault(fault, __VA_ARGS__), HK_ERROR_KERNEL_FAULT)
#define hk_fail_host_memory() hk_fail(HK_ERROR_OUT_OF_MEMORY, "out of host memory")

/* A thread's error, lifted out so that it can be kept or handed to another thread. */
typedef struct hk_error hk_error;
hk_error *hk_error_take(void);
void hk_error_restore(hk_error *error); /* takes ownership */
void hk_error_free(hk_error *error);

/* These need `hk_status status` and a `done:` label. */
#define HK_TRY(call)                                                                               \
    do {                                                                                           \
        status = (call);                                                                           \
        if (status != HK_OK) goto done;                                                            \
    } while (0)

#define HK_REQUIRE(condition, failure, ...)                                                        \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            status = hk_fail(failure, __VA_ARGS__);                                                \
            goto done;                                                                             \
        }                                                                                          \
    } while (0)

#define HK_REQUIRE_MEMORY(pointer) HK_REQUIRE(pointer, HK_ERROR_OUT_OF_MEMORY, "out of host memory")
#define HK_REQUIRE_ARG(pointer)                                                                    \
    HK_REQUIRE(pointer, HK_ERROR_VALUE, "%s: `%s` is NULL", __func__, #pointer)

#endif
