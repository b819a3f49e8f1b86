/* Options, one a line, and then a source: all that is read before NVRTC runs. */
#include "jit/survey.h"
#include "target.h"

enum { MOST_OPTIONS = 16 };

static void survey(const hk_request *request) {
    hk_own_names own = {0};
    hk_list kernels = {0};
    hk_survey_c_kernels(request, false, &kernels);
    hk_survey_c_kernels(request, true, &kernels);
    (void)hk_survey_own_names(request, &own);
    free(hk_with_constexpr_constants(request->inputs[0].text));
    hk_list_free(&own.yielded);
    hk_map_free(&own.macros, NULL);
    hk_list_free(&kernels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const hk_header header = {"own.h", "#include \"own.h\"\n#define OWN 1\n"};
    const char *flags[MOST_OPTIONS];
    hk_request request = {0};
    hk_compile_options options;
    hk_target target;
    hk_compile_options_init(&options);
    hk_target_init(&target);
    target.sm = 90;
    options.options = flags;
    options.headers = &header;
    options.header_count = 1;
    char *text = as_string(data, size);
    char *source = text;
    for (char *end;
         *source == '-' && options.option_count < MOST_OPTIONS && (end = strchr(source, '\n'));
         source = end + 1) {
        *end = '\0';
        flags[options.option_count++] = source;
    }
    if (hk_request_make(source, &options, &target, &request) == HK_OK) survey(&request);
    hk_request_free(&request);
    free(text);
    return 0;
}

void give_seeds(seed_taker take) {
    static const char seed[] =
        "-DN=4\n-U_X\n-I inc\n-arch=sm_90a\n-Xptxas -v\n--pre-include=own.h\n-O3\n-std=c++17\n"
        "#include <stdint.h>\n#include \"own.h\" // a\\\n b\n#if "
        "__has_include(<cuda_fp16.h>)\n#endif\n"
        "typedef unsigned uint; /* c */ const float a = 2, b = a * a;\n#define M_PI 3\n"
        "namespace n { extern \"C\" { __global__ void __launch_bounds__(1) k(int *x = 0) {\n"
        "    const char *s = R\"x(\")x\", c = '\\''; } } }\n";
    take(seed, strlen(seed));
}
