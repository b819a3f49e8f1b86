#include "base/embedded.h"
#include "compiling.h"

static void append_checks(hk_text *text, const hk_parameter *parameter) {
    if (parameter->kind == HK_PARAMETER_SIZED) {
        hk_text_appendf(text, "size%u", parameter->size);
        return;
    }
    hk_text_appendf(text, "%s%s%s", parameter->is_const ? "const-" : "",
                    parameter->is_enum ? "enum-" : "",
                    parameter->is_plain_char ? "char"
                    : parameter->is_record   ? "record"
                                             : hk_dtype_name(parameter->dtype));
    if (parameter->lanes > 1)
        hk_text_appendf(text, "x%u@%u", parameter->lanes, parameter->alignment);
    if (parameter->kind == HK_PARAMETER_STRUCT) hk_text_appendf(text, ":%u", parameter->size);
    if (parameter->kind == HK_PARAMETER_POINTER) hk_text_append(text, "*");
}

/* Whether a launch checks the kernel's arguments as `expected` spells. */
static bool checks(const hk_program *program, const char *name, const char *expected) {
    const hk_signature *signature = kernel_of(program, name);
    hk_text text = {0};
    for (size_t i = 0; i < signature->parameter_count; i++) {
        if (i) hk_text_append(&text, " ");
        append_checks(&text, &signature->parameters[i]);
    }
    return text_is(&text, expected);
}

#define NUMBERS                                                                                    \
    "(bool, char, signed char, unsigned char, short, unsigned short, int, unsigned, long, size_t," \
    " long long, float, double, Small, Plain) {}\n"
#define POINTERS                                                                                   \
    "(const float *__restrict__, volatile int *const, void *, const void *, const char **,"        \
    " const double (*)[4], float &, const Pair *, int (*)(int)) {}\n"
#define CLASSES                                                                                    \
    "(Pair, float3, uchar4, const float4 *, double2 *, dim3, hk::f16, const hk::bf16 *,"           \
    " hk::complex<float>, hk::complex<double> *, pycuda::complex<float> *, mine::complex<float> "  \
    "*) {}\n"
#define BOTH_WAYS(name, parameters)                                                                \
    "__global__ void " name parameters "extern \"C\" __global__ void c_" name parameters

static const char *types_header(void) {
    for (size_t i = 0; i < hk_kernel_sources_count; i++)
        if (strcmp(hk_kernel_sources[i].name, "lib/types.cuh") == 0)
            return hk_kernel_sources[i].text;
    return "";
}

static void one_pass_gives_every_kind_of_type(void) {
    static const char *const expected[][2] = {
        {"numbers", "bool char int8 uint8 int16 uint16 int32 uint32 int64 uint64 int64 float32 "
                    "float64 enum-int8 enum-int32"},
        {"pointers", "const-float32* int32* void* const-void* uint64* const-float64* float32* "
                     "const-record* void*"},
        {"classes",
         "record:16 float32x3@4:12 uint8x4@4:4 const-float32x4@16* float64x2@16* "
         "uint32x3@4:12 float16 const-bfloat16* complex64 complex128* complex64* record*"},
    };
    write_file("types.cuh", types_header());
    hk_program *program = compile(
        "#include \"types.cuh\"\n"
        "enum class Small : unsigned char { a }; enum Plain { b };\n"
        "struct Pair { int i; double d; };\n"
        "namespace pycuda { template <class T> struct complex { T re, im; }; }\n"
        "namespace mine { template <class T> struct complex { T size; }; }\n" //
        BOTH_WAYS("numbers", NUMBERS) BOTH_WAYS("pointers", POINTERS) BOTH_WAYS("classes", CLASSES),
        NULL, NULL);
    CHECK(nvrtc_runs == 1 && !*hk_program_log(program) && hk_program_kernel_count(program) == 6);
    for (size_t i = 0; i < HK_COUNT(expected); i++) {
        char c_name[32];
        (void)snprintf(c_name, sizeof c_name, "c_%s", expected[i][0]);
        CHECK(checks(program, expected[i][0], expected[i][1]));
        CHECK(checks(program, c_name, expected[i][1]));
        CHECK(strcmp(kernel_of(program, c_name)->symbol, c_name) == 0);
    }
    hk_program_release(program);
}

