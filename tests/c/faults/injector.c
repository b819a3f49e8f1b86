#include "faults/injector.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/device.h"

enum { CU_ERROR_UNKNOWN = 999 };

static atomic_int armed_kind = FAULT_KIND_COUNT;
static atomic_uint_least64_t seen, failing;
static _Thread_local bool is_in_driver;

void arm(fault_kind kind, uint64_t nth) {
    seen = 0;
    failing = nth;
    armed_kind = (int)kind;
}

uint64_t disarm(void) {
    armed_kind = FAULT_KIND_COUNT;
    return seen;
}

static bool fails(fault_kind kind) {
    if (armed_kind != (int)kind) return false;
    const uint64_t number = ++seen;
    return number == failing || (number > failing && kind == DEVICE_ALLOCATION);
}

static bool allocation_fails(void) {
    return fails(is_in_driver ? DRIVER_ALLOCATION : HOST_ALLOCATION);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl37-c,cert-dcl51-cpp):
 * the linker sets the names, and the macro's arguments are parts of declarators */
#define WRAP(type, name, parameters, arguments, condition, error, failure)                         \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        if (!(condition)) return __real_##name arguments;                                          \
        errno = error;                                                                             \
        return failure;                                                                            \
    }
#define ALLOCATOR(type, name, parameters, arguments)                                               \
    WRAP(type, name, parameters, arguments, allocation_fails(), ENOMEM, NULL)
#define FILE_CALL(type, name, parameters, arguments, failure)                                      \
    WRAP(type, name, parameters, arguments, fails(FILE_OPERATION), EIO, failure)

/* clang-format off */
ALLOCATOR(void *, malloc, (size_t size), (size))
ALLOCATOR(void *, calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(void *, realloc, (void *old, size_t size), (old, size))
ALLOCATOR(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(char *, strdup, (const char *text), (text))
ALLOCATOR(char *, strndup, (const char *text, size_t size), (text, size))

FILE_CALL(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode), -1)
FILE_CALL(FILE *, fopen, (const char *path, const char *mode), (path, mode), NULL)
FILE_CALL(ssize_t, read, (int file, void *data, size_t size), (file, data, size), -1)
FILE_CALL(ssize_t, write, (int file, const void *data, size_t size), (file, data, size), -1)
FILE_CALL(int, mkostemp, (char *pattern, int flags), (pattern, flags), -1)
FILE_CALL(int, rename, (const char *from, const char *to), (from, to), -1)
FILE_CALL(int, mkdir, (const char *path, mode_t mode), (path, mode), -1)
FILE_CALL(DIR *, opendir, (const char *path), (path), NULL)
FILE_CALL(int, stat, (const char *path, struct stat *about), (path, about), -1)
FILE_CALL(int, fstat, (int file, struct stat *about), (file, about), -1)
FILE_CALL(char *, realpath, (const char *path, char *whole), (path, whole), NULL)
FILE_CALL(char *, getcwd, (char *path, size_t size), (path, size), NULL)
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl37-c,cert-dcl51-cpp) */

/* Every entry takes at most eleven integers or pointers, which all travel alike. */
#define WORDS                                                                                      \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g,     \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k
typedef void (*any_function)(void);
typedef cu_result (*any_entry)(WORDS);

static const hk_driver *real;

/* What a release fails to free is the driver's leak, so these fail only after their work. */
static bool releases(const char *member) {
    return strstr(member, "_free") || strstr(member, "_destroy") || strstr(member, "_unload");
}

static cu_result forward(const char *member, any_function entry, WORDS) {
    if (strstr(member, "_alloc") && fails(DEVICE_ALLOCATION)) return CU_ERROR_OUT_OF_MEMORY;
    const bool is_failing = fails(DRIVER_CALL);
    if (is_failing && !releases(member)) return CU_ERROR_UNKNOWN;
    const bool was_in_driver = is_in_driver;
    is_in_driver = true;
    const cu_result result = ((any_entry)entry)(a, b, c, d, e, f, g, h, i, j, k);
    is_in_driver = was_in_driver;
    return is_failing ? CU_ERROR_UNKNOWN : result;
}

#define FORWARDER(member, symbol, required, parameters)                                            \
    static cu_result forward_##member(WORDS) {                                                     \
        return forward(#member, (any_function)real->member, a, b, c, d, e, f, g, h, i, j, k);      \
    }
HK_DRIVER_FUNCTIONS(FORWARDER)

void inject_into(hk_device *device) {
    static hk_driver table;
    real = device->driver;
    table = *real;
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define REPLACE(member, symbol, required, parameters)                                              \
    table.member = (cu_result(*) parameters)(any_function)forward_##member;
    /* NOLINTEND(bugprone-macro-parentheses) */
    HK_DRIVER_FUNCTIONS(REPLACE)
    device->driver = &table;
}
