/* A source normally takes one run of NVRTC. This is what happens when that fails. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "jit/program.h"
#include "jit/survey.h"

static const hk_list no_names = {0};

static bool log_has(const hk_output *output, const char *words) {
    return strstr(hk_text_string(&output->log), words) != NULL;
}

static size_t error_count(const hk_output *output) {
    size_t count = 0;
    for (const char *at = hk_text_string(&output->log); (at = strstr(at, "error")); at++) count++;
    return count;
}

/* Takes the other recipe's result unless it has more errors. Either way the status is that of
 * `output`. */
static hk_status try_instead(const hk_request *request, const hk_recipe *other, hk_output *output,
                             bool *is_better) {
    hk_output attempt = {0};
    hk_error *first_error = hk_error_take();
    hk_status status = hk_pass_run(request, other, &attempt);
    *is_better = status != HK_ERROR_COMPILE || error_count(&attempt) < error_count(output);
    if (*is_better) {
        hk_error_free(first_error);
        hk_output_free(output);
        *output = attempt;
    } else {
        hk_error_restore(first_error);
        hk_output_free(&attempt);
    }
    return status;
}

/* Says how to get the header, if it is one of CUDA's. */
static void add_header_advice(const hk_request *request, const hk_output *output) {
    static const char *const stems[] = {
        "cuda", "cub/",   "thrust/",   "crt/",           "nv/",
        "mma.", "curand", "cuComplex", "math_constants", "cooperative_groups"};
    static const char complaint[] = "open source file \"";
    const char *name = strstr(hk_text_string(&output->log), complaint);
    for (size_t i = 0; name && i < HK_COUNT(stems); i++) {
        if (!hk_starts_with(name + strlen(complaint), stems[i])) continue;
        const hk_compiler_info *info = &request->compiler->info;
        hk_text folders = {0};
        for (size_t j = 0; j < info->include_dir_count; j++)
            hk_text_appendf(&folders, " %s", info->include_dirs[j]);
        hk_set_error("%s\nCUDA's headers for %s were found in:%s\nInstall them with `pip install "
                     "\"hotkiln[cu%d]\"`, or give their folder in `include_dirs`.",
                     hk_last_error(), info->path, folders.size ? folders.data : " no folder",
                     info->version / 1000);
        hk_text_free(&folders);
        hk_compilers_search_again();
        return;
    }
}

hk_status hk_compile(const hk_request *request, hk_goal goal, const hk_list *probed,
                     hk_output *output) {
    hk_status status = HK_OK;
    char *rewritten = NULL;
    char *hostless = NULL;
    bool is_better = false;
    hk_recipe recipe = {goal, request->inputs[0].text, .probed = probed ? probed : &no_names,
                        .probes_instances = goal == HK_GOAL_CODE};
    HK_TRY(hk_survey_own_names(request, &recipe.own));
    status = hk_pass_run(request, &recipe, output);
    if (status == HK_ERROR_COMPILE && goal == HK_GOAL_CODE && log_has(output, "__hk_") &&
        (recipe.probed->count || request->instantiate.count)) {
        recipe.probed = &no_names;
        recipe.probes_instances = false;
        status = hk_pass_run(request, &recipe, output);
    }
    /* nvcc folds `const float b = a * a;`, and NVRTC wants constexpr for that. */
    if (status == HK_ERROR_COMPILE && log_has(output, "dynamic initialization")) {
        hk_recipe other = recipe;
        other.source = rewritten = hk_with_constexpr_constants(recipe.source);
        HK_REQUIRE_MEMORY(rewritten);
        status = try_instead(request, &other, output, &is_better);
        if (is_better) recipe.source = rewritten;
    }
    /* nvcc leaves a __host__ function out, and NVRTC refuses it unless it can be device code. */
    if (status == HK_ERROR_COMPILE && log_has(output, "marked as a __host__")) {
        hk_recipe other = recipe;
        other.source = hostless =
            hk_format("#undef __host__\n#define __host__\n#line 1\n%s", recipe.source);
        HK_REQUIRE_MEMORY(hostless);
        status = try_instead(request, &other, output, &is_better);
        if (is_better) recipe.source = hostless;
    }
    /* The source's own definitions may be under a false #if, or in a narrow scope. */
    if (status == HK_ERROR_COMPILE && recipe.own.yielded.count) {
        hk_recipe other = recipe;
        other.own.yielded = no_names;
        status = try_instead(request, &other, output, &is_better);
    }
    if (status == HK_ERROR_COMPILE) add_header_advice(request, output);
done:
    hk_list_free(&recipe.own.yielded);
    hk_map_free(&recipe.own.macros, NULL);
    free(rewritten);
    free(hostless);
    return status;
}
