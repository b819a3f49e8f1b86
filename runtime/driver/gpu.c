#include "driver/gpu.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "driver/library.h"

enum { OLDEST_DRIVER = 12000 };

/* Never libcuda.so, which may be the toolkit's stub. */
#define DRIVER_FILE "libcuda.so.1"

/* Colab, Kaggle and containers, and WSL keep the driver off the loader's path. */
static const char *const known_files[] = {
    DRIVER_FILE,
    "/usr/lib64-nvidia/" DRIVER_FILE,
    "/usr/local/nvidia/lib64/" DRIVER_FILE,
    "/usr/local/nvidia/lib/" DRIVER_FILE,
    "/usr/lib/wsl/lib/" DRIVER_FILE,
    "/usr/lib/x86_64-linux-gnu/" DRIVER_FILE,
    "/usr/lib/aarch64-linux-gnu/" DRIVER_FILE,
    "/usr/lib64/" DRIVER_FILE,
    "/run/opengl-driver/lib/" DRIVER_FILE,
};

static const hk_import imports[] = {
#define IMPORT(member, symbol, required, parameters)                                               \
    {#symbol, offsetof(hk_driver, member), required},
    HK_DRIVER_FUNCTIONS(IMPORT)
#undef IMPORT
};

static const char *cure_for(cu_result result) {
    switch (result) {
    case CU_ERROR_DRIVER_MISMATCH:
        return "The library does not match the kernel module: reboot after updating the driver.";
    case CU_ERROR_COMPAT_NOT_SUPPORTED:
        return "This GPU cannot use CUDA's `compat` library: take it off LD_LIBRARY_PATH.";
    case CU_ERROR_SYSTEM_NOT_READY:
        return "A service of the driver is not running: start nvidia-fabricmanager.";
    case CU_ERROR_NOT_INITIALIZED:
        return "If this process was forked from one that uses CUDA, start it with `spawn`.";
    default: return "See whether nvidia-smi works.";
    }
}

static hk_status explain_init(const hk_driver *driver, const char *file, cu_result result) {
    const char *name = NULL;
    if (result == CU_ERROR_NO_DEVICE) {
        const char *visible = getenv("CUDA_VISIBLE_DEVICES");
        if (!visible) return hk_fail(HK_ERROR_NO_GPU, "the NVIDIA driver (%s) finds no GPU", file);
        return hk_fail(HK_ERROR_NO_GPU,
                       "the NVIDIA driver (%s) finds no GPU with CUDA_VISIBLE_DEVICES=\"%s\"", file,
                       visible);
    }
    if (driver->error_name(result, &name) != CU_SUCCESS || !name) name = "an unknown error";
    return hk_fail(HK_ERROR_DEVICE,
                   "the NVIDIA driver (%s) cannot start: %s (%d). %s Set HOTKILN_DEVICE=cpu to "
                   "work without the GPU.",
                   file, name, result, cure_for(result));
}

static hk_status start(const hk_driver *driver, const char *file, cu_result init_result,
                       const char *missing) {
    int version = 0;
    if (driver->version && driver->version(&version) == CU_SUCCESS && version < OLDEST_DRIVER &&
        init_result != CU_ERROR_NO_DEVICE)
        return hk_fail(HK_ERROR_DEVICE,
                       "the NVIDIA driver (%s) supports CUDA %d.%d, and CUDA 12 is needed: install "
                       "driver 525 or later",
                       file, version / 1000, version % 1000 / 10);
    if (missing)
        return hk_fail(HK_ERROR_DEVICE, "the NVIDIA driver (%s) lacks %s: reinstall it", file,
                       missing);
    return init_result == CU_SUCCESS ? HK_OK : explain_init(driver, file, init_result);
}

/* The driver opens its PTX compiler by name, as early as in cuInit. That fails in a folder off the
 * loader's path unless the library is loaded already. */
static void preload_ptx_compiler(const char *driver_file) {
    hk_list files = {0};
    char *folder = strchr(driver_file, '/') ? hk_path_folder(driver_file) : NULL;
    if (folder) hk_glob(folder, "libnvidia-ptxjitcompiler.so.1", &files);
    if (files.count) (void)dlopen(files.items[0], RTLD_LAZY | RTLD_LOCAL);
    hk_list_free(&files);
    free(folder);
}

hk_status hk_gpu_driver_load(const hk_list *files, bool gpu_is_present, hk_driver *driver) {
    hk_text tried = {0};
    for (size_t i = 0; i < files->count; i++) {
        const char *file = files->items[i];
        void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
        if (!library) {
            bool is_absent = strchr(file, '/') && !hk_is_file(file);
            if (is_absent)
                hk_text_appendf(&tried, "\n  %s: no such file", file);
            else
                hk_text_appendf(&tried, "\n  %s", dlerror());
            continue;
        }
        const char *missing = hk_library_import(library, imports, HK_COUNT(imports), driver);
        preload_ptx_compiler(file);
        cu_result result = driver->init ? driver->init(0) : CU_ERROR_STUB_LIBRARY;
        if (result != CU_ERROR_STUB_LIBRARY) {
            hk_text_free(&tried);
            driver->launches_from_kernels = true;
            return start(driver, file, result, missing);
        }
        hk_text_appendf(&tried, "\n  %s: %s", file,
                        driver->init ? "the toolkit's stub, not a driver" : "not a CUDA driver");
        dlclose(library);
    }
    hk_set_error("%s. Tried:%s\nInstall NVIDIA's driver, 525 or later, or set HOTKILN_DRIVER to "
                 "its " DRIVER_FILE ".",
                 gpu_is_present ? "cannot load the NVIDIA driver" : "found no NVIDIA GPU or driver",
                 hk_text_string(&tried));
    hk_text_free(&tried);
    return gpu_is_present ? HK_ERROR_DEVICE : HK_ERROR_NO_GPU;
}

static hk_driver table;
static hk_status outcome;
static char *complaint;

static void load_once(void) {
    hk_list files = {0};
    const char *chosen = hk_environment("HOTKILN_DRIVER");
    if (chosen)
        hk_list_addf(&files, "%s%s", chosen, hk_is_folder(chosen) ? "/" DRIVER_FILE : "");
    else
        for (size_t i = 0; i < HK_COUNT(known_files); i++) hk_list_add(&files, known_files[i]);
    /* Who names a driver expects a GPU. */
    bool gpu_is_present = chosen || access("/dev/nvidiactl", F_OK) == 0;
    outcome = hk_list_status(&files);
    if (outcome == HK_OK) outcome = hk_gpu_driver_load(&files, gpu_is_present, &table);
    if (outcome != HK_OK) complaint = strdup(hk_last_error());
    hk_list_free(&files);
}

hk_status hk_gpu_driver(const hk_driver **driver) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    *driver = outcome == HK_OK ? &table : NULL;
    if (outcome == HK_OK) return HK_OK;
    return complaint ? hk_fail(outcome, "%s", complaint) : hk_fail_host_memory();
}
