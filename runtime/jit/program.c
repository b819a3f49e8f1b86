#include "jit/program.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/callbacks.h"
#include "base/options.h"
#include "jit/cache.h"
#include "jit/encoding.h"
#include "jit/survey.h"

enum { MAX_IMAGE_SIZE = 1 << 30 };

static atomic_uint_least64_t memory_hits;
static atomic_uint_least64_t disk_hits;
static atomic_uint_least64_t compiles;

static hk_program *new_program(void) {
    hk_program *program = calloc(1, sizeof *program);
    if (program) hk_refcount_init(&program->references);
    return program;
}

/* The log quotes each probe that has failed. */
static bool has_failed(const hk_output *probed, const char *kernel) {
    char *quote = hk_format("(::%.*s)", (int)strcspn(kernel, "("), kernel);
    bool is_quoted = quote && strstr(hk_text_string(&probed->log), quote);
    free(quote);
    return is_quoted;
}

/* Replaces each failed name by its declarations in `declared`. False if none had failed. */
static bool replace_failed(hk_list *names, const hk_output *probed, const hk_list *declared) {
    hk_list kept = {0};
    for (size_t i = 0; i < names->count; i++)
        if (!has_failed(probed, names->items[i])) hk_list_add(&kept, names->items[i]);
    bool has_changed = kept.count < names->count;
    for (size_t i = 0; i < declared->count; i++)
        if (has_failed(probed, declared->items[i])) hk_list_add(&kept, declared->items[i]);
    hk_list_free(names);
    *names = kept;
    return has_changed && kept.count;
}

/* A kernel may share its name with a function, as sigmoid(float *) does with sigmoid(float). It is
 * then picked by its parameters, or else left out, so that the other kernels keep their types. */
static bool run_probes(const hk_request *request, hk_list *names, hk_output *probed) {
    hk_list declared = {0};
    hk_survey_c_kernels(request, true, &declared);
    hk_status status = hk_compile(request, HK_GOAL_TYPES, names, probed);
    while (status == HK_ERROR_COMPILE && replace_failed(names, probed, &declared)) {
        hk_list_free(&declared);
        status = hk_compile(request, HK_GOAL_TYPES, names, probed);
    }
    hk_list_free(&declared);
    return status == HK_OK;
}

/* For kernels that the first pass could not probe, such as those that a macro makes. If this fails
 * too, they are known by their sizes. */
static hk_status probe_the_rest(hk_program *program) {
    hk_status status = HK_OK;
    hk_list names = {0};
    hk_output probed = {0};
    for (size_t i = 0; i < program->kernel_count; i++) {
        const hk_symbol *kernel = &program->kernels[i];
        if (kernel->lacks_types && !hk_starts_with(kernel->canonical_name, "_Z"))
            hk_list_add_once(&names, kernel->canonical_name);
    }
    if (names.count && run_probes(&program->request, &names, &probed)) {
        hk_text_append_bytes(&program->output.symbols, probed.symbols.data, probed.symbols.size);
        HK_TRY(hk_text_status(&program->output.symbols));
        HK_TRY(hk_program_list_symbols(program));
    }
done:
    hk_output_free(&probed);
    hk_list_free(&names);
    return status;
}

static hk_status compile_afresh(hk_program *program) {
    hk_status status = HK_OK;
    hk_list c_kernels = {0};
    hk_survey_c_kernels(&program->request, false, &c_kernels);
    atomic_fetch_add(&compiles, 1);
    HK_TRY(hk_compile(&program->request, HK_GOAL_CODE, &c_kernels, &program->output));
    HK_TRY(hk_program_list_symbols(program));
    HK_TRY(probe_the_rest(program));
done:
    hk_list_free(&c_kernels);
    return status;
}

/* Fills in a program that has its request, and caches it. `*is_unusable` tells that the compiler
 * could not be loaded. */
static hk_status obtain(hk_program *program, bool *is_unusable) {
    hk_status status = HK_OK;
    const hk_request *request = &program->request;
    hk_output *output = &program->output;
    hk_text *const parts[] = {&output->cubin, &output->ptx, &output->log, &output->symbols};
    bool uses_disk = request->is_cacheable && request->uses_disk_cache;
    if (uses_disk && hk_disk_cache_get(&request->key, "code", parts, HK_COUNT(parts))) {
        hk_log(HK_LOG_DEBUG, "found %s in the disk cache", request->inputs[0].name);
        atomic_fetch_add(&disk_hits, 1);
        HK_TRY(hk_program_list_symbols(program));
    } else {
        status = hk_compiler_load(request->compiler);
        *is_unusable = status == HK_ERROR_DEVICE;
        HK_TRY(status == HK_OK ? compile_afresh(program) : status);
        /* A header may have been edited between the scan and the compile. */
        if (!hk_request_is_current(request)) goto done;
        if (uses_disk) hk_disk_cache_put(&request->key, "code", parts, HK_COUNT(parts));
    }
    if (request->is_cacheable) hk_memory_cache_put(program);
done:
    return status;
}

static hk_status compile_once(const char *source, const hk_compile_options *options,
                              const hk_target *target, hk_program **program, bool *is_unusable) {
    hk_status status = HK_OK;
    hk_program *made = new_program();
    HK_REQUIRE_MEMORY(made);
    HK_TRY(hk_request_make(source, options, target, &made->request));
    *program = made->request.is_cacheable ? hk_memory_cache_get(&made->request.key) : NULL;
    if (*program) {
        atomic_fetch_add(&memory_hits, 1);
    } else {
        HK_TRY(obtain(made, is_unusable));
        *program = hk_program_retain(made);
    }
done:
    hk_program_release(made);
    return status;
}

