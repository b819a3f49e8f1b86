#include "driver/places.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

#define IN_NVIDIA_13 "/cu13/lib"
#define IN_NVIDIA_12 "/cuda_nvrtc/lib"
#define WHEEL_13 "/nvidia" IN_NVIDIA_13
#define WHEEL_12 "/nvidia" IN_NVIDIA_12

static void add_place(hk_list *places, const char *folder, const char *tail) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s", folder, tail) < PATH_MAX)
        hk_list_add_once(places, path);
}

static void add_site(hk_list *places, const char *site) {
    add_place(places, site, WHEEL_13);
    add_place(places, site, WHEEL_12);
}

static void add_folder(hk_list *places, const char *folder) { add_place(places, folder, ""); }

static void add_toolkit(hk_list *places, const char *root) {
    add_place(places, root, "/lib64");
    add_place(places, root, "/lib");
}

/* Calls `add` for each item, and frees them. */
static void add_each(hk_list *places, hk_list *items, void (*add)(hk_list *, const char *)) {
    for (size_t i = 0; i < items->count; i++) add(places, items->items[i]);
    places->failed |= items->failed;
    hk_list_free(items);
}

static void add_python_prefix(hk_list *places, const char *prefix) {
    hk_list sites = {0};
    hk_glob(prefix, "{lib,lib64}/python3*/{site,dist}-packages", &sites);
    add_each(places, &sites, add_site);
}

static void add_user_site(hk_list *places, const char *home) {
    hk_list prefixes = {0};
    hk_glob(home, ".local", &prefixes);
    add_each(places, &prefixes, add_python_prefix);
}

static void add_variable(hk_list *places, const char *name, void (*add)(hk_list *, const char *)) {
    hk_list folders = {0};
    hk_list_split(&folders, hk_environment(name), ":");
    add_each(places, &folders, add);
}

/* A virtual environment's python is a link to its base's, so the link's own prefix comes first. */
static void add_prefix_of(hk_list *places, const char *program,
                          void (*add)(hk_list *, const char *)) {
    hk_list bins = {0};
    hk_list files = {0};
    hk_list prefixes = {0};
    hk_list_split(&bins, hk_environment("PATH"), ":");
    for (size_t i = 0; i < bins.count && !files.count; i++)
        if (bins.items[i][0] == '/') hk_glob(bins.items[i], program, &files);
    char target[PATH_MAX];
    if (files.count && realpath(files.items[0], target)) hk_list_add_once(&files, target);
    for (size_t i = 0; i < files.count; i++) {
        char *bin = hk_path_folder(files.items[i]);
        hk_list_adopt(&prefixes, bin ? hk_path_folder(bin) : NULL);
        free(bin);
    }
    add_each(places, &prefixes, add);
    hk_list_free(&files);
    hk_list_free(&bins);
}

/* The loader's cache ends in a table of NUL-terminated paths. Asking dlopen instead would map a
 * library of 100 MB that a cache hit never needs. */
static void add_loader_cache(hk_list *places) {
    static const char path[] = "/etc/ld.so.cache";
    static const char name[] = "/libnvrtc.so.";
    hk_text cache = {0};
    if (hk_is_file(path) && hk_file_read(path, (size_t)64 << 20, &cache) == HK_OK && cache.data) {
        char *end = cache.data + cache.size;
        for (char *at = cache.data; (at = memmem(at, (size_t)(end - at), name, strlen(name)));) {
            const char *before = memrchr(cache.data, 0, (size_t)(at - cache.data));
            *at = '\0';
            if (before && before[1] == '/') add_folder(places, before + 1);
        }
    }
    hk_text_free(&cache);
}

