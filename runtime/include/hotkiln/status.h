/* Errors, the library's version, and the callbacks through which it talks to the application.
 *
 * Throughout the API: handles are reference-counted, releasing NULL is harmless, outputs come last
 * and are NULL on failure, and every function may be called from any thread.
 *
 * An option struct starts from its `_init` macro, which tells the library how large the caller's
 * struct is. So a struct can grow without breaking programs that are already built. */
#ifndef HOTKILN_STATUS_H
#define HOTKILN_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef HK_API
#ifdef __cplusplus
#define HK_API extern "C" __attribute__((visibility("default")))
#else
#define HK_API __attribute__((visibility("default")))
#endif
#endif

typedef enum hk_status {
    HK_OK = 0,
    HK_ERROR_VALUE = 1,        /* an argument has the right type and a bad value */
    HK_ERROR_TYPE = 2,         /* an argument has the wrong type, or one is missing */
    HK_ERROR_INDEX = 3,        /* an index is out of range */
    HK_ERROR_NOT_FOUND = 4,    /* a module has no kernel or global of that name */
    HK_ERROR_FILE = 5,         /* a file cannot be read or written */
    HK_ERROR_COMPILE = 6,      /* a source does not compile, link or load */
    HK_ERROR_KERNEL_FAULT = 7, /* a kernel failed while it ran: see hk_last_fault */
    HK_ERROR_DEVICE = 8,       /* the driver, the compiler or the device cannot be used */
    HK_ERROR_NO_GPU = 9,       /* this machine has no GPU */
    HK_ERROR_OUT_OF_MEMORY = 10,
    HK_ERROR_INTERRUPTED = 11 /* the interrupt callback asked to stop */
} hk_status;

/* The message of this thread's last failure. Valid until the thread's next failure. */
HK_API const char *hk_last_error(void);

/* Where a kernel failed. What the device cannot tell is NULL or -1. Only ever grows. */
typedef struct hk_fault {
    const char *kernel;
    const char *file;
    int64_t line;
    int64_t thread[3];
    int64_t block[3];
} hk_fault;

/* The details of this thread's last failure, or NULL if it was no HK_ERROR_KERNEL_FAULT. */
HK_API const hk_fault *hk_last_fault(void);

HK_API const char *hk_version(void);

typedef enum hk_log_level { HK_LOG_WARNING = 0, HK_LOG_INFO = 1, HK_LOG_DEBUG = 2 } hk_log_level;

typedef void (*hk_log_callback)(hk_log_level level, const char *line, void *user);
typedef void (*hk_print_callback)(const char *text, size_t size, void *user);
typedef bool (*hk_interrupt_callback)(void *user);

/* Callbacks run on the thread that called the library, and must not call into it. */

/* Receives warnings, and more if HOTKILN_LOG is "info" or "debug". By default they are dropped. */
HK_API void hk_set_log_callback(hk_log_callback callback, void *user);

/* Receives what kernels print on the CPU device. By default that goes to stdout, as on a GPU. */
HK_API void hk_set_print_callback(hk_print_callback callback, void *user);

/* Polled during long waits. Returning true ends the call with HK_ERROR_INTERRUPTED. */
HK_API void hk_set_interrupt_callback(hk_interrupt_callback callback, void *user);

#endif
