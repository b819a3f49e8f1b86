#include "families.h"
#include "ops/reduce/kernels.h"
#include "ops/small_arrays.h"

static void check_form_compiles(const char *kernel, hk_form form) {
    const hk_array *inputs[] = {VECTOR(1)};
    hk_terms terms;
    CHECK_OK(hk_builtin_terms(stream, HK_JOIN_NONE, inputs, &terms));
    form.packed = 1;
    form.width = form.line_rank = 4;
    form.along_rank = 1;
    for (size_t i = 0; i < HK_COUNT(GENERATIONS); i++) {
        const hk_target target = announced_target(kernel, GENERATIONS[i]);
        hk_program *program = NULL;
        CHECK_OK(hk_form_compile(&form, &terms, &target, &program));
        check_program_has(program, kernel);
    }
}

int main(void) {
    hk_device *device = NULL;
    CHECK_OK(hk_device_open("cpu", &device));
    CHECK_OK(hk_stream_default(device, &stream));
    check_form_compiles("reduce", (hk_form){.engine = HK_ENGINE_REDUCE,
                                            .rule = "Mean",
                                            .value = HK_FLOAT16,
                                            .output = HK_FLOAT16,
                                            .state_size = 4,
                                            .is_across = true});
    check_form_compiles("scan", (hk_form){.engine = HK_ENGINE_SCAN,
                                          .rule = "Sum",
                                          .value = HK_FLOAT32,
                                          .output = HK_FLOAT32,
                                          .state_size = 4,
                                          .rounds = 4});
    check_form_compiles("softmax", (hk_form){.engine = HK_ENGINE_SOFTMAX,
                                             .value = HK_BFLOAT16,
                                             .output = HK_BFLOAT16,
                                             .rounds = 4});
    release_all();
    return 0;
}
