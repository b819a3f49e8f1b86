#include "builtin/generated.h"

#include <stdlib.h>
#include <string.h>

#include "base/embedded.h"

static bool has_quick_mode(const hk_target *target) {
    const hk_compiler_info *compiler = NULL;
    return !target->ptx && hk_compiler_find(target, &compiler) == HK_OK &&
           compiler->version >= 13000;
}

hk_status hk_generated_compile(const hk_source_generator *generator, const hk_target *target,
                               hk_program **program) {
    hk_status status = HK_OK;
    hk_text text = {0};
    size_t count = hk_kernel_sources_count;
    hk_header *headers = calloc(count + 1 + generator->text_count, sizeof *headers);
    HK_REQUIRE_MEMORY(headers);
    generator->write(generator->context, &text);
    HK_TRY(hk_text_status(&text));
    memcpy(headers, hk_kernel_sources, count * sizeof *headers);
    headers[count++] = (hk_header){"generated.cuh", hk_text_string(&text)};
    for (size_t i = 0; i < generator->text_count; i++) headers[count++] = generator->texts[i];

    hk_compile_options options;
    hk_compile_options_init(&options);
    const char *flags[3];
    options.options = flags;
    if (generator->rounds_products) flags[options.option_count++] = "-fmad=false";
    /* It leaves out declarations that only a user's text could need, which saves time. */
    if (!generator->text_count) flags[options.option_count++] = "-minimal";
    if (generator->compiles_quickly && has_quick_mode(target))
        flags[options.option_count++] = "-Ofc=mid";
    options.headers = headers;
    options.header_count = count;
    HK_TRY(hk_builtin_compile_file(generator->file, &options, target, program));
done:
    hk_text_free(&text);
    free(headers);
    return status;
}

static void release_kernel(void *kernel) { hk_kernel_release(kernel); }

void hk_kernel_cache_free(hk_kernel_cache *cache) { hk_map_free(&cache->kernels, release_kernel); }

/* Looks the key up. On a miss, the cache takes a reference to `compiled`, if that is given. */
static hk_kernel *find_or_keep(hk_kernel_cache *cache, const void *key, size_t key_size,
                               hk_kernel *compiled) {
    pthread_mutex_lock(&cache->lock);
    hk_kernel *kernel = hk_map_get(&cache->kernels, key, key_size);
    if (!kernel && compiled && hk_map_put(&cache->kernels, key, key_size, compiled) == HK_OK)
        kernel = hk_kernel_retain(compiled);
    pthread_mutex_unlock(&cache->lock);
    return kernel;
}

hk_status hk_generated_kernel(hk_kernel_cache *cache, hk_device *device,
                              const hk_source_generator *generator, const void *key,
                              size_t key_size, hk_kernel **kernel) {
    struct {
        const hk_device *device;
        uint8_t bytes[HK_MAX_KEY_SIZE];
    } whole_key;
    whole_key.device = device;
    memcpy(whole_key.bytes, key, key_size);
    size_t whole_size = sizeof whole_key - HK_MAX_KEY_SIZE + key_size;
    *kernel = find_or_keep(cache, &whole_key, whole_size, NULL);
    if (*kernel) return HK_OK;

    hk_status status = HK_OK;
    hk_program *program = NULL;
    hk_kernel *compiled = NULL;
    HK_TRY(hk_generated_compile(generator, hk_device_target(device), &program));
    HK_TRY(hk_builtin_load(device, program, generator->kernel, &compiled));
    *kernel = find_or_keep(cache, &whole_key, whole_size, compiled);
    HK_REQUIRE_MEMORY(*kernel);
done:
    hk_kernel_release(compiled);
    hk_program_release(program);
    return status;
}

const char *hk_device_type_name(hk_dtype dtype) {
    static const char *const names[] = {"void",
                                        "bool",
                                        "hk::i8",
                                        "hk::i16",
                                        "hk::i32",
                                        "hk::i64",
                                        "hk::u8",
                                        "hk::u16",
                                        "hk::u32",
                                        "hk::u64",
                                        "hk::f16",
                                        "hk::bf16",
                                        "float",
                                        "double",
                                        "hk::complex<float>",
                                        "hk::complex<double>"};
    return names[dtype];
}
