#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static hk_status check_size(const char *path, size_t size, size_t limit) {
    if (size <= limit) return HK_OK;
    return hk_fail(HK_ERROR_FILE, "%s is larger than the limit of %zu bytes", path, limit);
}

hk_status hk_file_read_open(int file, const char *path, size_t limit, hk_text *content) {
    hk_status status = HK_OK;
    struct stat about;
    if (fstat(file, &about) == 0) HK_TRY(check_size(path, (size_t)about.st_size, limit));
    for (size_t total = 0;;) {
        char chunk[16384];
        ssize_t size = read(file, chunk, sizeof chunk);
        if (size == 0) break;
        if (size < 0 && errno == EINTR) continue;
        HK_REQUIRE(size > 0, HK_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
        total += (size_t)size;
        HK_TRY(check_size(path, total, limit)); /* a pipe has no size, and a file can grow */
        hk_text_append_bytes(content, chunk, (size_t)size);
    }
    status = hk_text_status(content);
done:
    return status;
}

hk_status hk_file_read(const char *path, size_t limit, hk_text *content) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return hk_fail(HK_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    hk_status status = hk_file_read_open(file, path, limit, content);
    close(file);
    return status;
}

void hk_file_append_stamp(const char *path, hk_text *stamp) {
    struct stat about = {0};
    (void)stat(path, &about);
    hk_text_appendf(stamp, "%s %lld %lld.%ld\n", path, (long long)about.st_size,
                    (long long)about.st_mtim.tv_sec, about.st_mtim.tv_nsec);
}

bool hk_is_file(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

bool hk_is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool hk_folder_has(const char *folder, const char *file) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, file) < PATH_MAX && hk_is_file(path);
}

char *hk_path_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash) return strdup(".");
    return strndup(path, slash == path ? 1 : (size_t)(slash - path));
}

char *hk_path_absolute(const char *path) {
    char here[PATH_MAX];
    if (path[0] == '/' || !getcwd(here, sizeof here)) return strdup(path);
    return strcmp(path, ".") == 0 ? strdup(here) : hk_format("%s/%s", here, path);
}

const char *hk_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void hk_glob(const char *folder, const char *pattern, hk_list *paths) {
    hk_text whole = {0};
    for (const char *at = folder; *at; at++) {
        if (strchr("*?[]{}\\", *at)) hk_text_append(&whole, "\\");
        hk_text_append_bytes(&whole, at, 1);
    }
    hk_text_appendf(&whole, "/%s", pattern);
    glob_t found = {0};
    if (whole.failed)
        paths->failed = true;
    else if (glob(whole.data, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++) hk_list_add_once(paths, found.gl_pathv[i]);
    globfree(&found);
    hk_text_free(&whole);
}

const char *hk_environment(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}
