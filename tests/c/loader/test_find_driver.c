#include "driver/gpu.h"
#include "fakes.h"

static hk_status load(const char *files, bool gpu_is_present) {
    hk_list list = {0};
    hk_driver driver = {0};
    install_fake("fake_stub", "stubs/libcuda.so.1");
    install_fake("fake_driver", "real/libcuda.so.1");
    write_file("junk/libcuda.so.1", "not a library");
    hk_list_split(&list, files, " ");
    hk_status status = hk_gpu_driver_load(&list, gpu_is_present, &driver);
    hk_list_free(&list);
    return status;
}

static void finds_a_driver_off_the_loaders_path_past_a_stub(void) {
    CHECK_OK(
        load("none/libcuda.so.1 junk/libcuda.so.1 stubs/libcuda.so.1 real/libcuda.so.1", true));
}

/* The stand-in goes by a name of its own, so that a real driver's compiler cannot answer for it. */
static void the_ptx_compiler_beside_a_driver_is_there_when_it_starts(void) {
    install_fake("fake_companion", "real/libnvidia-ptxjitcompiler.so.1");
    setenv("FAKE_NEEDS", "libfake-companion.so", 1);
    CHECK_OK(load("real/libcuda.so.1", true));
}

static void only_a_stub_is_no_gpu_and_lists_every_place(void) {
    CHECK_FAILS(load("none/libcuda.so.1 stubs/libcuda.so.1 junk/libcuda.so.1", false),
                HK_ERROR_NO_GPU, "none/libcuda.so.1: no such file");
    CHECK(strstr(hk_last_error(), "stubs/libcuda.so.1: the toolkit's stub"));
    CHECK(strstr(hk_last_error(), "junk/libcuda.so.1") &&
          strstr(hk_last_error(), "HOTKILN_DRIVER"));
}

static void a_gpu_without_a_driver_is_an_error(void) {
    CHECK_FAILS(load("stubs/libcuda.so.1", true), HK_ERROR_DEVICE, "cannot load the NVIDIA driver");
}

static void a_driver_that_sees_no_gpu_is_no_gpu(void) {
    setenv("FAKE_INIT", "100", 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    CHECK_FAILS(load("real/libcuda.so.1", true), HK_ERROR_NO_GPU, "CUDA_VISIBLE_DEVICES=\"\"");
}

static void a_driver_that_cannot_start_says_why(void) {
    setenv("FAKE_INIT", "803", 1);
    CHECK_FAILS(load("real/libcuda.so.1", false), HK_ERROR_DEVICE, "CUDA_ERROR_OF_THE_FAKE (803)");
    CHECK(strstr(hk_last_error(), "reboot"));
}

static void a_system_that_is_not_ready_names_the_service(void) {
    setenv("FAKE_INIT", "802", 1);
    CHECK_FAILS(load("real/libcuda.so.1", true), HK_ERROR_DEVICE, "nvidia-fabricmanager");
}

static void an_old_driver_is_refused(void) {
    setenv("FAKE_VERSION", "11080", 1);
    CHECK_FAILS(load("real/libcuda.so.1", true), HK_ERROR_DEVICE, "supports CUDA 11.8");
}

static void the_override_names_a_folder(void) {
    const hk_driver *driver = NULL;
    install_fake("fake_driver", "mine/libcuda.so.1");
    setenv("HOTKILN_DRIVER", in_scratch("mine"), 1);
    CHECK_OK(hk_gpu_driver(&driver));
    CHECK(driver->launch && !driver->pool_create && !driver->explain_failure);
}

static void a_wrong_override_is_an_error_every_time(void) {
    const hk_driver *driver = NULL;
    setenv("HOTKILN_DRIVER", in_scratch("typo.so"), 1);
    CHECK_FAILS(hk_gpu_driver(&driver), HK_ERROR_DEVICE, "typo.so");
    hk_set_error("something else");
    CHECK_FAILS(hk_gpu_driver(&driver), HK_ERROR_DEVICE, "typo.so");
    CHECK(!driver);
}

int main(void) {
    RUN_ALONE(finds_a_driver_off_the_loaders_path_past_a_stub);
    RUN_ALONE(the_ptx_compiler_beside_a_driver_is_there_when_it_starts);
    RUN_ALONE(only_a_stub_is_no_gpu_and_lists_every_place);
    RUN_ALONE(a_gpu_without_a_driver_is_an_error);
    RUN_ALONE(a_driver_that_sees_no_gpu_is_no_gpu);
    RUN_ALONE(a_driver_that_cannot_start_says_why);
    RUN_ALONE(a_system_that_is_not_ready_names_the_service);
    RUN_ALONE(an_old_driver_is_refused);
    RUN_ALONE(the_override_names_a_folder);
    RUN_ALONE(a_wrong_override_is_an_error_every_time);
    return 0;
}
