#include "jit/pass.h"

#include <stdlib.h>
#include <string.h>

#include "base/callbacks.h"
#include "base/files.h"
#include "base/threads.h"
#include "driver/locks.h"
#include "jit/arch.h"
#include "jit/log.h"
#include "jit/standard.h"

#define PROBE_START HK_PROBE "<decltype("
#define PROBE_END ")>"
#define OVERLOAD_START "static_cast<void (*)"
#define DEFINITIONS "command-line"

typedef struct arguments {
    hk_text source;
    hk_list flags;
    hk_list header_names;
    hk_list header_texts;
    hk_list expressions;
    bool wants_cubin;
} arguments;

/* A qualified name is looked for in the namespaces that a `using` brings in only if its own has
 * none. So this fallback is chosen just when an #if has left the kernel out. */
static void append_fallback(hk_text *source, const char *kernel, size_t index) {
    size_t depth = 0;
    for (const char *colons; (colons = strstr(kernel, "::")); kernel = colons + 2, depth++)
        hk_text_appendf(source, "namespace %.*s { ", (int)(colons - kernel), kernel);
    hk_text_appendf(source,
                    "namespace __hk_absent { enum __hk_%zu { %s }; } using namespace __hk_absent;",
                    index, kernel);
    while (depth--) hk_text_append(source, " }");
    hk_text_append(source, "\n");
}

static void add_probe(arguments *call, const char *kernel, size_t index) {
    const char *after_name = kernel + strcspn(kernel, "<(");
    if (!*after_name) append_fallback(&call->source, kernel, index);
    if (*after_name == '(')
        hk_list_addf(&call->expressions, PROBE_START OVERLOAD_START "%s>(::%.*s)" PROBE_END,
                     after_name, (int)(after_name - kernel), kernel);
    else
        hk_list_addf(&call->expressions, PROBE_START "::%s" PROBE_END, kernel);
}

static void add_source(const hk_request *request, const hk_recipe *recipe, arguments *call) {
    hk_text_appendf(&call->source, "%s\n", recipe->source);
    if (recipe->probed->count) hk_text_append(&call->source, "\n#line 1 \"" HK_PROBE "\"\n");
    for (size_t i = 0; i < recipe->probed->count; i++) add_probe(call, recipe->probed->items[i], i);
    for (size_t i = 0; i < request->instantiate.count; i++) {
        const char *name = request->instantiate.items[i];
        hk_list_add(&call->expressions, name);
        if (recipe->probes_instances)
            hk_list_addf(&call->expressions, PROBE_START "%s" PROBE_END, name);
    }
}

static void add_header(arguments *call, const char *name, char *text) {
    hk_list_add(&call->header_names, name);
    hk_list_adopt(&call->header_texts, text);
}

static const char *text_of(const hk_request *request, const char *path) {
    for (size_t i = 1; i < request->input_count; i++)
        if (strcmp(request->inputs[i].name, path) == 0) return request->inputs[i].text;
    return NULL;
}

/* Under its path, a file still finds those beside it. But a quote or a line break in the path would
 * end the #include, and make source of the rest. */
static void add_alias(const hk_request *request, const char *spelling, const char *path,
                      arguments *call) {
    if (strcmp(spelling, path) == 0) return;
    if (!strpbrk(path, "\"\r\n")) {
        add_header(call, spelling, hk_format("#include \"%s\"\n", path));
        return;
    }
    const char *text = text_of(request, path);
    if (text) add_header(call, spelling, strdup(text));
}

static void add_headers(const hk_request *request, const hk_recipe *recipe, arguments *call) {
    bool replays = recipe->goal == HK_GOAL_DEBUG_REPLAY;
    for (size_t i = 1; i < request->input_count; i++) {
        const hk_input *input = &request->inputs[i];
        if (input->is_file && !input->alias && !replays) continue;
        add_header(call, input->name, strdup(input->text));
        if (input->alias && !replays) add_alias(request, input->alias, input->name, call);
    }
    for (size_t i = 0; replays && i < request->spellings.count; i++)
        add_alias(request, request->spellings.items[i], request->meanings.items[i], call);
    add_header(call, DEFINITIONS, strdup(hk_text_string(&request->definitions)));
    hk_standard_add_headers(request->compiler, &request->shadowed, &recipe->own,
                            &call->header_names, &call->header_texts);
}

