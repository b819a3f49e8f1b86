/* Installing the stand-in libraries in the scratch folder. */
#ifndef HK_TESTS_LOADER_FAKES_H
#define HK_TESTS_LOADER_FAKES_H

#include "base/files.h"
#include "jit/scratch.h"

static inline void install_fake(const char *fake, const char *path) {
    char built[PATH_MAX];
    hk_text bytes = {0};
    (void)snprintf(built, sizeof built, FAKES "/%s.so", fake);
    CHECK_OK(hk_file_read(built, SIZE_MAX, &bytes));
    write_bytes(path, bytes.data, bytes.size);
    hk_text_free(&bytes);
}

/* Named as in a wheel, where only the builtins tell the minor version. */
static inline void install_nvrtc(const char *folder, int major, int minor) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/libnvrtc.so.%d", folder, major);
    install_fake("fake_nvrtc", path);
    (void)snprintf(path, sizeof path, "%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);
    write_file(path, "");
}

#endif
