#include "ops/reduce/kernels.h"

#include <string.h>

#include "array/view.h"

enum { MAX_OWN_ARGS = 5, MAX_PARAMETER_BYTES = 4096, OWN_PARAMETER_BYTES = 256 };

_Static_assert(sizeof(hk_form) == sizeof(char *) + 16, "a form has no padding");

static const struct {
    const char *file;
    const char *kernel;
} ENGINES[] = {[HK_ENGINE_REDUCE] = {"ops/reduce/reduce.cu", "reduce"},
               [HK_ENGINE_SCAN] = {"ops/reduce/scan.cu", "scan"},
               [HK_ENGINE_SOFTMAX] = {"ops/reduce/softmax.cu", "softmax"}};

typedef struct recipe {
    const hk_form *form;
    const hk_terms *terms;
} recipe;

static const char *kernel_name(const recipe *r) {
    return r->terms->source.kernel ? r->terms->source.kernel : ENGINES[r->form->engine].kernel;
}

static void write_form(const hk_form *form, const hk_terms *terms, hk_text *text) {
    hk_text_appendf(text,
                    "namespace hk {\nstruct Form {\n"
                    "    using Value = %s;\n    using Output = %s;\n"
                    "    static constexpr int input_count = %zu, width = %d, rounds = %d,\n"
                    "        line_rank = %d, along_rank = %d, state_size = %d;\n"
                    "    static constexpr bool is_across = %d, is_exclusive = %d, "
                    "is_logarithm = %d;\n"
                    "    template <int Width> using Chunk = hk::Chunk<Width, %uu",
                    hk_device_type_name(form->value), hk_device_type_name(form->output),
                    terms->input_count, form->width, form->rounds, form->line_rank,
                    form->along_rank, form->state_size, form->is_across, form->is_exclusive,
                    form->is_logarithm, form->packed);
    for (size_t i = 0; i < terms->input_count; i++)
        hk_text_appendf(text, ", %s",
                        hk_device_type_name(hk_array_get_info(terms->inputs[i])->dtype));
    hk_text_append(text, ">;\n};\n}\n");
}

/* A macro whose text is `before`, a number and `after`, for each number from `first` to `end`. */
static void write_list(hk_text *text, const char *macro, const char *before, const char *after,
                       size_t first, size_t end) {
    hk_text_appendf(text, "#define %s ", macro);
    for (size_t i = first; i < end; i++) hk_text_appendf(text, "%s%zu%s", before, i, after);
    hk_text_append(text, "\n");
}

static void write_source(const void *context, hk_text *text) {
    const recipe *r = context;
    const hk_terms *terms = r->terms;
    size_t count = terms->input_count;
    size_t all = count + terms->whole_count;
    write_form(r->form, terms, text);
    write_list(text, "HK_INPUT_PARAMETERS", ", const void *hk_input", "", 0, all);
    write_list(text, "HK_INPUTS", "hk_input", ", ", 0, count);
    write_list(text, "HK_WHOLE_INPUTS", ", hk_input", "", count, all);
    hk_text_appendf(text, "#define HK_KERNEL_NAME %s\n", kernel_name(r));
    if (r->form->rule)
        hk_text_appendf(text,
                        "#include \"ops/reduce/statistics.cuh\"\n"
                        "#define HK_RULE hk::%s<hk::wide<hk::Form::Value>>()\n",
                        r->form->rule);
    else
        hk_text_append(text, "#define HK_RULE hk_terms::hk_Rule({hk_scalars})\n");
    terms->source.write(terms->source.context, text);
}

static hk_source_generator generator_of(const recipe *r) {
    hk_source_generator generator = r->terms->source;
    generator.file = ENGINES[r->form->engine].file;
    generator.kernel = kernel_name(r);
    generator.write = write_source;
    generator.context = r;
    return generator;
}

hk_status hk_form_compile(const hk_form *form, const hk_terms *terms, const hk_target *target,
                          hk_program **program) {
    const recipe r = {form, terms};
    const hk_source_generator generator = generator_of(&r);
    return hk_generated_compile(&generator, target, program);
}

static hk_status find_kernel(hk_device *device, const hk_form *form, const hk_terms *terms,
                             hk_kernel **kernel) {
    uint8_t key[sizeof *form + 1 + HK_MAX_TERM_INPUTS + HK_MAX_TERM_KEY_SIZE];
    size_t size = sizeof *form;
    memcpy(key, form, size);
    key[size++] = (uint8_t)terms->input_count;
    for (size_t i = 0; i < terms->input_count; i++)
        key[size++] = (uint8_t)hk_array_get_info(terms->inputs[i])->dtype;
    if (terms->key_size) memcpy(key + size, terms->key, terms->key_size);
    const recipe r = {form, terms};
    const hk_source_generator generator = generator_of(&r);
    return hk_generated_kernel(terms->cache, device, &generator, key, size + terms->key_size,
                               kernel);
}

hk_status hk_launch_on_lines(hk_stream *stream, const hk_form *form, const hk_terms *terms,
                             const hk_lines *lines, hk_geometry geometry, const hk_arg *args,
                             size_t arg_count) {
    static const char no_scalars = 0;
    hk_status status = HK_OK;
    hk_arg all[MAX_OWN_ARGS + 4 + 2 * HK_MAX_TERM_INPUTS];
    hk_packed_walk across;
    hk_packed_walk along;
    int64_t start[HK_MAX_WALKED] = {0};
    memcpy(all, args, arg_count * sizeof *args);
    size_t count = arg_count;
    all[count++] = hk_arg_struct(start, (terms->input_count + 2) * sizeof *start, NULL);
    all[count++] = hk_arg_walk(&lines->across, form->line_rank, true, &across);
    all[count++] = hk_arg_walk(&lines->along, form->along_rank, true, &along);
    all[count++] = terms->scalars ? hk_arg_struct(terms->scalars, terms->scalars_size, NULL)
                                  : HK_BY_VALUE(no_scalars);
    uint64_t bytes = OWN_PARAMETER_BYTES + 8 * (terms->input_count + terms->whole_count);
    for (size_t i = arg_count; i < count; i++) bytes += all[i].size;
    HK_REQUIRE(bytes <= MAX_PARAMETER_BYTES, HK_ERROR_VALUE,
               "%zu arrays with %d axes that cannot be merged are too many for one kernel: make "
               "them contiguous",
               terms->input_count, lines->across.rank + lines->along.rank);
    for (size_t i = 0; i < terms->input_count; i++) {
        const hk_array_info *info = hk_array_get_info(terms->inputs[i]);
        start[i] = (int64_t)hk_offset_of(info);
        all[count++] = hk_arg_buffer(info->buffer, HK_VOID);
    }
    for (size_t i = 0; i < terms->whole_count; i++)
        all[count++] = hk_arg_elements(terms->whole_inputs[i]);

    hk_kernel *kernel = NULL;
    HK_TRY(find_kernel(hk_stream_device(stream), form, terms, &kernel));
    HK_TRY(hk_launch_with_geometry(stream, kernel, geometry, all, count));
done:
    return status;
}
