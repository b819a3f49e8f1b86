/* PTX, through the parser, checked mode's rewriter and the CPU device's decoder. */
#include "target.h"

static void load(hk_device *device, const uint8_t *data, size_t size, bool checked) {
    hk_program *program = NULL;
    hk_module *module = NULL;
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.checked = checked;
    if (hk_program_from_image(data, size, &options, &program) == HK_OK &&
        hk_module_load(device, program, &module) == HK_OK)
        for (size_t i = 0; i < hk_program_kernel_count(program); i++) {
            hk_kernel *kernel = NULL;
            (void)hk_module_kernel(module, hk_program_kernel_name(program, i), &kernel);
            hk_kernel_release(kernel);
        }
    hk_module_release(module);
    hk_program_release(program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static hk_device *device;
    if (!device) {
        setenv("HOTKILN_CPU_MEMORY", "67108864", 1);
        CHECK_OK(hk_device_open("cpu", &device));
    }
    load(device, data, size, false);
    load(device, data, size, true);
    return 0;
}

void give_seeds(seed_taker take) {
    size_t size = 0;
    hk_program *program = sample_program(true, NULL);
    const void *image = hk_program_image(program, &size);
    take(image, size);
    hk_program_release(program);
}