static hk_status read_options(const hk_compile_options *given, hk_compile_options *options) {
    hk_compile_options_init(options);
    return hk_options_read(options, given, "hk_compile_options");
}

hk_status hk_program_compile(const char *source, const hk_compile_options *options,
                             const hk_target *target, hk_program **program) {
    hk_status status = HK_OK;
    hk_compile_options settings;
    HK_REQUIRE_ARG(program);
    *program = NULL;
    HK_REQUIRE_ARG(source);
    HK_TRY(read_options(options, &settings));
    hk_error *earlier_error = hk_error_take();
    /* A compiler that does not load is not chosen again, so this ends. */
    for (bool is_unusable = true; is_unusable;) {
        is_unusable = false;
        status = compile_once(source, &settings, target, program, &is_unusable);
    }
    /* Attempts that were made good are no failure. */
    if (status == HK_OK)
        hk_error_restore(earlier_error);
    else
        hk_error_free(earlier_error);
done:
    return status;
}

hk_status hk_program_compile_file(const char *path, const hk_compile_options *options,
                                  const hk_target *target, hk_program **program) {
    hk_status status = HK_OK;
    hk_compile_options settings;
    hk_text source = {0};
    bool is_readable = false;
    HK_REQUIRE_ARG(program);
    *program = NULL;
    HK_REQUIRE_ARG(path);
    HK_TRY(read_options(options, &settings));
    if (!settings.file_name) settings.file_name = path;
    HK_TRY(hk_source_read(path, &source, &is_readable));
    HK_TRY(hk_program_compile(hk_text_string(&source), &settings, target, program));
done:
    hk_text_free(&source);
    return status;
}

hk_status hk_program_from_image(const void *image, size_t size, const hk_compile_options *options,
                                hk_program **program) {
    hk_status status = HK_OK;
    hk_compile_options settings;
    hk_program *made = NULL;
    HK_REQUIRE_ARG(program);
    *program = NULL;
    HK_REQUIRE_ARG(image);
    HK_TRY(read_options(options, &settings));
    HK_REQUIRE(size <= MAX_IMAGE_SIZE, HK_ERROR_VALUE,
               "the image has %zu bytes, and the limit is %d", size, MAX_IMAGE_SIZE);
    HK_REQUIRE(size < 4 || memcmp(image, "\x50\xED\x55\xBA", 4) != 0, HK_ERROR_COMPILE,
               "the image is a fatbin: make a cubin with `nvcc -cubin`, or PTX with `nvcc -ptx`");
    made = new_program();
    HK_REQUIRE_MEMORY(made);
    made->request.is_checked = settings.checked;
    hk_output *output = &made->output;
    if (size >= 4 && memcmp(image, "\177ELF", 4) == 0) {
        hk_text_append_bytes(&output->cubin, image, size);
    } else {
        while (size && !((const char *)image)[size - 1]) size--;
        HK_REQUIRE(size && !memchr(image, 0, size), HK_ERROR_COMPILE,
                   "the image is neither a cubin nor PTX");
        hk_append_clean(&output->ptx, image, size);
    }
    HK_REQUIRE_MEMORY(!output->cubin.failed && !output->ptx.failed);
    HK_TRY(hk_program_list_symbols(made));
    *program = hk_program_retain(made);
done:
    hk_program_release(made);
    return status;
}

hk_program *hk_program_retain(hk_program *program) {
    if (program) hk_refcount_retain(&program->references);
    return program;
}

void hk_program_release(hk_program *program) {
    if (!program || !hk_refcount_release(&program->references)) return;
    hk_description_free(atomic_load(&program->description));
    hk_arena_free(&program->arena);
    hk_output_free(&program->output);
    hk_request_free(&program->request);
    free(program);
}

bool hk_program_is_ptx(const hk_program *program) { return program && !program->output.cubin.size; }

bool hk_program_is_checked(const hk_program *program) { return program->request.is_checked; }

const hk_signature *hk_program_kernel_of(const hk_program *program, const char *symbol) {
    for (size_t i = 0; i < program->kernel_count; i++)
        if (strcmp(program->kernels[i].signature.symbol, symbol) == 0)
            return &program->kernels[i].signature;
    return NULL;
}

const char *hk_program_source(const hk_program *program, const char *file) {
    const hk_request *request = &program->request;
    bool has_files = false;
    for (size_t i = 0; i < request->input_count; i++) {
        if (strcmp(request->inputs[i].name, file) == 0) return request->inputs[i].text;
        has_files |= request->inputs[i].is_file;
    }
    /* A header may have been reached by a link, or through a folder and back. */
    char real[PATH_MAX];
    if (!has_files || !realpath(file, real) || strcmp(real, file) == 0) return NULL;
    return hk_program_source(program, real);
}

const void *hk_program_image(const hk_program *program, size_t *size) {
    if (size) *size = 0;
    if (!program) return NULL;
    const hk_text *image =
        hk_program_is_ptx(program) ? &program->output.ptx : &program->output.cubin;
    if (size) *size = image->size;
    return image->data;
}

const char *hk_program_log(const hk_program *program) {
    return program ? hk_text_string(&program->output.log) : "";
}

size_t hk_program_kernel_count(const hk_program *program) {
    return program ? program->kernel_count : 0;
}

const char *hk_program_kernel_name(const hk_program *program, size_t index) {
    return index < hk_program_kernel_count(program) ? program->kernels[index].listed_name : NULL;
}

void hk_cache_get_stats(hk_cache_stats *stats) {
    const hk_cache_stats now = {sizeof now, atomic_load(&memory_hits), atomic_load(&disk_hits),
                                atomic_load(&compiles)};
    if (stats) hk_options_write(stats, stats->struct_size, &now, sizeof now);
}
