/* Cubins, PTX and symbols from elsewhere, whole and damaged. */
#include "compiling.h"
#include "jit/demangle.h"

static uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 33;
}

static bool has_sizes(const hk_program *program, const char *name, const char *expected) {
    const hk_signature *signature = kernel_of(program, name);
    hk_text text = {0};
    for (size_t i = 0; i < signature->parameter_count; i++) {
        CHECK(signature->parameters[i].kind == HK_PARAMETER_SIZED);
        hk_text_appendf(&text, "%u ", signature->parameters[i].size);
    }
    return text_is(&text, expected);
}

static hk_program *build(int sm, bool ptx, bool relocatable) {
    static const char source[] =
        "#define OLD (__CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0)\n"
        "struct Big { char bytes[OLD ? 4000 : 20000]; };\n"
        "namespace a { __device__ int total[1 << 16]; __constant__ float scale = 2;\n"
        "__global__ void k(char c, float4 v, double *p) {\n"
        "    __shared__ float tile[8192];\n"
        "    tile[c] = v.x * scale; __syncthreads(); total[c] = *p = tile[threadIdx.x];\n"
        "} }\n"
        "__global__ void large(short, Big) {}\nextern \"C\" __global__ void none() {}\n";
    hk_target target = target_of(sm, 0);
    target.ptx = ptx;
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.relocatable = relocatable;
    hk_program *program = NULL;
    CHECK_OK(hk_program_compile(source, &options, &target, &program));
    return program;
}

static void check_reloaded(hk_program *built) {
    size_t size = 0;
    const void *image = hk_program_image(built, &size);
    const char *symbol = NULL;
    hk_program *loaded = NULL;
    CHECK_OK(hk_program_from_image(image, size, NULL, &loaded));
    CHECK(hk_program_is_ptx(loaded) == hk_program_is_ptx(built));
    CHECK(hk_program_kernel_count(loaded) == 3);
    CHECK(has_sizes(loaded, "a::k", "1 16 8 "));
    const hk_target target = target_of(80, 0);
    const hk_compiler_info *info = NULL;
    CHECK_OK(hk_compiler_find(&target, &info));
    /* NVRTC 12.0 allows 4 KB of parameters. */
    CHECK(has_sizes(loaded, "large", info->version < 12010 ? "2 4000 " : "2 20000 "));
    CHECK(has_sizes(loaded, "none", ""));
    CHECK_OK(hk_program_find_global(loaded, "a::total", &symbol));
    CHECK_OK(hk_program_find_global(loaded, "a::scale", &symbol));
    CHECK(!hk_program_describe(loaded, kernel_of(loaded, "large")));
    hk_program_release(loaded);
    hk_program_release(built);
}

static void sizes_come_from_the_image(void) {
    static const int sms[] = {75, 90, 120};
    for (size_t i = 0; i < HK_COUNT(sms); i++) {
        check_reloaded(build(sms[i], false, false));
        check_reloaded(build(sms[i], false, true));
    }
    check_reloaded(build(100, true, true));
}

static void ptx_by_hand_needs_only_sound_declarations(void) {
    static const char ptx[] = "\xEF\xBB\xBF/* .entry fake() {} */\r\n.version 7.0\r\n"
                              ".file 1 \"{.cu\"\n"
                              ".global .attribute(.managed) .u32 a, b[2] = {1, 2};\n"
                              ".extern .entry elsewhere(.param .u8 x);\n"
                              ".entry k(.param .align 4 .b32 p[3], .param .u64 .ptr .global q)\n"
                              ".pragma \"nounroll\"; .maxntid 32, 1, 1 { { of.the.future; } }\n"
                              ".entry bare { ret; }";
    hk_program *program = NULL;
    const char *symbol = NULL;
    CHECK_OK(hk_program_from_image(ptx, sizeof ptx, NULL, &program));
    CHECK(hk_program_kernel_count(program) == 2 && has_sizes(program, "k", "12 8 "));
    CHECK_OK(hk_program_find_global(program, "a", &symbol));
    CHECK_OK(hk_program_find_global(program, "b", &symbol));
    hk_program_release(program);
}

static void what_is_no_image_is_refused_by_name(void) {
    static const char *const cases[][2] = {
        {"", "neither a cubin nor PTX"},
        {"__global__ void k() {}", "begins with .version"},
        {"\x50\xED\x55\xBA", "fatbin"},
        {"\177ELF", "cut short"},
        {".version 8.0 .entry k(.param .b8 p[99999999999]) {}", "too large"},
        {".version 8.0 .entry k(.param p) {}", "malformed"},
        {".version 8.0 .entry k() {", "cut short"},
    };
    for (size_t i = 0; i < HK_COUNT(cases); i++) {
        hk_program *program = NULL;
        CHECK_FAILS(hk_program_from_image(cases[i][0], strlen(cases[i][0]), NULL, &program),
                    HK_ERROR_COMPILE, cases[i][1]);
    }
}

