#include "fakes.h"

#define WHEEL_12 "nvidia/cuda_nvrtc/lib"
#define WHEEL_13 "nvidia/cu13/lib"
#define SITE "lib/python3.12/site-packages/"

/* With these minor versions, or none for -1, and no other NVRTC in sight. */
static void install_wheels(int minor_of_12, int minor_of_13) {
    if (minor_of_12 >= 0) install_nvrtc("site/" WHEEL_12, 12, minor_of_12);
    if (minor_of_13 >= 0) install_nvrtc("site/" WHEEL_13, 13, minor_of_13);
    write_file("site/other.py", "");
    setenv("HOTKILN_NVRTC", in_scratch("site"), 1);
}

static const hk_compiler_info *compiler_for(int sm, int driver_version) {
    const hk_target target = target_of(sm, driver_version);
    const hk_compiler_info *info = NULL;
    CHECK_OK(hk_compiler_find(&target, &info));
    return info;
}

/* Whether the flags that reached NVRTC, or the PTX, have `words`. */
static bool compiles_with(hk_target target, const char *flags, const char *words) {
    hk_list list = {0};
    hk_program *program = NULL;
    hk_compile_options options;
    hk_compile_options_init(&options);
    hk_list_split(&list, flags, " ");
    options.options = (const char *const *)list.items;
    options.option_count = list.count;
    options.disk_cache = false;
    CHECK_OK(hk_program_compile("", &options, &target, &program));
    CHECK(hk_program_is_ptx(program) == !strstr(hk_program_log(program), "-arch=sm_"));
    bool has_words =
        strstr(hk_program_log(program), words) || strstr(hk_program_image(program, NULL), words);
    hk_program_release(program);
    hk_list_free(&list);
    return has_words;
}

static void the_driver_and_the_gpu_choose_between_12_and_13(void) {
    install_wheels(8, 0);
    CHECK(compiler_for(90, 12040)->version == 12080);
    CHECK(compiler_for(90, 13000)->version == 13000);
    CHECK(compiler_for(70, 13000)->version == 12080);
    CHECK(compiler_for(90, 0)->version == 13000);
}

static bool verdict_is(size_t index, hk_target target, bool chosen, const char *words) {
    hk_compiler_candidate candidate = {.struct_size = sizeof candidate};
    CHECK_OK(hk_compiler_get_candidate(&target, index, &candidate));
    CHECK(candidate.version == (index ? 12040 : 13000));
    return candidate.chosen == chosen && strstr(candidate.reason, words);
}

static void each_candidate_has_its_reason(void) {
    install_wheels(4, 0);
    CHECK(verdict_is(0, target_of(90, 12040), false, "too new for the driver"));
    CHECK(verdict_is(0, target_of(70, 13000), false, "too new for the GPU"));
    CHECK(verdict_is(1, target_of(70, 13000), true, "HOTKILN_NVRTC"));
    CHECK(verdict_is(1, target_of(120, 13000), false, "does not know the GPU"));
    CHECK(verdict_is(1, target_of(90, 13000), false, "not the driver's"));
    CHECK(verdict_is(1, target_of(90, 0), false, "found later"));
    const hk_target target = target_of(90, 0);
    hk_compiler_candidate past = {.struct_size = sizeof past};
    CHECK_FAILS(hk_compiler_get_candidate(&target, 2, &past), HK_ERROR_INDEX, "index 2");
}

static void a_newer_minor_version_works_through_cubin(void) {
    install_wheels(9, -1);
    CHECK(compiles_with(target_of(80, 12020), "", "-arch=sm_80 "));
    CHECK(compiles_with(target_of(80, 12020), "", "--no-cache"));
}

static void a_newer_gpu_gets_a_lower_cubin_or_ptx(void) {
    install_wheels(8, -1);
    CHECK(compiles_with(target_of(121, 13000), "", "-arch=sm_120 "));
    CHECK(compiles_with(target_of(88, 13000), "", "-arch=compute_87 "));
    CHECK(compiles_with(target_of(130, 14000), "", "-arch=compute_120 "));
    CHECK(!compiles_with(target_of(80, 13000), "", "--no-cache"));
}

static void an_unfit_nvrtc_names_the_package_to_install(void) {
    const hk_compiler_info *info = NULL;
    install_wheels(-1, 0);
    hk_target target = target_of(60, 13000);
    CHECK_FAILS(hk_compiler_find(&target, &info), HK_ERROR_DEVICE, "too new for the GPU");
    CHECK(strstr(hk_last_error(), "pip install nvidia-cuda-nvrtc-cu12"));
    target = target_of(80, 12040);
    CHECK_FAILS(hk_compiler_find(&target, &info), HK_ERROR_DEVICE, "too new for the driver");
    CHECK(strstr(hk_last_error(), "pip install nvidia-cuda-nvrtc-cu12"));
}

static void a_failed_search_lists_its_places_and_is_repeated(void) {
    const hk_compiler_info *info = NULL;
    const hk_target target = target_of(80, 13000);
    install_wheels(-1, -1);
    CHECK_FAILS(hk_compiler_find(&target, &info), HK_ERROR_DEVICE, in_scratch("site/" WHEEL_13));
    CHECK(strstr(hk_last_error(), "pip install \"nvidia-cuda-nvrtc>=13,<14\""));
    install_wheels(-1, 1);
    CHECK(compiler_for(80, 13000)->version == 13010);
}

