/* Compiling with the real NVRTC, and counting its runs. */
#ifndef HK_TESTS_JIT_COMPILING_H
#define HK_TESTS_JIT_COMPILING_H

#include "base/list.h"
#include "jit/scratch.h"
#include "jit/signature.h"

static int nvrtc_runs;

static inline void count_nvrtc_runs(hk_log_level level, const char *line, void *user) {
    (void)level, (void)user;
    nvrtc_runs += hk_starts_with(line, "NVRTC ran");
}

/* Call it first. The tests then run in the scratch folder, with a cache of their own. */
static inline void set_up_compiling(void) {
    const hk_target target = target_of(80, 0);
    const hk_compiler_info *info = NULL;
    setenv("HOTKILN_LOG", "info", 1);
    hk_set_log_callback(count_nvrtc_runs, NULL);
    CHECK_OK(hk_compiler_find(&target, &info));
    enter_scratch();
    setenv("HOTKILN_CACHE_DIR", in_scratch("cache"), 1);
    unsetenv("HOTKILN_CACHE_SIZE");
}

/* `flags` and `instances` are lists with `|` between the items. */
static inline hk_status try_compile(const char *source, const char *flags, const char *instances,
                                    hk_program **program) {
    const hk_target target = target_of(80, 0);
    hk_list flag_list = {0};
    hk_list instance_list = {0};
    hk_list_split(&flag_list, flags, "|");
    hk_list_split(&instance_list, instances, "|");
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.options = (const char *const *)flag_list.items;
    options.option_count = flag_list.count;
    options.instantiate = (const char *const *)instance_list.items;
    options.instantiate_count = instance_list.count;
    nvrtc_runs = 0;
    hk_status status = hk_program_compile(source, &options, &target, program);
    hk_list_free(&instance_list);
    hk_list_free(&flag_list);
    return status;
}

static inline hk_program *compile(const char *source, const char *flags, const char *instances) {
    hk_program *program = NULL;
    CHECK_OK(try_compile(source, flags, instances, &program));
    return program;
}

static inline const hk_signature *kernel_of(const hk_program *program, const char *name) {
    const hk_signature *signature = NULL;
    CHECK_OK(hk_program_find_kernel(program, name, &signature));
    return signature;
}

/* Frees `text`. */
static inline bool text_is(hk_text *text, const char *expected) {
    bool is_same = strcmp(hk_text_string(text), expected) == 0;
    if (!is_same)
        (void)fprintf(stderr, "got:      %s\nexpected: %s\n", hk_text_string(text), expected);
    hk_text_free(text);
    return is_same;
}

#endif