static void extern_c_is_seen_in_blocks_namespaces_and_under_if(void) {
    hk_program *program = compile("extern \"C\" {\n"
                                  "__device__ int helper(int x) { return x + '}'; }\n"
                                  "__global__ void __launch_bounds__(64) first(short *) {}\n"
                                  "#if 0\n__global__ void gone(int) { don't\n"
                                  "}\n#endif\n"
                                  "}\n"
                                  "namespace a { namespace b {\n"
                                  "extern \"C\" __global__ void second(const double *);\n"
                                  "extern \"C\" __global__ void second(const double *) {}\n"
                                  "} }\n",
                                  NULL, NULL);
    CHECK(nvrtc_runs == 1 && hk_program_kernel_count(program) == 2);
    CHECK(checks(program, "first", "int16*"));
    CHECK(checks(program, "second", "const-float64*"));
    CHECK(checks(program, "a::b::second", "const-float64*"));
    hk_program_release(program);
}

static void what_a_macro_makes_takes_a_second_pass(void) {
    hk_program *program =
        compile("#define MAKE(T) extern \"C\" __global__ void fill_##T(T *, T) {}\n"
                "MAKE(float) namespace hidden { MAKE(int) }\n",
                NULL, NULL);
    CHECK(nvrtc_runs == 2);
    CHECK(checks(program, "fill_float", "float32* float32"));
    CHECK(checks(program, "fill_int", "size8 size4"));
    hk_program_release(program);
}

static void a_probe_that_fails_does_not_fail_the_compile(void) {
    hk_program *program = compile("extern \"C\" __global__ void both(int) {}\n"
                                  "__global__ void both(double *) {}\n",
                                  NULL, NULL);
    CHECK(checks(program, "both(double *)", "float64*"));
    CHECK(!*hk_program_log(program));
    hk_program_release(program);
}

static void a_kernel_that_shares_its_name_keeps_its_types(void) {
    hk_program *program =
        compile("#define REAL float\n"
                "template <class T> __device__ T gelu(T x) { return x; }\n"
                "__device__ void step(float &x) {}\n"
                "__device__ void optional() {}\n"
                "extern \"C\" {\n"
                "__global__ void gelu(REAL *__restrict__ x, // in place\n const int n) {}\n"
                "__global__ void step(double (*rows)[2]) {}\n"
                "__global__ void optional(float x = 1) {}\n"
                "__global__ void bystander(unsigned *x) {}\n"
                "}",
                NULL, NULL);
    CHECK(checks(program, "gelu", "float32* int32"));
    CHECK(checks(program, "step", "float64*"));
    CHECK(checks(program, "bystander", "uint32*"));
    CHECK(kernel_of(program, "optional")->parameters[0].size == sizeof(float));
    hk_program_release(program);
}

static void templates_resolve_dependent_types(void) {
    hk_program *program =
        compile("#include <type_traits>\n"
                "template <class T> struct Wide { using type = double; };\n"
                "template <class T, int N, class... Rest>\n"
                "__global__ void sum(const T *, typename Wide<T>::type *, Rest *...) {}\n"
                "template <class T> __global__ std::enable_if_t<sizeof(T) == 2> narrow(T) {}\n"
                "template <class T> __global__ void own(typename Wide<T>::type) {}\n"
                "template __global__ void own<char>(double);\n",
                NULL, "sum<unsigned, 1 + 1, char, long>|&sum<float2,-3>|narrow<short>");
    CHECK(checks(program, "sum<unsigned,1+1,char,long>", "const-uint32* float64* char* int64*"));
    CHECK(
        checks(program, "sum<unsigned int, 2, char, long>", "const-uint32* float64* char* int64*"));
    CHECK(checks(program, "sum<float2, -3>", "const-float32x2@8* float64*"));
    CHECK(checks(program, "narrow", "int16"));
    CHECK(checks(program, "own<char>", "float64"));
    const hk_signature *signature = NULL;
    CHECK_FAILS(hk_program_find_kernel(program, "sum", &signature), HK_ERROR_VALUE,
                "sum<float2,-3>");
    CHECK_FAILS(hk_program_find_kernel(program, "sum<int, 1>", &signature), HK_ERROR_NOT_FOUND,
                "`instantiate`");
    hk_program_release(program);
}