/* The copy is exactly as long as `size`, so that a sanitizer sees any read past it. */
static hk_status load_damaged(const void *image, size_t size, int flips) {
    unsigned char *copy = malloc(size);
    hk_program *program = NULL;
    CHECK(copy);
    memcpy(copy, image, size);
    while (flips--) copy[next_random() % size] = (unsigned char)next_random();
    hk_status status = hk_program_from_image(copy, size, NULL, &program);
    CHECK(status == HK_OK || status == HK_ERROR_COMPILE);
    hk_program_release(program);
    free(copy);
    return status;
}

static void damaged_images_are_handled_safely(void) {
    for (int is_ptx = 0; is_ptx < 2; is_ptx++) {
        hk_program *built = is_ptx ? build(100, true, true) : build(90, false, false);
        size_t size = 0;
        const void *image = hk_program_image(built, &size);
        for (size_t cut = 1; cut < size; cut += size / 300 + 1)
            CHECK(load_damaged(image, cut, 0) == HK_ERROR_COMPILE || is_ptx);
        for (int i = 0; i < 1500; i++) load_damaged(image, size, 1 + i % 64);
        hk_program_release(built);
    }
}

static const char *const symbols[][2] = {
    {"_Z1kPKfPS0_PKS0_", "k(const float *, const float **, const float *const *)"},
    {"_ZN1a1b1kENS0_1SEPS1_NS_1TIS1_EE", "a::b::k(a::b::S, a::b::S *, a::T<a::b::S>)"},
    {"_Z1kIfLi4ELb1EEvPAT0__T_", "k<float, 4, true>(float (*)[4])"},
    {"_Z1kIJidEEvDpPKT_", "k<int, double>(const int *, const double *)"},
    {"_Z1kI1VEvT_IiES2_", "k<V>(V<int>, V<int>)"},
    {"_Z1kPFifEPSt4pairIiiE", "k(int (*)(float), std::pair<int, int> *)"},
    {"_Z1kIL1E2EEvv", "k<(E)2>()"},
    {"__nv_static_25__0_4_k_cu_k__Z1kRVi", "k(volatile int &)"},
};

static void symbols_are_spelled_as_in_cxx(void) {
    for (size_t i = 0; i < HK_COUNT(symbols); i++) {
        hk_arena arena = {0};
        hk_text text = {0};
        hk_demangled result = hk_demangle(symbols[i][0], &arena);
        CHECK(result.name && result.parameters);
        hk_text_appendf(&text, "%s(%s)", result.name, result.parameters->left);
        CHECK(text_is(&text, symbols[i][1]));
        hk_arena_free(&arena);
    }
}

/* Frees `symbol`. */
static bool has_parameters(hk_text *symbol) {
    hk_arena arena = {0};
    bool is_read = hk_demangle(hk_text_string(symbol), &arena).parameters != NULL;
    hk_arena_free(&arena);
    hk_text_free(symbol);
    return is_read;
}

static void deep_huge_and_damaged_symbols_are_given_up(void) {
    static const char alphabet[] = "NEISTPKLJAFDpXv_012i";
    hk_text symbol = {0};
    for (const char *opener = "PJF"; *opener; opener++) {
        hk_text_append(&symbol, "_Z1kI");
        for (int i = 0; i < 100000; i++) hk_text_append_bytes(&symbol, opener, 1);
        CHECK(!has_parameters(&symbol));
    }
    hk_text_append(&symbol, "_Z1k1AIiE");
    for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
        hk_text_appendf(&symbol, "S_IS%c_S%c_E", *last, *last);
    CHECK(!has_parameters(&symbol));
    for (size_t i = 0; i < 20000; i++) {
        hk_text_append(&symbol, symbols[i % HK_COUNT(symbols)][0]);
        for (size_t j = 0; j <= i % 3; j++)
            symbol.data[next_random() % symbol.size] = alphabet[next_random() % sizeof alphabet];
        has_parameters(&symbol);
    }
}

int main(void) {
    set_up_compiling();
    RUN(sizes_come_from_the_image);
    RUN(ptx_by_hand_needs_only_sound_declarations);
    RUN(what_is_no_image_is_refused_by_name);
    RUN(damaged_images_are_handled_safely);
    RUN(symbols_are_spelled_as_in_cxx);
    RUN(deep_huge_and_damaged_symbols_are_given_up);
    leave_scratch();
    return 0;
}
