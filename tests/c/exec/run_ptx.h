/* Running a few lines of PTX on the executor, with no device around it. */
#ifndef HK_TESTS_EXEC_RUN_PTX_H
#define HK_TESTS_EXEC_RUN_PTX_H

#include "base/text.h"
#include "check.h"
#include "cpu/executor.h"

#define HEADER_FOR(target) ".version 8.0\n.target sm_" #target "\n.address_size 64\n"
#define HEADER HEADER_FOR(80)

/* The body finds `out` in `base`, its thread's word of it in `own`, and its indices in `t` and `b`.
 * What it leaves in `r0` goes to that word, unless it returns early. */
#define KERNEL(body)                                                                               \
    ".visible .entry k(.param .u64 out) {\n"                                                       \
    ".reg .b16 h<4>; .reg .b32 t, b, r<16>; .reg .b64 base, own, d<4>; .reg .pred p<4>;\n"         \
    "ld.param.u64 base, [out]; mov.u32 t, %tid.x; mov.u32 b, %ctaid.x;\n"                          \
    "mad.wide.u32 own, t, 4, base;\n" body "\nst.global.u32 [own], r0;\n}\n"

enum { OUT_WORDS = 1024, MOST_RANGES = 16 };
#define POISON UINT32_MAX

static _Alignas(16) uint32_t out[OUT_WORDS];
static bool finds_hazards; /* in the code that is loaded next */

static inline int by_address(const void *a, const void *b) {
    const hk_cpu_range *left = a, *right = b;
    return (left->address > right->address) - (left->address < right->address);
}

/* Zeroes `out` and runs the kernel `k`. What the launch leaves at zero gets a default. */
static inline hk_status run_code(const hk_cpu_code *code, hk_cpu_launch launch) {
    const uint64_t parameter = (uintptr_t)out;
    hk_cpu_range memory[MOST_RANGES] = {{parameter, sizeof out}};
    size_t count = 0;
    const hk_cpu_variable *variables = hk_cpu_code_variables(code, &count);
    CHECK(count < MOST_RANGES && hk_cpu_code_kernel(code, "k"));
    for (size_t i = 0; i < count; i++) memory[i + 1] = variables[i].range;
    qsort(memory, count + 1, sizeof *memory, by_address);
    for (int axis = 0; axis < 3; axis++) {
        launch.grid[axis] += !launch.grid[axis];
        launch.block[axis] += !launch.block[axis];
    }
    launch.threads += !launch.threads;
    launch.multiprocessors = 2;
    launch.parameters = &parameter;
    launch.memory = memory;
    launch.memory_count = count + 1;
    memset(out, 0, sizeof out);
    return hk_cpu_kernel_run(hk_cpu_code_kernel(code, "k"), &launch);
}

static inline hk_status run_texts(const char *const *texts, size_t count, hk_cpu_launch launch) {
    hk_cpu_code *code = NULL;
    hk_status status = hk_cpu_code_load(texts, count, finds_hazards, &code);
    if (status == HK_OK) status = run_code(code, launch);
    hk_cpu_code_free(code);
    return status;
}

static inline hk_status run_grid(const char *text, hk_cpu_launch launch) {
    return run_texts(&text, 1, launch);
}

static inline hk_status run_block(const char *text, uint32_t threads) {
    return run_grid(text, (hk_cpu_launch){.block = {threads}});
}

static inline hk_status run_body(const char *body, uint32_t threads) {
    static const char frame[] = HEADER KERNEL("@");
    const char *gap = strchr(frame, '@');
    char *text = hk_format("%.*s%s%s", (int)(gap - frame), frame, body, gap + 1);
    CHECK(text);
    const hk_status status = run_block(text, threads);
    free(text);
    return status;
}

#define CHECK_EACH(threads, expected)                                                              \
    for (uint32_t t = 0; t < (threads); t++) CHECK(out[t] == (uint32_t)(expected))

#endif