static void names_are_as_the_source_spells_them(void) {
    hk_program *program =
        compile("__global__ void add(int *) {}\n__global__ void add(const float *, int) {}\n"
                "namespace a { __global__ void run() {} __global__ void only() {}\n"
                "              __device__ int count; __constant__ float table[4]; }\n"
                "__global__ void run(int) {}\n__device__ int count;\n"
                "namespace { __global__ void unnamed(char) {} }\n"
                "static __global__ void local(long) {}\n",
                NULL, NULL);
    const hk_signature *signature = NULL;
    for (size_t i = 0; i < hk_program_kernel_count(program); i++)
        kernel_of(program, hk_program_kernel_name(program, i));
    CHECK_FAILS(hk_program_find_kernel(program, "add", &signature), HK_ERROR_VALUE, "add(int *)");
    CHECK(checks(program, "add(const float*, int)", "const-float32* int32"));
    CHECK(checks(program, "_Z3addPi", "int32*"));
    CHECK(checks(program, "run", "int32") && checks(program, "a::run", ""));
    CHECK(checks(program, "only", "") && checks(program, "unnamed", "char"));
    CHECK(checks(program, "local", "int64"));
    CHECK_FAILS(hk_program_find_kernel(program, "nly", &signature), HK_ERROR_NOT_FOUND, "a::only");
    const char *symbol = NULL;
    CHECK(hk_program_find_global(program, "count", &symbol) == HK_OK && !strcmp(symbol, "count"));
    CHECK(hk_program_find_global(program, "a::count", &symbol) == HK_OK &&
          !strcmp(symbol, "_ZN1a5countE"));
    CHECK_OK(hk_program_find_global(program, "table", &symbol));
    CHECK_FAILS(hk_program_find_global(program, "run", &symbol), HK_ERROR_NOT_FOUND, "a::table");
    hk_program_release(program);
}

static const char records[] =
    "enum Mode : unsigned char { off }; struct Base { int id; }; struct Tap { short at; bool on; "
    "};\n"
    "struct Filter : Base { static const int n = 2; char tag; double grid[3][2]; float4 color;\n"
    "                       Mode mode; Tap taps[n]; const float *data; };\n"
    "union Either { int i; float f; }; struct Bits { int low : 4; }; struct Hidden;\n"
    "__global__ void k(Filter filter, const Tap *taps, Either either, Bits *bits, Hidden *hidden,\n"
    "                  Mode *modes, int count) {}\n";

static bool has_fields(const hk_parameter_details *details, const char *expected) {
    hk_text text = {0};
    CHECK(details->layout);
    for (size_t i = 0; i < details->layout->field_count; i++) {
        const hk_field *field = &details->layout->fields[i];
        hk_text_appendf(&text, "%s@%d:%s%s*%d ", field->name, (int)field->offset,
                        details->takes_either_sign[i] ? "(u)" : "", hk_dtype_name(field->dtype),
                        (int)field->count);
    }
    hk_text_appendf(&text, "= %d/%u", (int)details->layout->size, details->alignment);
    return text_is(&text, expected);
}

