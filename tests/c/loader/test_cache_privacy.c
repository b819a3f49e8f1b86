/* An entry is code that will be run, so nobody else may read, plant or redirect one. */
#include <pthread.h>
#include <stdatomic.h>

#include "base/files.h"
#include "jit/cache.h"
#include "jit/scratch.h"

enum { NOBODY = 65534 };

static hk_text key;
static char entry[PATH_MAX];

static void put(const char *content) {
    hk_text part = {0};
    hk_list files = {0};
    hk_text_append(&part, content);
    hk_disk_cache_put(&key, "code", (hk_text *const[]){&part}, 1);
    hk_glob("home/.cache/hotkiln", "*", &files);
    CHECK(files.count == 1);
    (void)snprintf(entry, sizeof entry, "%s", files.items[0]);
    hk_list_free(&files);
    hk_text_free(&part);
}

static bool gives(const char *content) {
    hk_text part = {0};
    const bool is_given = hk_disk_cache_get(&key, "code", (hk_text *const[]){&part}, 1) &&
                          strcmp(hk_text_string(&part), content) == 0;
    hk_text_free(&part);
    return is_given;
}

static void start_with(const char *content) {
    umask(0);
    CHECK(clearenv() == 0 && mkdir("home", 0755) == 0 && setenv("HOME", "home", 1) == 0);
    hk_text_append(&key, "../../../outside");
    put(content);
    CHECK(gives(content));
}

static mode_t mode_of(const char *path) {
    struct stat about;
    CHECK(lstat(path, &about) == 0);
    return about.st_mode & 0777;
}

static void all_is_private_whatever_the_umask(void) {
    start_with("ours");
    CHECK(mode_of("home/.cache") == 0700 && mode_of("home/.cache/hotkiln") == 0700);
    CHECK(mode_of(entry) == 0600 && !strstr(entry, "outside"));
}

static void an_entry_that_others_can_write_is_a_miss(void) {
    start_with("ours");
    CHECK(chmod(entry, 0620) == 0 && !gives("ours"));
    CHECK(chmod(entry, 0602) == 0 && !gives("ours"));
    CHECK(chmod(entry, 0644) == 0 && gives("ours"));
}

static void another_users_entry_is_a_miss(void) {
    start_with("theirs");
    if (chown(entry, NOBODY, NOBODY) != 0 || geteuid() == NOBODY) {
        puts("  skipped: only root can give a file away");
        return;
    }
    CHECK(!gives("theirs"));
}

static void a_link_is_neither_read_nor_written_through(void) {
    start_with("elsewhere");
    CHECK(rename(entry, "elsewhere") == 0 && symlink(in_scratch("elsewhere"), entry) == 0);
    CHECK(!gives("elsewhere"));
    put("ours");
    CHECK(gives("ours"));
    CHECK(rename("elsewhere", entry) == 0 && gives("elsewhere"));
}

static void a_pipe_is_not_waited_for(void) {
    start_with("ours");
    CHECK(unlink(entry) == 0 && mkfifo(entry, 0600) == 0 && !gives("ours"));
}

static atomic_int swaps;

enum { SWAPS = 4000 };

static void *swap_entries(void *unused) {
    for (; swaps < SWAPS; swaps++)
        CHECK(link(swaps % 2 ? "ours" : "theirs", "next") == 0 && rename("next", entry) == 0);
    return unused;
}

static void an_entry_that_is_swapped_in_after_the_check_is_a_miss(void) {
    pthread_t thread;
    start_with("theirs");
    CHECK(chmod(entry, 0666) == 0 && rename(entry, "theirs") == 0);
    put("ours");
    CHECK(link(entry, "ours") == 0 && pthread_create(&thread, NULL, swap_entries, NULL) == 0);
    while (swaps < SWAPS) CHECK(!gives("theirs"));
    CHECK(pthread_join(thread, NULL) == 0 && gives("ours"));
}

int main(void) {
    RUN_ALONE(all_is_private_whatever_the_umask);
    RUN_ALONE(an_entry_that_others_can_write_is_a_miss);
    RUN_ALONE(another_users_entry_is_a_miss);
    RUN_ALONE(a_link_is_neither_read_nor_written_through);
    RUN_ALONE(a_pipe_is_not_waited_for);
    RUN_ALONE(an_entry_that_is_swapped_in_after_the_check_is_a_miss);
    return 0;
}