void hk_library_places(const hk_list *sites, hk_list *places) {
    for (size_t i = 0; i < sites->count; i++) add_site(places, sites->items[i]);
    add_variable(places, "PYTHONPATH", add_site);
    add_variable(places, "VIRTUAL_ENV", add_python_prefix);
    add_variable(places, "CONDA_PREFIX", add_python_prefix);
    add_variable(places, "CONDA_PREFIX", add_toolkit);
    add_variable(places, "CUDA_HOME", add_toolkit);
    add_variable(places, "CUDA_PATH", add_toolkit);
    add_variable(places, "LD_LIBRARY_PATH", add_folder);
    add_prefix_of(places, "python3", add_python_prefix);
    add_prefix_of(places, "nvcc", add_toolkit);
    hk_list toolkits = {0};
    hk_list_add(&toolkits, "/usr/local/cuda");
    hk_glob("", "{usr/local/cuda-*,opt/cuda}", &toolkits);
    add_each(places, &toolkits, add_toolkit);
    add_loader_cache(places);
    add_variable(places, "HOME", add_user_site);
    add_python_prefix(places, "/usr/local");
    add_python_prefix(places, "/usr");
}

void hk_library_places_under(const char *folder, hk_list *places) {
    add_folder(places, folder);
    add_toolkit(places, folder);
    add_site(places, folder);
    add_place(places, folder, IN_NVIDIA_13);
    add_place(places, folder, IN_NVIDIA_12);
}

/* The major version of the runtime's headers in `include`; 0 if they are not there. */
static int runtime_major(const char *include) {
    static const char macro[] = "#define CUDART_VERSION";
    char start[16384] = "";
    char *path = hk_format("%s/cuda_runtime_api.h", include);
    FILE *file = path ? fopen(path, "re") : NULL;
    free(path);
    if (!file) return 0;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    (void)fclose(file);
    const char *line = strstr(start, macro);
    return line ? (int)(strtol(line + strlen(macro), NULL, 10) / 1000) : 0;
}

static bool ends_with(const char *string, const char *tail) {
    size_t length = strlen(string);
    return length >= strlen(tail) && strcmp(string + length - strlen(tail), tail) == 0;
}

/* The include folders that belong with the library folder `place`. Returns their major version,
 * or 0 if nothing tells it. */
static int includes_beside(const char *place, hk_list *includes) {
    int major = ends_with(place, WHEEL_13) ? 13 : 0;
    char root[PATH_MAX];
    if (snprintf(root, sizeof root, "%s", place) >= PATH_MAX || !strchr(root, '/')) return 0;
    if (ends_with(place, WHEEL_12)) {
        major = 12;
        root[strlen(root) - strlen(IN_NVIDIA_12)] = '\0';
        hk_glob(root, "{cuda_runtime,cuda_cccl,cuda_nvcc,curand}/include", includes);
    } else {
        *strrchr(root, '/') = '\0';
        if (strcmp(root, "/usr/lib") == 0 || strcmp(root, "/lib") == 0) memcpy(root, "/usr", 5);
        hk_glob(root, "{.,targets/*}/include{,/cccl}", includes);
    }
    int stated = 0;
    for (size_t i = 0; i < includes->count && !stated; i++)
        stated = runtime_major(includes->items[i]);
    return stated ? stated : major;
}

/* A header of each part of CUDA that is packaged by itself. */
static const char *const landmarks[] = {"cuda_fp16.h", "crt/mma.h", "cuda/std/cstdint",
                                        "curand_kernel.h"};

/* Adds the folders that have a part which `found` lacks. */
static void add_missing_parts(const hk_list *folders, unsigned *found, hk_list *includes) {
    char path[PATH_MAX];
    for (size_t i = 0; i < folders->count; i++)
        for (size_t part = 0; part < HK_COUNT(landmarks); part++) {
            if (*found >> part & 1 || !hk_folder_has(folders->items[i], landmarks[part])) continue;
            *found |= 1U << part;
            if (realpath(folders->items[i], path)) hk_list_add_once(includes, path);
        }
}

void hk_header_places(const char *folder, int major, const hk_list *places, hk_list *includes) {
    const unsigned all = (1U << HK_COUNT(landmarks)) - 1;
    unsigned found = 0;
    for (size_t i = 0; i <= places->count && found != all; i++) {
        hk_list folders = {0};
        int theirs = includes_beside(i ? places->items[i - 1] : folder, &folders);
        if (theirs == major || (i == 0 && !theirs)) add_missing_parts(&folders, &found, includes);
        includes->failed |= folders.failed;
        hk_list_free(&folders);
    }
}
