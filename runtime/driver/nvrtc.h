/* Finding, choosing and loading NVRTC. */
#ifndef HK_DRIVER_NVRTC_H
#define HK_DRIVER_NVRTC_H

#include <hotkiln/program.h>

#include "base/list.h"

typedef int nvrtc_result;
typedef struct nvrtc_program nvrtc_program;

enum { NVRTC_SUCCESS = 0, NVRTC_OUT_OF_MEMORY = 1, NVRTC_BUILTINS_FAILED = 7 };

/* X(member, symbol, parameters) */
/* clang-format off */
#define HK_NVRTC_FUNCTIONS(X) \
    X(version, nvrtcVersion, (int *major, int *minor)) \
    X(arch_count, nvrtcGetNumSupportedArchs, (int *count)) \
    X(archs, nvrtcGetSupportedArchs, (int *archs)) \
    X(create, nvrtcCreateProgram, (nvrtc_program **program, const char *source, const char *name, int header_count, const char *const *texts, const char *const *names)) \
    X(destroy, nvrtcDestroyProgram, (nvrtc_program **program)) \
    X(add_name, nvrtcAddNameExpression, (nvrtc_program *program, const char *expression)) \
    X(compile, nvrtcCompileProgram, (nvrtc_program *program, int count, const char *const *options)) \
    X(lowered_name, nvrtcGetLoweredName, (nvrtc_program *program, const char *expression, const char **symbol)) \
    X(log_size, nvrtcGetProgramLogSize, (nvrtc_program *program, size_t *size)) \
    X(log, nvrtcGetProgramLog, (nvrtc_program *program, char *log)) \
    X(ptx_size, nvrtcGetPTXSize, (nvrtc_program *program, size_t *size)) \
    X(ptx, nvrtcGetPTX, (nvrtc_program *program, char *ptx)) \
    X(cubin_size, nvrtcGetCUBINSize, (nvrtc_program *program, size_t *size)) \
    X(cubin, nvrtcGetCUBIN, (nvrtc_program *program, char *cubin))
/* clang-format on */

enum { HK_MAX_ARCHS = 128 };

typedef struct hk_nvrtc {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define HK_NVRTC_MEMBER(member, symbol, parameters) nvrtc_result(*member) parameters;
    HK_NVRTC_FUNCTIONS(HK_NVRTC_MEMBER)
#undef HK_NVRTC_MEMBER
    int supported[HK_MAX_ARCHS];
    int supported_count;
} hk_nvrtc;

/* One libnvrtc. It is known by its file, and loaded only when something has to be compiled. It
 * lasts as long as the process. */
typedef struct hk_compiler {
    hk_compiler_info info;
    hk_text stamp;         /* tells it from any other build */
    hk_list include_dirs;  /* behind `info` */
    hk_nvrtc nvrtc;        /* valid after hk_compiler_load */
    bool is_loaded;        /* this and the rest need hk_jit_lock */
    bool has_include_dirs; /* they are looked for once it is chosen */
    char *defect;          /* why it cannot be loaded */
    struct hk_compiler *next;
} hk_compiler;

/* Applies defaults to `given` and checks it. */
hk_status hk_target_read(const hk_target *given, hk_target *target);

hk_status hk_compiler_choose(const hk_target *target, hk_compiler **compiler);

/* After a failure, hk_compiler_choose passes this compiler over. */
hk_status hk_compiler_load(hk_compiler *compiler);

/* Makes the next choice search again, since the user may install what an error asked for. */
void hk_compilers_search_again(void);

#endif
