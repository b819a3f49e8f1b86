#include "base/embedded.h"
#include "compiling.h"

static void compiles_quietly(const char *source, const char *flags, int runs) {
    hk_program *program = compile(source, flags, NULL);
    hk_text log = {0};
    hk_text_append(&log, hk_program_log(program));
    CHECK(text_is(&log, "") && nvrtc_runs == runs);
    hk_program_release(program);
}

static hk_status compile_file(const char *path) {
    const hk_target target = target_of(80, 0);
    hk_program *program = NULL;
    hk_status status = hk_program_compile_file(path, NULL, &target, &program);
    hk_program_release(program);
    return status;
}

static void an_error_has_the_users_file_line_and_text(void) {
    hk_program *program = NULL;
    CHECK_FAILS(
        try_compile("\nextern \"C\" __global__ void k() {\n  oops(1);\n}", "", "", &program),
        HK_ERROR_COMPILE, "kernel.cu(3): error");
    CHECK(strstr(hk_last_error(), "oops(1);") && nvrtc_runs == 1);
    CHECK_FAILS(try_compile("extern \"C\" __global__ void k() {", "", "", &program),
                HK_ERROR_COMPILE, "expected a \"}\"");
    CHECK(!strstr(hk_last_error(), "__hk"));
    CHECK_FAILS(try_compile("", "", "absent<int>", &program), HK_ERROR_COMPILE,
                "in `instantiate`: error: identifier \"absent\"");
    CHECK(!strstr(hk_last_error(), "__hk"));
    CHECK_FAILS(try_compile("#include <cuda_absent.h>", "", "", &program), HK_ERROR_COMPILE,
                "pip install \"hotkiln[cu1");
    write_file("project/main.cu", "#include \"parts/a.cuh\"");
    write_file("project/parts/a.cuh", "#include \"b.cuh\"");
    write_file("project/parts/b.cuh", "\nint x = mistake;");
    CHECK_FAILS(compile_file("project/main.cu"), HK_ERROR_COMPILE, "project/parts/b.cuh(2): error");
    write_file("project/parts/b.cuh", "\nint x = 1;");
    CHECK_OK(compile_file("project/main.cu"));
    CHECK_FAILS(compile_file("project/none.cu"), HK_ERROR_FILE, "project/none.cu");
    CHECK_FAILS(compile_file("project"), HK_ERROR_FILE, "directory");
}

static void a_warning_stays_in_the_log(void) {
    hk_program *program = compile("#define N 1\n#define N 2\n", NULL, NULL);
    CHECK(strstr(hk_program_log(program), "kernel.cu(2): warning"));
    hk_program_release(program);
}

static void the_oldest_gpu_gets_no_warning_about_its_age(void) {
    hk_target target = target_of(60, 0);
    target.hardware_sm = 75; /* for NVRTC 13, which has nothing older */
    hk_program *program = NULL;
    CHECK_OK(hk_program_compile("__global__ void k() {}", NULL, &target, &program));
    CHECK(!*hk_program_log(program));
    hk_program_release(program);
}

static void files_compile_however_they_were_saved(void) {
    static const char *const spellings[] = {
        "\xEF\xBB\xBF// caf\xC3\xA9\n#define N \\\n 1\nstatic_assert(__LINE__ == 4 * N, \"\");\n",
        "// caf\xE9\r\n#define N \\\r\n 1\r\nstatic_assert(__LINE__ == 4 * N, \"\");",
        "// old Mac\r#define N \\\r 1\rstatic_assert(__LINE__ == 4 * N, \"\");\r",
    };
    write_file("saved/main.cu", "#include \"sub/header.h\"\nint n = N + M;");
    write_file("saved/sub/beside.h", "#define M 1");
    for (size_t i = 0; i < HK_COUNT(spellings); i++) {
        char text[200];
        write_file("saved/alone.cu", spellings[i]);
        CHECK_OK(compile_file("saved/alone.cu"));
        (void)snprintf(text, sizeof text, "%s\n#include \"beside.h\"", spellings[i]);
        write_file("saved/sub/header.h", text);
        CHECK_OK(compile_file("saved/main.cu"));
    }
    static const char utf16[] = "\xFF\xFE\n\0b\0a\0d\0;\0/\0/\0\xE9\0\x3D\xD8\x00\xDE";
    write_bytes("wide.cu", utf16, sizeof utf16 - 1);
    CHECK_FAILS(compile_file("wide.cu"), HK_ERROR_COMPILE, "wide.cu(2): error");
    write_file("latin.cu", "bad; // caf\xE9");
    CHECK_FAILS(compile_file("latin.cu"), HK_ERROR_COMPILE, "bad; // caf");
    write_bytes("binary.cu", "a\0b", 3);
    CHECK_FAILS(compile_file("binary.cu"), HK_ERROR_COMPILE, "NUL at byte 1");
    write_file("odd \"name\"/k\\.cu", "#include \"near.h\"");
    write_file("odd \"name\"/near.h", "");
    CHECK_OK(compile_file("odd \"name\"/k\\.cu"));
}