static void add_each(hk_list *flags, const char *prefix, const hk_list *values) {
    for (size_t i = 0; i < values->count; i++)
        hk_list_addf(flags, "%s%s", prefix, values->items[i]);
}

static bool has_flag(const hk_request *request, const char *short_name, const char *long_name) {
    return hk_list_has(&request->flags, short_name) || hk_list_has(&request->flags, long_name);
}

/* Optimised debug code describes no types. */
static bool drops_types(const char *flag) {
    return hk_starts_with(flag, "-dopt") || hk_starts_with(flag, "--dopt");
}

static void add_flags(const hk_request *request, hk_goal goal, hk_arch arch, arguments *call) {
    hk_list *flags = &call->flags;
    call->wants_cubin = goal == HK_GOAL_REPORT || (arch.is_cubin && goal == HK_GOAL_CODE);
    const char *kind = call->wants_cubin ? "sm" : "compute";
    if (request->special_sm && (arch.is_cubin || !request->target.hardware_sm) &&
        request->special_sm <= arch.sm)
        hk_list_addf(flags, "-arch=%s_%d%c", kind, request->special_sm, request->special_suffix);
    else
        hk_list_addf(flags, "-arch=%s_%d", kind, arch.sm);
    hk_list_add(flags, "-default-device");
    /* Its own cache would call cuInit, after which a forked child cannot use the GPU. */
    if (request->compiler->info.version >= 12090) hk_list_add(flags, "--no-cache");
    hk_list_add(flags, "--pre-include=" HK_PRELUDE);
    hk_list_add(flags, "--pre-include=" DEFINITIONS);
    add_each(flags, "--pre-include=", &request->pre_includes);
    add_each(flags, "-I", &request->include_dirs);
    add_each(flags, "-I", &request->compiler->include_dirs);
    if (goal == HK_GOAL_REPORT) hk_list_add(flags, "--ptxas-options=-v");
    bool wants_types = goal == HK_GOAL_DEBUG || goal == HK_GOAL_DEBUG_REPLAY;
    for (size_t i = 0; i < request->flags.count; i++)
        if (!wants_types || !drops_types(request->flags.items[i]))
            hk_list_add(flags, request->flags.items[i]);
    if (has_flag(request, "-G", "--device-debug")) return;
    if (wants_types)
        hk_list_add(flags, "-G");
    else if (request->target.ptx && !call->wants_cubin)
        hk_list_add_once(flags, "--generate-line-info");
}

static void fetch(nvrtc_program *program, nvrtc_result (*get_size)(nvrtc_program *, size_t *),
                  nvrtc_result (*get)(nvrtc_program *, char *), hk_text *result) {
    size_t size = 0;
    if (get_size(program, &size) != NVRTC_SUCCESS || !size) return;
    *result = (hk_text){.data = calloc(size + 1, 1), .capacity = size + 1};
    result->failed = !result->data;
    if (result->data && get(program, result->data) == NVRTC_SUCCESS) result->size = size;
}

static void fetch_results(const hk_nvrtc *nvrtc, nvrtc_program *program, const arguments *call,
                          hk_output *output) {
    fetch(program, nvrtc->ptx_size, nvrtc->ptx, &output->ptx);
    output->ptx.size = strlen(hk_text_string(&output->ptx));
    if (call->wants_cubin) fetch(program, nvrtc->cubin_size, nvrtc->cubin, &output->cubin);
    for (size_t i = 0; i < call->expressions.count; i++) {
        const char *expression = call->expressions.items[i];
        const char *symbol = NULL;
        if (nvrtc->lowered_name(program, expression, &symbol) != NVRTC_SUCCESS) continue;
        hk_text_append_bytes(&output->symbols, expression, strlen(expression) + 1);
        hk_text_append_bytes(&output->symbols, symbol, strlen(symbol) + 1);
    }
}

