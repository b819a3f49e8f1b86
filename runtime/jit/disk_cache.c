/* An entry is one file: a checksum of the rest, then the key and the parts, each after its size.
 * It is written under a temporary name and renamed, so nobody locks and nobody waits. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/callbacks.h"
#include "base/files.h"
#include "base/map.h"
#include "base/options.h"
#include "jit/cache.h"
#include "jit/eviction.h"

enum { DEFAULT_LIMIT = 256 << 20, MAX_ENTRY_SIZE = 1 << 30 };

static void warn_once(const char *folder, const char *problem) {
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_warned)) return;
    hk_log(HK_LOG_WARNING,
           "compiled kernels are not cached in %s: %s. Set HOTKILN_CACHE_DIR to a folder of your "
           "own, or HOTKILN_CACHE_SIZE=0.",
           folder, problem);
}

/* Bytes, or a number with K, M or G. */
static uint64_t size_limit(void) {
    static const char units[] = "kmg";
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    const char *setting = hk_environment("HOTKILN_CACHE_SIZE");
    if (!setting) return DEFAULT_LIMIT;
    char *end = NULL;
    uint64_t limit = strtoull(setting, &end, 10);
    const char *unit = *end ? strchr(units, *end | 0x20) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (unit) end++;
    if (*setting >= '0' && *setting <= '9' && limit < UINT64_MAX >> shift &&
        (!*end || strcasecmp(end, "B") == 0 || strcasecmp(end, "iB") == 0))
        return limit << shift;
    if (!atomic_flag_test_and_set(&has_warned))
        hk_log(HK_LOG_WARNING, "HOTKILN_CACHE_SIZE=%s is ignored: write it like 500M or 2G",
               setting);
    return DEFAULT_LIMIT;
}

static bool name_folder(char folder[PATH_MAX]) {
    const char *chosen = hk_environment("HOTKILN_CACHE_DIR");
    const char *caches = hk_environment("XDG_CACHE_HOME");
    const char *home = hk_environment("HOME");
    if (chosen) return snprintf(folder, PATH_MAX, "%s", chosen) < PATH_MAX;
    if (caches && *caches == '/')
        return snprintf(folder, PATH_MAX, "%s/hotkiln", caches) < PATH_MAX;
    return home && hk_is_folder(home) &&
           snprintf(folder, PATH_MAX, "%s/.cache/hotkiln", home) < PATH_MAX;
}

static bool make_folders(char *folder) {
    for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(folder, S_IRWXU);
        *slash = '/';
    }
    return mkdir(folder, S_IRWXU) == 0 || errno == EEXIST;
}

static bool name_entry(const char *folder, const hk_text *key, const char *kind,
                       char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/%016llx.%s" HK_ENTRY_SUFFIX, folder,
                    (unsigned long long)hk_hash(key->data, key->size), kind) < PATH_MAX;
}

/* An entry is code that will be run, so one that somebody else could have written is not used. */
static bool is_trusted(int file) {
    struct stat about;
    return fstat(file, &about) == 0 && S_ISREG(about.st_mode) &&
           (about.st_uid == geteuid() || about.st_uid == 0) &&
           !(about.st_mode & (S_IWGRP | S_IWOTH));
}

/* Judges the open file, since in a shared folder the name can come to mean another at any time. */
static bool read_entry(const char *path, hk_text *entry) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return false;
    bool is_read =
        is_trusted(file) && hk_file_read_open(file, path, MAX_ENTRY_SIZE, entry) == HK_OK;
    close(file);
    return is_read;
}

/* Steps over the next part. NULL if it does not fit. */
static const char *next_part(const hk_text *entry, size_t *at, uint64_t *size) {
    if (entry->size - *at < sizeof *size) return NULL;
    memcpy(size, entry->data + *at, sizeof *size);
    *at += sizeof *size;
    if (*size > entry->size - *at) return NULL;
    *at += *size;
    return entry->data + *at - *size;
}

