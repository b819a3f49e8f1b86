#include "builtin/builtin.h"

#include <stdio.h>
#include <string.h>

#include "base/embedded.h"
#include "base/error.h"

static const char *find_source(const char *file) {
    for (size_t i = 0; i < hk_kernel_sources_count; i++)
        if (strcmp(hk_kernel_sources[i].name, file) == 0) return hk_kernel_sources[i].text;
    return NULL;
}

hk_status hk_builtin_compile_file(const char *file, hk_compile_options *options,
                                  const hk_target *target, hk_program **program) {
    /* No folder in the name: files on disk must not stand in for the embedded ones. */
    options->file_name = strrchr(file, '/') + 1;
    return hk_program_compile(find_source(file), options, target, program);
}

hk_status hk_builtin_load(hk_device *device, hk_program *program, const char *name,
                          hk_kernel **kernel) {
    hk_module *module = NULL;
    hk_status status = hk_module_load(device, program, &module);
    if (status == HK_OK) status = hk_module_kernel(module, name, kernel);
    hk_module_release(module);
    return status;
}

hk_status hk_builtin_compile(const hk_family *family, hk_variant variant, const hk_target *target,
                             hk_program **program) {
    char defines[HK_MAX_SETTINGS][64];
    const char *flags[HK_MAX_SETTINGS + 1];
    size_t count = 0;
    for (; count < HK_MAX_SETTINGS && family->macros[count]; count++) {
        (void)snprintf(defines[count], sizeof defines[count], "-D%s=%d", family->macros[count],
                       variant.settings[count]);
        flags[count] = defines[count];
    }
    if (hk_builtin_has_sm_90a(target)) flags[count++] = "-arch=sm_90a";
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.options = flags;
    options.option_count = count;
    options.headers = hk_kernel_sources;
    options.header_count = hk_kernel_sources_count;
    return hk_builtin_compile_file(family->file, &options, target, program);
}

hk_status hk_builtin_kernel(hk_device *device, const hk_family *family, hk_variant variant,
                            hk_kernel **kernel) {
    uint64_t key = 0;
    memcpy(&key, variant.settings, sizeof key);
    *kernel = hk_device_kept_kernel(device, family, key);
    if (*kernel) return HK_OK;

    hk_status status = HK_OK;
    hk_program *program = NULL;
    hk_kernel *compiled = NULL;
    HK_TRY(hk_builtin_compile(family, variant, hk_device_target(device), &program));
    HK_TRY(hk_builtin_load(device, program, family->kernel, &compiled));
    HK_TRY(hk_device_keep_kernel(device, family, key, compiled, kernel));
done:
    hk_kernel_release(compiled);
    hk_program_release(program);
    return status;
}

hk_status hk_builtin_launch(hk_stream *stream, const hk_family *family, hk_variant variant,
                            hk_geometry geometry, const hk_arg *args, size_t arg_count) {
    hk_kernel *kernel = NULL;
    hk_status status = hk_builtin_kernel(hk_stream_device(stream), family, variant, &kernel);
    if (status != HK_OK) return status;
    return hk_launch_with_geometry(stream, kernel, geometry, args, arg_count);
}

hk_status hk_launch_with_geometry(hk_stream *stream, hk_kernel *kernel, hk_geometry geometry,
                                  const hk_arg *args, size_t arg_count) {
    hk_launch_options options;
    hk_launch_options_init(&options);
    options.grid[0] = geometry.blocks;
    options.block[0] = geometry.threads;
    options.shared = geometry.shared;
    return hk_kernel_launch(kernel, stream, &options, args, arg_count);
}