static nvrtc_result call_nvrtc(const hk_request *request, const arguments *call,
                               hk_output *output) {
    const hk_nvrtc *nvrtc = &request->compiler->nvrtc;
    nvrtc_program *program = NULL;
    hk_text log = {0};
    hk_nvrtc_enter();
    nvrtc_result result =
        nvrtc->create(&program, call->source.data, request->inputs[0].name,
                      (int)call->header_names.count, (const char *const *)call->header_texts.items,
                      (const char *const *)call->header_names.items);
    for (size_t i = 0; result == NVRTC_SUCCESS && i < call->expressions.count; i++)
        result = nvrtc->add_name(program, call->expressions.items[i]);
    if (result == NVRTC_SUCCESS)
        result =
            nvrtc->compile(program, (int)call->flags.count, (const char *const *)call->flags.items);
    if (result == NVRTC_SUCCESS) fetch_results(nvrtc, program, call, output);
    if (program) {
        fetch(program, nvrtc->log_size, nvrtc->log, &log);
        nvrtc->destroy(&program);
    }
    hk_nvrtc_leave();
    hk_append_tidy_log(&output->log, hk_text_string(&log), request);
    hk_text_free(&log);
    return result;
}

/* `path` runs up to a quote, and its first `skipped` bytes are the working folder. */
static bool names_file_on_disk(const hk_request *request, const char *path, size_t skipped) {
    char *whole = strndup(path, strcspn(path, "\""));
    bool is_on_disk = whole && hk_is_file(whole);
    for (size_t i = 0; is_on_disk && i < request->input_count; i++)
        is_on_disk = strcmp(request->inputs[i].name, whole + skipped) != 0;
    free(whole);
    return is_on_disk;
}

/* NVRTC puts the working folder before the relative names in .file directives. The cache serves
 * other folders too, so only a file that was found on disk keeps it. */
static void restore_file_names(const hk_request *request, hk_text *ptx) {
    const char *here = request->working_folder;
    if (!here) return;
    char *prefix = hk_format("\"%s/", strcmp(here, "/") == 0 ? "" : here);
    hk_text restored = {.failed = !prefix};
    const char *copied = hk_text_string(ptx);
    for (const char *at = copied; prefix && (at = strstr(at, "\t.file\t"));) {
        at += strcspn(at, "\"");
        if (!hk_starts_with(at, prefix) || names_file_on_disk(request, at + 1, strlen(prefix) - 1))
            continue;
        hk_text_append_bytes(&restored, copied, (size_t)(at + 1 - copied));
        copied = at + strlen(prefix);
    }
    hk_text_append(&restored, copied);
    restored.failed |= ptx->failed;
    hk_text_free(ptx);
    *ptx = restored;
    free(prefix);
}

/* NVRTC writes a quote in a file's name as \", where the assembler would end the name and read the
 * rest as PTX. It passes over the octal form. */
static void hide_quotes_in_file_names(hk_text *ptx) {
    if (!strstr(hk_text_string(ptx), "\\\"")) return;
    hk_text hidden = {.failed = ptx->failed};
    const char *copied = ptx->data;
    for (const char *at = copied; (at = strstr(at, "\t.file\t"));)
        for (; *at && *at != '\n'; at++) {
            if (*at != '\\' || !at[1] || *++at != '"') continue;
            hk_text_append_bytes(&hidden, copied, (size_t)(at - copied));
            hk_text_append(&hidden, "042");
            copied = at + 1;
        }
    hk_text_append(&hidden, copied);
    hk_text_free(ptx);
    *ptx = hidden;
}

/* For a cubin, the names go to the assembler inside NVRTC, where nothing can hide a quote. */
static hk_status refuse_quotes_in_file_names(const hk_request *request) {
    if (!has_flag(request, "-G", "--device-debug") &&
        !has_flag(request, "-lineinfo", "--generate-line-info"))
        return HK_OK;
    for (size_t i = 0; i < request->input_count; i++) {
        const char *name = request->inputs[i].name;
        if (*name != '/' && !strchr(name, '"')) name = request->working_folder;
        if (name && strchr(name, '"'))
            return hk_fail(HK_ERROR_VALUE,
                           "line information cannot hold the quote in %s: rename it, or leave out "
                           "-lineinfo and -G",
                           name);
    }
    return HK_OK;
}

