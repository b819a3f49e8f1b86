/* Errors, the library's version, and the callbacks through which it talks to the application.
 *
 * Throughout the API: handles are reference-counted, releasing NULL is harmless, outputs come last
 * and are NULL on failure, and every function may be called from any thread.
 *
 * A later release can add enumerators, and members to two kinds of struct: one that begins with
 * `struct_size`, and one that only the library makes, whose comment says that it grows. Any other
 * struct is final. An option struct starts from its `_init` macro, which sets its size. */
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
    HK_ERROR_INTERRUPTED = 11, /* the interrupt callback asked to stop */
    HK_ERROR_OVERFLOW = 12,    /* an integer is out of the range of the dtype that it has to take */
    HK_ERROR_LINALG = 13,      /* a matrix is singular, or is not square */
    HK_ERROR_AXIS = 14         /* an array has no axis of that number */
} hk_status;

/* The message of this thread's last failure. Valid until the thread's next failure. */
HK_API const char *hk_last_error(void);

typedef enum hk_fault_kind {
    HK_FAULT_OTHER = 0, /* the message says what, or the device cannot tell */
    HK_FAULT_OUT_OF_BOUNDS = 1,
    HK_FAULT_MISALIGNED = 2,
    HK_FAULT_USE_AFTER_FREE = 3,
    HK_FAULT_INVALID_ADDRESS = 4, /* a null pointer, or an address in no allocation */
    HK_FAULT_FORBIDDEN = 5,       /* a write to constant memory, an atomic on local memory */
    HK_FAULT_ASSERT = 6,
    HK_FAULT_TRAP = 7,
    HK_FAULT_RACE = 8,
    HK_FAULT_UNINITIALIZED = 9,
    HK_FAULT_BARRIER = 10 /* threads diverge at a barrier, or it can never complete */
} hk_fault_kind;

typedef enum hk_fault_access {
    HK_FAULT_NO_ACCESS = 0,
    HK_FAULT_READ = 1,
    HK_FAULT_WRITE = 2,
    HK_FAULT_ATOMIC = 3
} hk_fault_access;

typedef enum hk_fault_space {
    HK_SPACE_UNKNOWN = 0,
    HK_SPACE_GLOBAL = 1,
    HK_SPACE_SHARED = 2,
    HK_SPACE_LOCAL = 3,
    HK_SPACE_CONSTANT = 4,
    HK_SPACE_PARAMETER = 5
} hk_fault_space;

/* A line of source, and the chain of calls that it was inlined through. Only ever grows. */
typedef struct hk_source_line {
    const char *file;
    int64_t line;
    const char *text;                        /* NULL if the source is not at hand */
    const struct hk_source_line *inlined_at; /* NULL for the outermost */
} hk_source_line;

/* Where and how a kernel failed. What the device cannot tell is NULL, -1 or an enum's 0. Only ever
 * grows. */
typedef struct hk_fault {
    const char *kernel;
    const char *file;
    int64_t line;
    int64_t thread[3];
    int64_t block[3];

    hk_fault_kind kind;
    const char *description;      /* what went wrong, without where */
    const hk_source_line *source; /* from the innermost line; `file` and `line` are one of these */
    int64_t count;                /* of faults in the launch, this one included */

    hk_fault_access access;
    hk_fault_space space;
    int64_t size;         /* of the access, in bytes */
    const char *variable; /* the parameter or variable that the pointer came from */
    int64_t argument;     /* its place in the launch, from 1 */
    int64_t extent;       /* its size in bytes */
    int64_t offset;       /* of the access from its start; means nothing without `extent` */

    /* The earlier side of a race, or a thread that is elsewhere at a barrier. */
    const struct hk_fault *other;
} hk_fault;

/* The details of this thread's last failure, or NULL if it was no HK_ERROR_KERNEL_FAULT. */
HK_API const hk_fault *hk_last_fault(void);

HK_API const char *hk_version(void);

typedef enum hk_log_level { HK_LOG_WARNING = 0, HK_LOG_INFO = 1, HK_LOG_DEBUG = 2 } hk_log_level;

typedef void (*hk_log_callback)(hk_log_level level, const char *line, void *user);
typedef void (*hk_print_callback)(const char *text, size_t size, void *user);
typedef bool (*hk_interrupt_callback)(void *user);

/* Callbacks run on the thread that called the library, or on those of an hk_dataset. They must not
 * call into the library. */

/* Receives warnings, and more if HOTKILN_LOG is "info" or "debug". By default they are dropped. */
HK_API void hk_set_log_callback(hk_log_callback callback, void *user);

/* Receives what kernels print on the CPU device. By default that goes to stdout, as on a GPU. */
HK_API void hk_set_print_callback(hk_print_callback callback, void *user);

/* Polled during long waits. Returning true ends the call with HK_ERROR_INTERRUPTED. */
HK_API void hk_set_interrupt_callback(hk_interrupt_callback callback, void *user);

#endif
