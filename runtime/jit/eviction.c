#include "jit/eviction.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

enum { STALE_SECONDS = 600, HASH_DIGITS = 16 };

typedef struct entry {
    char name[48];
    uint64_t size;
    double last_use;
} entry;

/* What follows the suffix; NULL if the file is not the cache's. */
static const char *after_suffix(const char *name) {
    if (strspn(name, "0123456789abcdef") != HASH_DIGITS || name[HASH_DIGITS] != '.' ||
        strlen(name) >= sizeof((entry){0}).name)
        return NULL;
    const char *suffix = strstr(name + HASH_DIGITS + 1, HK_ENTRY_SUFFIX);
    return suffix ? suffix + strlen(HK_ENTRY_SUFFIX) : NULL;
}

static int oldest_first(const void *left, const void *right) {
    double a = ((const entry *)left)->last_use;
    double b = ((const entry *)right)->last_use;
    return (a > b) - (a < b);
}

hk_cache_contents hk_cache_evict(const char *folder, uint64_t limit) {
    DIR *listing = opendir(folder);
    if (!listing) return (hk_cache_contents){0};
    int descriptor = dirfd(listing);
    entry *entries = NULL;
    size_t count = 0;
    size_t capacity = 0;
    uint64_t total = 0;
    for (struct dirent *file; descriptor >= 0 && (file = readdir(listing));) {
        const char *tail = after_suffix(file->d_name);
        struct stat about;
        if (!tail || fstatat(descriptor, file->d_name, &about, AT_SYMLINK_NOFOLLOW) != 0) continue;
        if (strlen(tail) == strlen(".XXXXXX") && time(NULL) - about.st_mtime > STALE_SECONDS)
            (void)unlinkat(descriptor, file->d_name, 0);
        if (*tail) continue;
        if (hk_reserve((void *)&entries, &capacity, count + 1, sizeof *entries) != HK_OK) break;
        entry *next = &entries[count++];
        memcpy(next->name, file->d_name, strlen(file->d_name) + 1);
        next->size = (uint64_t)about.st_size;
        next->last_use = (double)about.st_mtim.tv_sec + (double)about.st_mtim.tv_nsec * 1e-9;
        total += next->size;
    }
    hk_cache_contents left = {count, total};
    if (entries && total > limit) qsort(entries, count, sizeof *entries, oldest_first);
    for (size_t i = 0; entries && i < count && (left.size > limit || !limit); i++) {
        if (unlinkat(descriptor, entries[i].name, 0) != 0 && errno != ENOENT) continue;
        left.entries--;
        left.size -= entries[i].size;
    }
    free(entries);
    closedir(listing);
    return left;
}
