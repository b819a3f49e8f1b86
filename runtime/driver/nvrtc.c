#include "driver/nvrtc.h"

#include <limits.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/options.h"
#include "driver/library.h"
#include "driver/locks.h"
#include "driver/places.h"

/* All of these need hk_jit_lock. */
static hk_list sites;
static hk_list places;
static hk_compiler *compilers; /* in order of preference */
static hk_compiler *retired;   /* found by earlier searches, and perhaps still in use */
static bool search_is_current;

static const hk_import imports[] = {
#define IMPORT(member, symbol, parameters) {#symbol, offsetof(hk_nvrtc, member), true},
    HK_NVRTC_FUNCTIONS(IMPORT)
#undef IMPORT
};

static void find_builtins(const char *library, int major, hk_list *builtins) {
    char *folder = hk_path_folder(library);
    char *pattern = hk_format("libnvrtc-builtins.so.%d.*", major);
    if (folder && pattern) hk_glob(folder, pattern, builtins);
    free(pattern);
    free(folder);
}

/* Returns what is wrong with the library, or NULL. */
static const char *open_library(hk_compiler *compiler, int *version) {
    hk_nvrtc *nvrtc = &compiler->nvrtc;
    void *library = dlopen(compiler->info.path, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return dlerror();
    int major = 0;
    int minor = 0;
    if (hk_library_import(library, imports, HK_COUNT(imports), nvrtc) ||
        nvrtc->version(&major, &minor) != NVRTC_SUCCESS || major < 12)
        return "it is not NVRTC 12 or later";
    if (nvrtc->arch_count(&nvrtc->supported_count) != NVRTC_SUCCESS ||
        nvrtc->supported_count > HK_MAX_ARCHS || nvrtc->archs(nvrtc->supported) != NVRTC_SUCCESS)
        return "it does not list its architectures";
    /* Some builds do not find their builtins unless these are loaded already. */
    hk_list builtins = {0};
    find_builtins(compiler->info.path, major, &builtins);
    for (size_t i = 0; i < builtins.count; i++)
        (void)dlopen(builtins.items[i], RTLD_LAZY | RTLD_LOCAL);
    hk_list_free(&builtins);
    *version = major * 1000 + minor * 10;
    return NULL;
}

static void load(hk_compiler *compiler) {
    if (compiler->is_loaded || compiler->defect) return;
    int version = 0;
    const char *defect = open_library(compiler, &version);
    compiler->is_loaded = !defect;
    if (defect) compiler->defect = strdup(defect);
    if (!compiler->info.version) compiler->info.version = version;
}

hk_status hk_compiler_load(hk_compiler *compiler) {
    hk_status status = HK_OK;
    hk_jit_lock();
    load(compiler);
    HK_REQUIRE_MEMORY(compiler->is_loaded || compiler->defect);
    HK_REQUIRE(compiler->is_loaded, HK_ERROR_DEVICE, "cannot load %s: %s", compiler->info.path,
               compiler->defect);
done:
    hk_jit_unlock();
    return status;
}

/* 12080 for a name that ends in ".so.12.8" or ".so.12.8.93"; else 0. */
static int version_in_name(const char *path, int *major) {
    const char *suffix = strstr(hk_path_name(path), ".so.");
    char *end = NULL;
    *major = suffix ? (int)(strtoul(suffix + 4, &end, 10) % 1000) : 0;
    if (*major < 12 || *end != '.') return 0;
    return *major * 1000 + (int)(strtoul(end + 1, NULL, 10) % 100) * 10;
}

/* A wheel's library has no minor version in its name, but its builtins do. */
static int version_of_file(const char *path) {
    int major = 0;
    int version = version_in_name(path, &major);
    hk_list builtins = {0};
    if (!version) find_builtins(path, major, &builtins);
    if (builtins.count == 1) version = version_in_name(builtins.items[0], &major);
    hk_list_free(&builtins);
    return version;
}

static hk_status add_compiler(const char *file) {
    char path[PATH_MAX];
    if (!realpath(file, path)) return HK_OK;
    hk_compiler **end = &compilers;
    for (; *end; end = &(*end)->next)
        if (strcmp((*end)->info.path, path) == 0) return HK_OK;
    hk_compiler *compiler = calloc(1, sizeof *compiler + strlen(path) + 1);
    if (!compiler) return hk_fail_host_memory();
    compiler->info.path = memcpy(compiler + 1, path, strlen(path) + 1);
    compiler->info.version = version_of_file(path);
    if (!compiler->info.version) load(compiler);
    hk_file_append_stamp(path, &compiler->stamp);
    *end = compiler;
    return hk_text_status(&compiler->stamp);
}

/* Where a search looks for the library; headers can come from any of `places`. */
static void list_searched(hk_list *searched) {
    const char *chosen = hk_environment("HOTKILN_NVRTC");
    if (!chosen)
        for (size_t i = 0; i < places.count; i++) hk_list_add(searched, places.items[i]);
    else if (hk_is_folder(chosen))
        hk_library_places_under(chosen, searched);
    else
        hk_list_add(searched, chosen);
}

static hk_status search(void) {
    hk_status status = HK_OK;
    hk_list searched = {0};
    hk_list files = {0};
    while (compilers) {
        hk_compiler *old = compilers;
        compilers = old->next;
        old->next = retired;
        retired = old;
    }
    hk_list_free(&places);
    hk_library_places(&sites, &places);
    list_searched(&searched);
    for (size_t i = 0; i < searched.count; i++) {
        if (hk_is_file(searched.items[i]))
            hk_list_add(&files, searched.items[i]);
        else
            hk_glob(searched.items[i], "libnvrtc.so.{13,12}", &files);
    }
    HK_REQUIRE_MEMORY(!places.failed && !searched.failed && !files.failed);
    for (size_t i = 0; i < files.count; i++) HK_TRY(add_compiler(files.items[i]));
    search_is_current = true;
done:
    hk_list_free(&files);
    hk_list_free(&searched);
    return status;
}

/* What a version can do is known without loading it. The architecture is chosen later, from the
 * list that the library itself gives. */
static int oldest_sm(int version) { return version >= 13000 ? 75 : 50; }

static bool has_cubin_for(int version, int sm) {
    if (sm / 10 == 11) return version >= 13000;
    return sm < 100 || (sm < 130 && version >= 12080);
}

static const char *objection(const hk_compiler *compiler, const hk_target *target) {
    int version = compiler->info.version;
    if (compiler->defect) return compiler->defect;
    if (target->driver_version && version / 1000 > target->driver_version / 1000)
        return "too new for the driver";
    if (oldest_sm(version) > (target->hardware_sm ? target->hardware_sm : target->sm))
        return "too new for the GPU";
    return NULL;
}

/* What an NVRTC is preferred for, the weightiest first. */
enum { KNOWS_GPU = 4, DRIVER_TAKES_CODE = 2, MATCHES_DRIVER = 1 };

static int merit(const hk_compiler *compiler, const hk_target *target) {
    int version = compiler->info.version;
    bool is_native = oldest_sm(version) <= target->sm && has_cubin_for(version, target->sm);
    bool gives_ptx = target->ptx || target->hardware_sm || !is_native;
    bool is_accepted = !gives_ptx || !target->driver_version || version <= target->driver_version;
    bool is_match = version / 1000 == target->driver_version / 1000;
    return KNOWS_GPU * is_native + DRIVER_TAKES_CODE * is_accepted + MATCHES_DRIVER * is_match;
}

static hk_compiler *best_for(const hk_target *target) {
    hk_compiler *best = NULL;
    for (hk_compiler *next = compilers; next; next = next->next)
        if (!objection(next, target) && (!best || merit(next, target) > merit(best, target)))
            best = next;
    return best;
}

static const char *reason_for(const hk_compiler *compiler, const hk_compiler *best,
                              const hk_target *target) {
    if (objection(compiler, target)) return objection(compiler, target);
    if (compiler == best && hk_environment("HOTKILN_NVRTC")) return "HOTKILN_NVRTC names it";
    if (compiler == best) return "the first found of those that suit the device best";
    int lacking = merit(best, target) & ~merit(compiler, target);
    if (lacking & KNOWS_GPU) return "it does not know the GPU's architecture";
    if (lacking & DRIVER_TAKES_CODE) return "its PTX is newer than the driver";
    if (lacking & MATCHES_DRIVER) return "its major version is not the driver's";
    return "as good, but found later";
}

static hk_status fail_to_choose(const hk_target *target) {
    hk_text text = {0};
    hk_list searched = {0};
    int driver = target->driver_version;
    hk_text_appendf(&text, "found no NVRTC that can compile for sm_%d", target->sm);
    if (driver)
        hk_text_appendf(&text, " under a CUDA %d.%d driver", driver / 1000, driver % 1000 / 10);
    for (const hk_compiler *found = compilers; found; found = found->next)
        hk_text_appendf(&text, "\n  %s: %s", found->info.path, objection(found, target));
    hk_text_appendf(&text, "\nLooked in%s:",
                    hk_environment("HOTKILN_NVRTC") ? " what HOTKILN_NVRTC names" : "");
    list_searched(&searched);
    for (size_t i = 0; i < searched.count; i++) hk_text_appendf(&text, "\n  %s", searched.items[i]);
    bool needs_12 = target->sm < oldest_sm(13000) || driver / 1000 == 12;
    hk_set_error("%s\nInstall it with `pip install %s`, or set HOTKILN_NVRTC to the library.",
                 hk_text_string(&text),
                 needs_12 ? "nvidia-cuda-nvrtc-cu12" : "\"nvidia-cuda-nvrtc>=13,<14\"");
    hk_list_free(&searched);
    hk_text_free(&text);
    search_is_current = false;
    return HK_ERROR_DEVICE;
}

static hk_status find_include_dirs(hk_compiler *compiler) {
    if (compiler->has_include_dirs) return HK_OK;
    char *folder = hk_path_folder(compiler->info.path);
    if (!folder) return hk_fail_host_memory();
    hk_list_free(&compiler->include_dirs);
    hk_header_places(folder, compiler->info.version / 1000, &places, &compiler->include_dirs);
    free(folder);
    compiler->info.include_dirs = (const char *const *)compiler->include_dirs.items;
    compiler->info.include_dir_count = compiler->include_dirs.count;
    compiler->has_include_dirs = !compiler->include_dirs.failed;
    return hk_list_status(&compiler->include_dirs);
}

hk_status hk_compiler_choose(const hk_target *target, hk_compiler **compiler) {
    hk_status status = HK_OK;
    *compiler = NULL;
    hk_jit_lock();
    if (!search_is_current) HK_TRY(search());
    hk_compiler *best = best_for(target);
    HK_TRY(best ? find_include_dirs(best) : fail_to_choose(target));
    *compiler = best;
done:
    hk_jit_unlock();
    return status;
}

void hk_compilers_search_again(void) {
    hk_jit_lock();
    search_is_current = false;
    hk_jit_unlock();
}

hk_status hk_compiler_add_search_dir(const char *folder) {
    if (!folder) return hk_fail(HK_ERROR_VALUE, "%s: `folder` is NULL", __func__);
    char *path = hk_path_absolute(folder);
    if (!path) return hk_fail_host_memory();
    hk_jit_lock();
    size_t known = sites.count;
    hk_list_add_once(&sites, path);
    if (sites.count > known) search_is_current = false;
    hk_status status = hk_list_status(&sites);
    hk_jit_unlock();
    free(path);
    return status;
}

void hk_target_init_sized(hk_target *target, size_t size) {
    const hk_target defaults = {.struct_size = sizeof defaults};
    hk_options_write(target, size, &defaults, sizeof defaults);
}

hk_status hk_target_read(const hk_target *given, hk_target *target) {
    hk_status status = HK_OK;
    hk_target_init(target);
    HK_REQUIRE(given, HK_ERROR_VALUE, "`target` is NULL");
    HK_TRY(hk_options_read(target, given, "hk_target"));
    HK_REQUIRE(target->sm >= 50 && target->sm < 1000, HK_ERROR_VALUE,
               "the target's sm is %d: it must be a compute capability from 50 up, such as 80",
               target->sm);
    HK_REQUIRE(!target->hardware_sm || target->hardware_sm >= target->sm, HK_ERROR_VALUE,
               "sm_%d hardware cannot run code for sm_%d", target->hardware_sm, target->sm);
    HK_REQUIRE(!target->driver_version || target->driver_version >= 12000, HK_ERROR_VALUE,
               "the target's driver_version is %d: it must be 0, or 12000 (CUDA 12.0) or more",
               target->driver_version);
done:
    return status;
}

hk_status hk_compiler_find(const hk_target *target, const hk_compiler_info **info) {
    hk_status status = HK_OK;
    hk_target wanted;
    hk_compiler *compiler = NULL;
    HK_REQUIRE_ARG(info);
    *info = NULL;
    HK_TRY(hk_target_read(target, &wanted));
    HK_TRY(hk_compiler_choose(&wanted, &compiler));
    *info = &compiler->info;
done:
    return status;
}

hk_status hk_compiler_get_candidate(const hk_target *target, size_t index,
                                    hk_compiler_candidate *candidate) {
    hk_status status = HK_OK;
    hk_target wanted;
    hk_jit_lock();
    HK_REQUIRE_ARG(candidate);
    HK_TRY(hk_target_read(target, &wanted));
    if (!search_is_current) HK_TRY(search());
    const hk_compiler *best = best_for(&wanted);
    const hk_compiler *found = compilers;
    for (size_t i = 0; found && i < index; i++) found = found->next;
    HK_REQUIRE(found, HK_ERROR_INDEX, "no NVRTC was found at index %zu", index);
    const hk_compiler_candidate full = {.path = found->info.path,
                                        .version = found->info.version,
                                        .chosen = found == best,
                                        .reason = reason_for(found, best, &wanted)};
    hk_options_write(candidate, candidate->struct_size, &full, sizeof full);
done:
    hk_jit_unlock();
    return status;
}