/* Returns how often NVRTC ran. */
static int describe_records(void) {
    hk_program *program = compile(records, NULL, NULL);
    hk_set_error("an earlier error");
    const hk_parameter_details *details = hk_program_describe(program, kernel_of(program, "k"));
    CHECK(details && details == hk_program_describe(program, kernel_of(program, "k")));
    CHECK(strcmp(hk_last_error(), "an earlier error") == 0);
    CHECK(strcmp(details[0].name, "filter") == 0 && strcmp(details[6].name, "count") == 0);
    CHECK(has_fields(&details[0],
                     "id@0:int32*1 tag@4:(u)int8*1 grid@8:float64*6 color@64:float32*4 "
                     "mode@80:(u)int8*1 taps[0].at@82:int16*1 taps[0].on@84:bool*1 "
                     "taps[1].at@86:int16*1 taps[1].on@88:bool*1 data@96:uint64*1 = 112/16"));
    CHECK(has_fields(&details[1], "at@0:int16*1 on@2:bool*1 = 4/2"));
    CHECK(!details[2].layout && !details[3].layout && !details[4].layout);
    CHECK(has_fields(&details[5], "@0:(u)int8*1 = 1/1"));
    hk_program_release(program);
    return nvrtc_runs;
}

static void describe_afresh(void) { CHECK(describe_records() == 2); }

static void layouts_are_flattened_and_cached_on_disk(void) {
    in_child(describe_afresh);
    CHECK(describe_records() == 0);
}

static hk_program *compile_record_of_int(const char *more_source) {
    write_file("record.h", "#pragma once\n#include \"sub/member.h\"\nstruct Record { Member a; };");
    write_file("sub/member.h", "#include \"type.h\"");
    write_file("sub/type.h", "typedef int Member;");
    char source[256];
    (void)snprintf(
        source, sizeof source,
        "#include \"record.h\"\n#include \"./record.h\"\n%s\n__global__ void k(Record) {}",
        more_source);
    return compile(source, NULL, NULL);
}

static void expect_record_of_int(hk_program *program) {
    const hk_parameter_details *details = hk_program_describe(program, kernel_of(program, "k"));
    CHECK(details && details->layout && details->layout->fields[0].dtype == HK_INT32);
    hk_program_release(program);
}

static void a_layout_is_that_of_the_headers_as_they_were_compiled(void) {
    hk_program *program = compile_record_of_int("// edited");
    write_file("sub/type.h", "typedef float Member;");
    expect_record_of_int(program);

    program = compile_record_of_int("// removed");
    CHECK(remove("record.h") == 0 && remove("sub/type.h") == 0);
    expect_record_of_int(program);

    program = compile_record_of_int("// in another folder");
    write_file("sub/record.h", "#pragma once\nstruct Record { float a; };");
    CHECK(chdir("sub") == 0);
    expect_record_of_int(program);
    CHECK(chdir("..") == 0);
}

static void an_edited_header_is_not_taken_to_describe_old_code(void) {
    write_file("type.h", "// has the name of another header");
    hk_program *program = compile_record_of_int("#include \"type.h\"");
    write_file("sub/type.h", "typedef float Member;");
    CHECK(!hk_program_describe(program, kernel_of(program, "k")));
    hk_program_release(program);
}

int main(void) {
    set_up_compiling();
    RUN(layouts_are_flattened_and_cached_on_disk);
    RUN(one_pass_gives_every_kind_of_type);
    RUN(extern_c_is_seen_in_blocks_namespaces_and_under_if);
    RUN(what_a_macro_makes_takes_a_second_pass);
    RUN(a_probe_that_fails_does_not_fail_the_compile);
    RUN(a_kernel_that_shares_its_name_keeps_its_types);
    RUN(templates_resolve_dependent_types);
    RUN(names_are_as_the_source_spells_them);
    RUN(a_layout_is_that_of_the_headers_as_they_were_compiled);
    RUN(an_edited_header_is_not_taken_to_describe_old_code);
    leave_scratch();
    return 0;
}
