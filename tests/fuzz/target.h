/* A fuzz target. libFuzzer drives it, or brief.c does where there is none. */
#ifndef HK_TESTS_FUZZ_TARGET_H
#define HK_TESTS_FUZZ_TARGET_H

#include <hotkiln/hotkiln.h>

#include "base/text.h"
#include "check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Gives valid inputs to start from. */
typedef void (*seed_taker)(const void *data, size_t size);
void give_seeds(seed_taker take);

/* The input with a NUL after it, and no room to spare. */
static inline char *as_string(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    CHECK(text);
    return size ? memcpy(text, data, size) : text;
}

/* A little of everything that the parsers read. */
static inline hk_program *sample_program(bool ptx, const char *option) {
    static const char source[] =
        "struct Pair { char tag; enum { A, B } kind; float at[2][2]; struct { double d; } in; };\n"
        "__constant__ int table[3] = {1, 2, 3};\n"
        "__device__ __noinline__ int twice(int x) { return 2 * x; }\n"
        "namespace ns { template <class T, int N> __global__ void k(const T *x, Pair *p, Pair q) "
        "{\n"
        "    __shared__ T tile[N];\n"
        "    tile[threadIdx.x] = __shfl_xor_sync(~0u, x[table[q.tag]], 1);\n"
        "    __syncthreads();\n"
        "    if (q.kind) printf(\"%d\", twice(atomicAdd(p->at[1], tile[q.tag])));\n"
        "} }\n"
        "extern \"C\" __global__ void plain(int (*f)(int), float4 *v) { v->x = f(v->w); }\n";
    static const char *const instance = "ns::k<float, 32>";
    hk_program *program = NULL;
    hk_target target;
    hk_compile_options options;
    hk_target_init(&target);
    hk_compile_options_init(&options);
    target.sm = 80;
    target.ptx = ptx;
    options.instantiate = &instance;
    options.instantiate_count = 1;
    options.options = &option;
    options.option_count = option != NULL;
    CHECK_OK(hk_program_compile(source, &options, &target, &program));
    return program;
}

#endif