static void nvcc_flags_are_dropped_or_translated(void) {
    write_file("extra/forced.h", "#define FORCED 1");
    compiles_quietly("void f() { assert(undeclared); } int n = TWICE(1);",
                     "-DNDEBUG|-DTWICE(x)=2*x", 1);
    compiles_quietly(
        "static_assert(A + B + C + FORCED == 7 && __cplusplus == 201402L, \"\");\n"
        "#ifdef GONE\n#error\n#endif",
        "-O2|-O3|-g|-m64|-Xcompiler|-fPIC|-Xcompiler=-Wall -O2|-ccbin|g++|-lcurand|-L/x|"
        "-v|-res-usage|--machine|64|--default-stream|per-thread|-Werror|reorder|-t|2|"
        "--expt-relaxed-constexpr|--extended-lambda|-Wno-deprecated-gpu-targets|"
        "-use_fast_math|-std|c++14|-maxrregcount 32|-Xptxas|-O3|-lineinfo|-arch=sm_52|"
        "-DA=2 -1|-D|B=2|--define-macro=C=3|-DGONE|-UGONE|-I|extra|-include|forced.h",
        1);
    hk_program *program = NULL;
    CHECK_FAILS(try_compile("", "--no-such-flag", "", &program), HK_ERROR_COMPILE, "no-such-flag");
    CHECK_FAILS(try_compile("", "-I", "", &program), HK_ERROR_VALUE, "needs a value");
    CHECK_FAILS(try_compile("", "k.cu", "", &program), HK_ERROR_VALUE, "does not begin with");
    CHECK_FAILS(try_compile("", "-dlto", "", &program), HK_ERROR_VALUE, "relocatable");
    static const char *const joined[] = {"-O3 -DN=4", "-DM=2 -DN=4", "-arch=sm_80 -G",
                                         "-I. --use_fast_math"};
    for (size_t i = 0; i < HK_COUNT(joined); i++)
        CHECK_FAILS(try_compile("", joined[i], "", &program), HK_ERROR_VALUE, "several options");
}

static void bad_arguments_are_refused(void) {
    hk_program *program = NULL;
    hk_target target = target_of(80, 0);
    hk_compile_options options;
    hk_compile_options_init(&options);
    CHECK_FAILS(try_compile("", "", "k<int>\n#error", &program), HK_ERROR_VALUE, "line break");
    CHECK_FAILS(try_compile("", "", "k<int>; int x", &program), HK_ERROR_VALUE, "one name");
    CHECK_FAILS(hk_program_compile(NULL, NULL, &target, &program), HK_ERROR_VALUE, "source");
    CHECK_FAILS(hk_program_compile("", NULL, NULL, &program), HK_ERROR_VALUE, "target");
    options.header_count = 2;
    CHECK_FAILS(hk_program_compile("", &options, &target, &program), HK_ERROR_VALUE, "headers");
    options.headers = (const hk_header[]){{"a.h", ""}, {"a.h", ""}};
    CHECK_FAILS(hk_program_compile("", &options, &target, &program), HK_ERROR_VALUE, "two headers");
    target.sm = 8;
    CHECK_FAILS(hk_program_compile("", NULL, &target, &program), HK_ERROR_VALUE, "such as 80");
    CHECK(!program);
}

static void what_nvcc_takes_needs_no_include(void) {
    compiles_quietly(
        "int plain; float twice(float x) { return 2 * x; }\n"
        "static_assert(offsetof(float4, z) == 8 && CHAR_BIT == 8 && INT_MAX == RAND_MAX, \"\");\n"
        "static_assert(sizeof(pow(2.f, 2.0)) == 8 && sizeof(std::sqrt(2.f)) == 4, \"\");\n"
        "__constant__ float far = INFINITY;\n"
        "__global__ void k(double *p, uint a, ushort b, ulong c, int32_t d, int64_t e, ssize_t f) "
        "{\n"
        "    register int i = plain;\n"
        "    *p = pow(i, i) + sqrt(a) + twice(M_PI) + fmod(1.f, *p) + NAN + HUGE_VAL + far;\n"
        "}",
        NULL, 1);
    compiles_quietly(
        "const float a = 2; const float b = a * a;\n"
        "__global__ void k(float *p, const int n = 1) { const float c = *p; *p = b * c; }",
        NULL, 2);
}

