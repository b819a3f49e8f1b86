/* Checks that a built-in kernel compiles for every generation of GPU, with or without one here. */
#ifndef HK_TESTS_FAMILIES_H
#define HK_TESTS_FAMILIES_H

#include "base/error.h"
#include "builtin/builtin.h"
#include "check.h"

static const int32_t GENERATIONS[] = {75, 80, 89, 90, 100, 120};

/* An NVRTC that is older than `sm` gives PTX instead of a cubin. */
static inline hk_target announced_target(const char *kernel, int32_t sm) {
    hk_target target;
    hk_target_init(&target);
    target.sm = sm;
    printf("  %s for sm_%d\n", kernel, sm);
    return target;
}

/* A warning fails too. It releases the program. */
static inline void check_program_has(hk_program *program, const char *kernel) {
    bool has_kernel = false;
    for (size_t i = 0; i < hk_program_kernel_count(program); i++)
        has_kernel |= strstr(hk_program_kernel_name(program, i), kernel) != NULL;
    CHECK(has_kernel);
    (void)fputs(hk_program_log(program), stderr);
    CHECK(strstr(hk_program_log(program), "warning") == NULL);
    hk_program_release(program);
}

static inline void check_family_compiles_for(const hk_family *family, hk_variant variant,
                                             int32_t sm) {
    const hk_target target = announced_target(family->kernel, sm);
    hk_program *program = NULL;
    CHECK_OK(hk_builtin_compile(family, variant, &target, &program));
    check_program_has(program, family->kernel);
}

static inline void check_family_compiles(const hk_family *family, hk_variant variant) {
    for (size_t i = 0; i < HK_COUNT(GENERATIONS); i++)
        check_family_compiles_for(family, variant, GENERATIONS[i]);
}

#endif
