/* A temporary working folder, and running a test in a process of its own. */
#ifndef HK_TESTS_JIT_SCRATCH_H
#define HK_TESTS_JIT_SCRATCH_H

#include <ftw.h>
#include <hotkiln/program.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static char scratch[PATH_MAX];

static inline void enter_scratch(void) {
    const char *parent = getenv("TMPDIR");
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s/hotkiln-test-XXXXXX",
                   parent && *parent ? parent : "/tmp");
    CHECK(mkdtemp(name) && realpath(name, scratch) && chdir(scratch) == 0);
}

static inline int remove_entry(const char *path, const struct stat *about, int kind,
                               struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static inline void leave_scratch(void) {
    CHECK(chdir("/") == 0 && nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0);
}

/* The absolute path, which the next call overwrites. */
static inline const char *in_scratch(const char *path) {
    static char whole[2 * PATH_MAX];
    (void)snprintf(whole, sizeof whole, "%s/%s", scratch, path);
    return whole;
}

/* Makes the folders on the way. */
static inline void write_bytes(const char *path, const void *bytes, size_t size) {
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        (void)mkdir(folder, 0755);
    }
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static inline void write_file(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

static inline pid_t start_child(void (*work)(void)) {
    (void)fflush(NULL);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child) return child;
    alarm(120);
    work();
    exit(EXIT_SUCCESS);
}

static inline void finish_child(pid_t child) {
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static inline void in_child(void (*work)(void)) { finish_child(start_child(work)); }

/* For a test that needs a process in which nothing has been searched for or cached yet. */
#define RUN_ALONE(test) (puts(#test), enter_scratch(), in_child(test), leave_scratch())

static inline hk_target target_of(int sm, int driver_version) {
    hk_target target;
    hk_target_init(&target);
    target.sm = sm;
    target.driver_version = driver_version;
    return target;
}

static inline hk_cache_stats cache_stats(void) {
    hk_cache_stats stats = {.struct_size = sizeof stats};
    hk_cache_get_stats(&stats);
    return stats;
}

#endif