static hk_status explain(const hk_request *request, nvrtc_result result, const hk_output *output) {
    const char *log = hk_text_string(&output->log);
    if (result == NVRTC_OUT_OF_MEMORY) return hk_fail_host_memory();
    if (result == NVRTC_BUILTINS_FAILED)
        return hk_fail(HK_ERROR_DEVICE, "%s is incomplete, so install it again: %s",
                       request->compiler->info.path, log);
    if (*log) return hk_fail(HK_ERROR_COMPILE, "%s", log);
    return hk_fail(HK_ERROR_COMPILE, "NVRTC gave no code for %s (error %d)",
                   request->inputs[0].name, result);
}

hk_status hk_pass_run(const hk_request *request, const hk_recipe *recipe, hk_output *output) {
    hk_status status = HK_OK;
    arguments call = {0};
    hk_arch arch = {0};
    hk_output_free(output);
    HK_TRY(hk_compiler_load(request->compiler));
    HK_TRY(hk_arch_choose(&request->target, &request->compiler->nvrtc, &arch));
    add_source(request, recipe, &call);
    add_headers(request, recipe, &call);
    add_flags(request, recipe->goal, arch, &call);
    HK_REQUIRE_MEMORY(!call.source.failed && !call.flags.failed && !call.header_names.failed &&
                      !call.header_texts.failed && !call.expressions.failed);
    if (call.wants_cubin) HK_TRY(refuse_quotes_in_file_names(request));
    double start = hk_seconds();
    nvrtc_result result = call_nvrtc(request, &call, output);
    hk_log(HK_LOG_INFO, "NVRTC ran on %s with %s in %.0f ms", request->inputs[0].name,
           call.flags.items[0], (hk_seconds() - start) * 1e3);
    restore_file_names(request, &output->ptx);
    hide_quotes_in_file_names(&output->ptx);
    HK_REQUIRE_MEMORY(!output->cubin.failed && !output->ptx.failed && !output->log.failed &&
                      !output->symbols.failed);
    if (result != NVRTC_SUCCESS || !output->ptx.size) HK_TRY(explain(request, result, output));
    hk_ptx_lower_version(output->ptx.data, request->target.driver_version);
done:
    hk_text_free(&call.source);
    hk_list_free(&call.flags);
    hk_list_free(&call.header_names);
    hk_list_free(&call.header_texts);
    hk_list_free(&call.expressions);
    return status;
}

void hk_output_free(hk_output *output) {
    hk_text_free(&output->cubin);
    hk_text_free(&output->ptx);
    hk_text_free(&output->log);
    hk_text_free(&output->symbols);
}

/* Steps through the expressions and their symbols. `*at` starts at 0. */
static bool next_pair(const hk_output *output, size_t *at, const char **expression,
                      const char **symbol) {
    if (*at >= output->symbols.size) return false;
    *expression = output->symbols.data + *at;
    *at += strlen(*expression) + 1;
    if (*at >= output->symbols.size) return false;
    *symbol = output->symbols.data + *at;
    *at += strlen(*symbol) + 1;
    return true;
}

const char *hk_output_symbol(const hk_output *output, const char *name) {
    const char *expression = NULL;
    const char *symbol = NULL;
    for (size_t at = 0; next_pair(output, &at, &expression, &symbol);)
        if (strcmp(expression, name) == 0) return symbol;
    return NULL;
}

bool hk_output_next_probe(const hk_output *output, hk_probe *probe) {
    const char *expression = NULL;
    while (next_pair(output, &probe->position, &expression, &probe->symbol)) {
        if (!hk_starts_with(expression, PROBE_START)) continue;
        probe->name = expression + strlen(PROBE_START);
        bool is_overload = hk_starts_with(probe->name, OVERLOAD_START);
        if (is_overload) probe->name = strrchr(probe->name, '(') + 1;
        probe->name_length = strlen(probe->name) - strlen(PROBE_END) - is_overload;
        return true;
    }
    return false;
}

const char *hk_output_probe(const hk_output *output, const char *name) {
    for (hk_probe probe = {0}; hk_output_next_probe(output, &probe);)
        if (probe.name_length == strlen(name) && hk_starts_with(probe.name, name))
            return probe.symbol;
    return NULL;
}
