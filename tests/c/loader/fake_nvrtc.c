/* An NVRTC that takes its version from the name of the builtins beside it. Its log and its cubin
 * are the flags that it was given. A source that says HANG makes the file `hanging`, and hangs. */
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/nvrtc.h"

struct nvrtc_program {
    char flags[4096];
    char ptx[128];
    bool hangs;
};

#define DECLARE(member, symbol, parameters) nvrtc_result symbol parameters;
HK_NVRTC_FUNCTIONS(DECLARE)

static const char anchor = 0;

/* 1208 for 12.8. */
static int own_version(void) {
    Dl_info self;
    char pattern[PATH_MAX];
    glob_t found = {0};
    int version = 0;
    dladdr(&anchor, &self);
    (void)snprintf(pattern, sizeof pattern, "%.*s/libnvrtc-builtins.so.*",
                   (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
    if (glob(pattern, 0, NULL, &found) == 0) {
        char *minor = strrchr(found.gl_pathv[0], '.');
        version = (int)(strtol(minor - 2, NULL, 10) * 100 + strtol(minor + 1, NULL, 10));
    }
    globfree(&found);
    return version;
}

nvrtc_result nvrtcVersion(int *major, int *minor) {
    *major = own_version() / 100;
    *minor = own_version() % 100;
    return NVRTC_SUCCESS;
}

static int list_archs(int *archs) {
    static const int all[] = {50, 60, 70, 75, 80, 86, 87, 89, 90, 100, 120};
    int version = own_version();
    int count = 0;
    for (size_t i = 0; i < HK_COUNT(all); i++)
        if ((version < 1300 || all[i] >= 75) && (version >= 1208 || all[i] < 100))
            archs[count++] = all[i];
    return count;
}

nvrtc_result nvrtcGetNumSupportedArchs(int *count) {
    *count = list_archs((int[HK_MAX_ARCHS]){0});
    return NVRTC_SUCCESS;
}

nvrtc_result nvrtcGetSupportedArchs(int *archs) { return list_archs(archs) == 0; }

nvrtc_result nvrtcCreateProgram(nvrtc_program **program, const char *source, const char *name,
                                int header_count, const char *const *texts,
                                const char *const *names) {
    (void)name, (void)header_count, (void)texts, (void)names;
    *program = calloc(1, sizeof **program);
    if (!*program) return NVRTC_OUT_OF_MEMORY;
    (*program)->hangs = strstr(source, "HANG") && access("hanging", F_OK) != 0;
    return NVRTC_SUCCESS;
}

nvrtc_result nvrtcDestroyProgram(nvrtc_program **program) {
    free(*program);
    return NVRTC_SUCCESS;
}

nvrtc_result nvrtcCompileProgram(nvrtc_program *program, int count, const char *const *options) {
    FILE *sign = program->hangs ? fopen("hanging", "w") : NULL;
    if (sign && fclose(sign) == 0) pause();
    for (int i = 0; i < count; i++) {
        size_t used = strlen(program->flags);
        (void)snprintf(program->flags + used, sizeof program->flags - used, "%s ", options[i]);
    }
    int version = own_version();
    int minor = version % 100 - (version > 1205 && version < 1300);
    (void)snprintf(program->ptx, sizeof program->ptx, "\n.version %d.%d\n.entry k() {}\n",
                   version / 100 - 4, minor);
    return NVRTC_SUCCESS;
}

nvrtc_result nvrtcAddNameExpression(nvrtc_program *program, const char *expression) {
    (void)program, (void)expression;
    return NVRTC_SUCCESS;
}

nvrtc_result nvrtcGetLoweredName(nvrtc_program *program, const char *expression,
                                 const char **symbol) {
    (void)program;
    *symbol = expression;
    return NVRTC_SUCCESS;
}

#define GETTERS(what, member)                                                                      \
    nvrtc_result nvrtcGet##what##Size(nvrtc_program *program, size_t *size) {                      \
        *size = strlen(program->member) + 1;                                                       \
        return NVRTC_SUCCESS;                                                                      \
    }                                                                                              \
    nvrtc_result nvrtcGet##what(nvrtc_program *program, char *result) {                            \
        memcpy(result, program->member, strlen(program->member) + 1);                              \
        return NVRTC_SUCCESS;                                                                      \
    }
GETTERS(ProgramLog, flags)
GETTERS(CUBIN, flags)
GETTERS(PTX, ptx)
