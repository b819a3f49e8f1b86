/* Assertions for the C tests. A failed one ends the program. */
#ifndef HK_TESTS_CHECK_H
#define HK_TESTS_CHECK_H

#include <hotkiln/status.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_SKIPPED = 77 };

static inline _Noreturn void check_failed(const char *file, int line, const char *what) {
    (void)fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, what, hk_last_error());
    (void)fflush(NULL);
    _Exit(EXIT_FAILURE);
}

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_OK(call) CHECK((call) == HK_OK)

/* The call fails with that status, and its message contains `words`. */
#define CHECK_FAILS(call, status, words) CHECK((call) == (status) && strstr(hk_last_error(), words))

#define RUN(test) (puts(#test), (void)fflush(stdout), test())

#endif