static void a_library_that_does_not_load_is_passed_over(void) {
    install_wheels(8, 0);
    write_file("site/" WHEEL_13 "/libnvrtc.so.13", "cut short");
    CHECK(compiles_with(target_of(80, 13000), "", "-arch=sm_80 "));
    CHECK(compiler_for(80, 13000)->version == 12080);
}

static void an_older_gpu_is_emulated_through_ptx_that_the_driver_takes(void) {
    install_wheels(-1, 5);
    hk_target target = target_of(80, 13000);
    target.hardware_sm = 90;
    CHECK(compiles_with(target, "", "-arch=compute_80 "));
    CHECK(compiles_with(target, "", ".version 9.0"));
    target.sm = 60;
    CHECK(compiles_with(target, "", "-arch=compute_75 "));
    target = target_of(80, 0);
    target.ptx = true;
    CHECK(compiles_with(target, "", ".version 9.5"));
    CHECK(compiles_with(target, "", "--generate-line-info"));
}

static void the_users_arch_only_unlocks_special_features(void) {
    install_wheels(-1, 0);
    CHECK(compiles_with(target_of(90, 13000), "-arch=sm_70", "-arch=sm_90 "));
    CHECK(compiles_with(target_of(90, 13000), "-arch sm_90a", "-arch=sm_90a "));
    CHECK(compiles_with(target_of(90, 13000), "-gencode arch=compute_90a,code=sm_90a", "sm_90a "));
    CHECK(compiles_with(target_of(80, 13000), "-arch=sm_90a", "-arch=sm_80 "));
    CHECK(compiles_with(target_of(103, 13000), "-arch=sm_100f", "-arch=sm_100f "));
}

static void the_override_names_a_file(void) {
    install_nvrtc("own", 12, 6);
    CHECK(rename("own/libnvrtc.so.12", "own/compiler") == 0);
    setenv("HOTKILN_NVRTC", "own/compiler", 1);
    CHECK(compiler_for(80, 0)->version == 12060);
}

static const struct {
    const char *variable;
    const char *value;
    const char *folder;
} homes[] = {
    {"VIRTUAL_ENV", "env [1]", "env [1]/" SITE WHEEL_13},
    {"CONDA_PREFIX", "conda", "conda/lib"},
    {"CONDA_PREFIX", "conda", "conda/" SITE WHEEL_13},
    {"CUDA_HOME", "toolkit", "toolkit/lib64"},
    {"LD_LIBRARY_PATH", "libraries", "libraries"},
    {"PYTHONPATH", "packages", "packages/" WHEEL_13},
    {"PATH", "python/bin", "python/" SITE WHEEL_13},
};
static size_t home;

static void is_found_in_its_home(void) {
    clearenv();
    write_file("python/bin/python3", "");
    install_nvrtc(homes[home].folder, 13, 1);
    setenv(homes[home].variable, in_scratch(homes[home].value), 1);
    CHECK(hk_starts_with(compiler_for(80, 0)->path, in_scratch(homes[home].folder)));
}

static void headers_come_from_wheels_of_the_same_major_version(void) {
    clearenv();
    install_nvrtc("first/" WHEEL_12, 12, 8);
    write_file("first/nvidia/cu13/include/cuda_fp16.h", "");
    write_file("first/nvidia/cuda_cccl/include/cuda/std/cstdint", "");
    write_file("second/nvidia/cuda_runtime/include/cuda_fp16.h", "");
    write_file("second/nvidia/cuda_cccl/include/cuda/std/cstdint", "");
    write_file("second/nvidia/cuda_nvcc/include/crt/mma.h", "");
    write_file("second/nvidia/curand/include/curand_kernel.h", "");
    CHECK_OK(hk_compiler_add_search_dir("first"));
    CHECK_OK(hk_compiler_add_search_dir("second"));
    static const char *const expected[] = {
        "first/nvidia/cuda_cccl/include", "second/nvidia/cuda_runtime/include",
        "second/nvidia/cuda_nvcc/include", "second/nvidia/curand/include"};
    const hk_compiler_info *info = compiler_for(80, 0);
    CHECK(info->include_dir_count == HK_COUNT(expected));
    for (size_t i = 0; i < HK_COUNT(expected); i++)
        CHECK(strcmp(info->include_dirs[i], in_scratch(expected[i])) == 0);
}

int main(void) {
    RUN_ALONE(the_driver_and_the_gpu_choose_between_12_and_13);
    RUN_ALONE(each_candidate_has_its_reason);
    RUN_ALONE(a_newer_minor_version_works_through_cubin);
    RUN_ALONE(a_newer_gpu_gets_a_lower_cubin_or_ptx);
    RUN_ALONE(an_unfit_nvrtc_names_the_package_to_install);
    RUN_ALONE(a_failed_search_lists_its_places_and_is_repeated);
    RUN_ALONE(a_library_that_does_not_load_is_passed_over);
    RUN_ALONE(an_older_gpu_is_emulated_through_ptx_that_the_driver_takes);
    RUN_ALONE(the_users_arch_only_unlocks_special_features);
    RUN_ALONE(the_override_names_a_file);
    for (home = 0; home < HK_COUNT(homes); home++) RUN_ALONE(is_found_in_its_home);
    RUN_ALONE(headers_come_from_wheels_of_the_same_major_version);
    return 0;
}