static void standard_headers_work_inside_extern_c(void) {
    compiles_quietly("extern \"C\" {\n#include <math.h>\n#include <stdlib.h>\n#include <string.h>\n"
                     "__global__ void k(char *s) { *s = strlen(s); }\n}",
                     NULL, 1);
}

static void a_source_may_define_the_preludes_names(void) {
    compiles_quietly(
        "#include <cstdint>\n#include <string.h>\n"
        "typedef long int64_t; using uint64_t = unsigned long; struct uint { int i; };\n"
        "#define M_PI 3.f\nconst float M_E = 2; enum { INFINITY = 9 };\n"
        "#ifndef M_SQRT2\n#define M_SQRT2 1.f\n#endif\n"
        "static_assert(M_PI == 3 && RAND_MAX == 7 && M_SQRT2 > 1.4, \"\");\n"
        "template <class T> __device__ T sqrt(T x) { return x; }\n"
        "__device__ int pow(int a, int b) { return a + b; }\n"
        "__device__ int strlen(const char *) { return 0; }\n"
        "static_assert(sizeof(sqrt(1)) + sizeof(pow(1, 1)) + sizeof(strlen(\"\")) == 12, \"\");\n"
        "__global__ void k(float *p) { *p = M_E; }",
        "-DRAND_MAX=7", 1);
    hk_set_error("an earlier error");
    compiles_quietly("#ifdef _MSC_VER\ntypedef unsigned uint;\n#endif\nuint n;", NULL, 2);
    CHECK(strcmp(hk_last_error(), "an earlier error") == 0);
    compiles_quietly("#define Value 1\n#include <algorithm>\n#include <cstring>\n"
                     "static_assert(std::is_same<T, float>::value && Value == length, \"\");",
                     "-DT=float|-Dlength|-Dx=|-DD|-Dsqrt=sqrtf", 1);
    write_file("own/time.h", "#define MY_TIME 1");
    compiles_quietly("#include \"time.h\"\nint t = MY_TIME;", "-Iown", 1);
}

static void ptx_keeps_the_users_name_for_the_file(void) {
    hk_target target = target_of(80, 0);
    target.ptx = true;
    hk_program *program = NULL;
    CHECK_OK(hk_program_compile("__global__ void k(int *p) { *p = 1; }", NULL, &target, &program));
    CHECK(strstr(hk_program_image(program, NULL), " \"kernel.cu\""));
    hk_program_release(program);
}

static bool is_built_in(const char *include) {
    if (hk_starts_with(include, "\"generated.cuh\"")) return true; /* written at run time */
    for (size_t i = 0; i < hk_kernel_sources_count; i++) {
        const char *name = hk_kernel_sources[i].name;
        if (*include == '"' && hk_starts_with(include + 1, name) &&
            include[strlen(name) + 1] == '"')
            return true;
    }
    return false;
}

/* So they compile where only the NVRTC wheel is installed. */
static void built_in_kernels_include_only_each_other(void) {
    static const char directive[] = "#include ";
    size_t includes = 0;
    for (size_t i = 0; i < hk_kernel_sources_count; i++)
        for (const char *at = hk_kernel_sources[i].text; (at = strstr(at, directive)); includes++) {
            at += strlen(directive);
            CHECK(is_built_in(at));
        }
    CHECK(includes > 0);
}

int main(void) {
    set_up_compiling();
    RUN(an_error_has_the_users_file_line_and_text);
    RUN(a_warning_stays_in_the_log);
    RUN(the_oldest_gpu_gets_no_warning_about_its_age);
    RUN(files_compile_however_they_were_saved);
    RUN(nvcc_flags_are_dropped_or_translated);
    RUN(bad_arguments_are_refused);
    RUN(what_nvcc_takes_needs_no_include);
    RUN(standard_headers_work_inside_extern_c);
    RUN(a_source_may_define_the_preludes_names);
    RUN(ptx_keeps_the_users_name_for_the_file);
    RUN(built_in_kernels_include_only_each_other);
    leave_scratch();
    return 0;
}