static bool unpack(const hk_text *entry, const hk_text *key, hk_text *const *parts, size_t count) {
    uint64_t checksum = 0;
    uint64_t size = 0;
    size_t at = sizeof checksum;
    if (entry->size < at) return false;
    memcpy(&checksum, entry->data, at);
    if (checksum != hk_hash(entry->data + at, entry->size - at)) return false;
    const char *part = next_part(entry, &at, &size);
    if (!part || size != key->size || memcmp(part, key->data, size) != 0) return false;
    for (size_t i = 0; i < count; i++) {
        part = next_part(entry, &at, &size);
        if (part) hk_text_append_bytes(parts[i], part, size);
        if (!part || parts[i]->failed) return false;
    }
    return at == entry->size;
}

bool hk_disk_cache_get(const hk_text *key, const char *kind, hk_text *const *parts, size_t count) {
    char folder[PATH_MAX];
    char path[PATH_MAX];
    if (!size_limit() || !name_folder(folder) || !name_entry(folder, key, kind, path)) return false;
    hk_text entry = {0};
    bool is_hit = read_entry(path, &entry) && unpack(&entry, key, parts, count);
    hk_text_free(&entry);
    /* Eviction goes by this time. */
    if (is_hit) (void)utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
    for (size_t i = 0; i < count && !is_hit; i++) hk_text_free(parts[i]);
    return is_hit;
}

static void pack(hk_text *entry, const hk_text *key, hk_text *const *parts, size_t count) {
    uint64_t checksum = 0;
    hk_text_append_bytes(entry, &checksum, sizeof checksum);
    for (size_t i = 0; i <= count; i++) {
        const hk_text *part = i ? parts[i - 1] : key;
        uint64_t size = part->size;
        hk_text_append_bytes(entry, &size, sizeof size);
        hk_text_append_bytes(entry, part->data, part->size);
    }
    if (entry->failed) return;
    checksum = hk_hash(entry->data + sizeof checksum, entry->size - sizeof checksum);
    memcpy(entry->data, &checksum, sizeof checksum);
}

/* These return 0 or an errno. */

static int write_all(int file, const hk_text *entry) {
    /* Past this limit a write raises a signal, which would end the process. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && entry->size > limit.rlim_cur) return EFBIG;
    for (size_t done = 0; done < entry->size;) {
        ssize_t written = write(file, entry->data + done, entry->size - done);
        if (written < 0 && errno != EINTR) return errno;
        if (written > 0) done += (size_t)written;
    }
    return 0;
}

static int publish(const char *path, const hk_text *entry) {
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= PATH_MAX) return ENAMETOOLONG;
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0) return errno;
    int error = write_all(file, entry);
    if (close(file) != 0 && !error) error = errno;
    if (!error && rename(temporary, path) != 0) error = errno;
    if (error) (void)unlink(temporary);
    return error;
}

void hk_disk_cache_put(const hk_text *key, const char *kind, hk_text *const *parts, size_t count) {
    char folder[PATH_MAX];
    char path[PATH_MAX];
    uint64_t limit = size_limit();
    if (!limit) return;
    if (!name_folder(folder) || !name_entry(folder, key, kind, path)) {
        warn_once("any folder", "there is no home folder, or the path is too long");
        return;
    }
    hk_text entry = {0};
    pack(&entry, key, parts, count);
    if (!entry.failed && entry.size <= limit && entry.size <= MAX_ENTRY_SIZE) {
        int error = make_folders(folder) ? publish(path, &entry) : errno;
        if (error) warn_once(folder, strerror(error));
        (void)hk_cache_evict(folder, limit);
    }
    hk_text_free(&entry);
}

void hk_cache_get_info(hk_cache_info *info) {
    hk_cache_info full = {.limit = size_limit()};
    _Static_assert(sizeof full.folder >= PATH_MAX, "a folder's name must fit");
    if (!name_folder(full.folder)) full.folder[0] = '\0';
    const hk_cache_contents contents = hk_cache_evict(full.folder, UINT64_MAX);
    full.entries = contents.entries;
    full.size = contents.size;
    if (info) hk_options_write(info, info->struct_size, &full, sizeof full);
}

hk_status hk_cache_clear(void) {
    char folder[PATH_MAX];
    if (!name_folder(folder)) return HK_OK;
    const uint64_t left = hk_cache_evict(folder, 0).entries;
    if (!left) return HK_OK;
    return hk_fail(
        HK_ERROR_FILE,
        "%llu entries in %s cannot be removed: ask their owner, or set HOTKILN_CACHE_DIR",
        (unsigned long long)left, folder);
}
