/* A program's kernels and globals, and finding them by name. */
#include <string.h>

#include "base/map.h"
#include "jit/parameters.h"
#include "jit/program.h"

enum { MAX_LISTED = 40 };

/* The user's spelling of an instantiation; else NULL. */
static const char *instance_name(const hk_program *program, const char *symbol) {
    const hk_list *names = &program->request.instantiate;
    for (size_t i = 0; i < names->count; i++) {
        const char *lowered = hk_output_symbol(&program->output, names->items[i]);
        if (lowered && strcmp(lowered, symbol) == 0) return names->items[i];
    }
    return NULL;
}

static const hk_cxx_type *probed_parameters(const char *probe, hk_arena *arena) {
    const hk_cxx_type *arguments = probe ? hk_demangle(probe, arena).template_arguments : NULL;
    if (!arguments || arguments->count != 1) return NULL;
    const hk_cxx_type *type = arguments->items[0];
    if (type->kind == HK_CXX_POINTER) type = type->target;
    return type->kind == HK_CXX_FUNCTION ? type->target : NULL;
}

/* The name that a probe which found something was given, if it is `name` or, for an extern "C"
 * kernel, `name` in a namespace. */
static const hk_cxx_type *find_probed(const hk_program *program, hk_symbol *kernel,
                                      hk_arena *scratch, const char **qualified) {
    const char *name = kernel->canonical_name;
    bool is_c = strcmp(name, kernel->signature.symbol) == 0;
    hk_probe probe = {0};
    while (hk_output_next_probe(&program->output, &probe)) {
        size_t length = strlen(name);
        if (probe.name_length < length + 2 || !hk_starts_with(probe.name, "::")) continue;
        const char *tail = probe.name + probe.name_length - length;
        if (strncmp(tail, name, length) != 0 || tail[-1] != ':' ||
            (!is_c && tail != probe.name + 2))
            continue;
        const hk_cxx_type *parameters = probed_parameters(probe.symbol, scratch);
        if (!parameters) continue;
        *qualified = hk_arena_string(scratch, probe.name + 2, probe.name_length - 2);
        return parameters;
    }
    return NULL;
}

static hk_status name_symbol(hk_program *program, const char *spelling, const char *name,
                             hk_symbol *symbol) {
    hk_arena *arena = &program->arena;
    const char *instance = instance_name(program, spelling);
    if (!name || !*name) name = spelling;
    symbol->signature.symbol = hk_arena_string(arena, spelling, strlen(spelling));
    symbol->canonical_name = hk_arena_string(arena, name, strlen(name));
    symbol->signature.name = instance ? instance + (*instance == '&') : symbol->canonical_name;
    return symbol->signature.symbol && symbol->canonical_name ? HK_OK : hk_fail_host_memory();
}

static hk_status add_kernel(hk_program *program, const hk_image_kernel *in_image) {
    hk_status status = HK_OK;
    hk_arena scratch = {0};
    hk_symbol *kernel = &program->kernels[program->kernel_count];
    hk_demangled demangled = hk_demangle(in_image->symbol, &scratch);
    HK_TRY(name_symbol(program, in_image->symbol, demangled.name, kernel));
    /* Merely including CUB adds this kernel. */
    const char *name = kernel->canonical_name;
    if (hk_starts_with(name, "cub::") && strstr(name, "::EmptyKernel<")) goto done;

    const hk_cxx_type *types = demangled.parameters;
    if (!types || types->is_unresolved) {
        const char *instance = instance_name(program, in_image->symbol);
        const char *qualified = NULL;
        const hk_cxx_type *probed =
            instance ? probed_parameters(hk_output_probe(&program->output, instance), &scratch)
                     : NULL;
        if (!probed) probed = find_probed(program, kernel, &scratch, &qualified);
        if (qualified) HK_TRY(name_symbol(program, in_image->symbol, qualified, kernel));
        kernel->lacks_types = !probed && in_image->parameter_count;
        if (probed) types = probed;
    }
    size_t count = in_image->parameter_count;
    if (types && types->count != count) types = NULL;
    hk_parameter *parameters = hk_arena_alloc(&program->arena, count, sizeof *parameters);
    HK_REQUIRE_MEMORY(parameters);
    for (size_t i = 0; i < count; i++)
        HK_TRY(hk_parameter_make(types ? types->items[i] : NULL, in_image->parameters[i],
                                 program->request.compiler != NULL, &program->arena,
                                 &parameters[i]));
    kernel->signature.parameters = parameters;
    kernel->signature.parameter_count = count;
    program->kernel_count++;
done:
    hk_arena_free(&scratch);
    return status;
}

static hk_status add_global(hk_program *program, const char *symbol) {
    /* The compiler's own: its strings, and the constants of its built-in header. */
    if (strchr(symbol, '$') || strstr(symbol, "2nv6target")) return HK_OK;
    hk_arena scratch = {0};
    hk_status status = name_symbol(program, symbol, hk_demangle(symbol, &scratch).name,
                                   &program->globals[program->global_count++]);
    hk_arena_free(&scratch);
    return status;
}

static void append_symbol(hk_text *text, const hk_signature *signature, bool with_parameters) {
    hk_text_appendf(text, "%s%s", text->size ? ", " : "", signature->name);
    if (!with_parameters || !signature->parameters) return;
    hk_text_append(text, "(");
    for (size_t i = 0; i < signature->parameter_count; i++)
        hk_text_appendf(text, "%s%s", i ? ", " : "", signature->parameters[i].type);
    hk_text_append(text, ")");
}

/* Each listed name has to find its kernel. */
static hk_status tell_overloads_apart(hk_program *program) {
    hk_status status = HK_OK;
    hk_map first_of_name = {0};
    for (size_t i = 0; i < program->kernel_count; i++) {
        hk_symbol *kernel = &program->kernels[i];
        const char *name = kernel->listed_name = kernel->signature.name;
        hk_symbol *pair[] = {hk_map_get(&first_of_name, name, strlen(name)), kernel};
        if (!pair[0]) HK_TRY(hk_map_put(&first_of_name, name, strlen(name), kernel));
        for (size_t j = 0; pair[0] && j < HK_COUNT(pair); j++) {
            hk_text text = {0};
            append_symbol(&text, &pair[j]->signature, true);
            pair[j]->listed_name =
                text.failed ? NULL : hk_arena_string(&program->arena, text.data, text.size);
            hk_text_free(&text);
            HK_REQUIRE_MEMORY(pair[j]->listed_name);
        }
    }
done:
    hk_map_free(&first_of_name, NULL);
    return status;
}

hk_status hk_program_list_symbols(hk_program *program) {
    hk_status status = HK_OK;
    hk_image_index index = {0};
    const hk_output *output = &program->output;
    HK_TRY(output->ptx.size ? hk_image_index_ptx(output->ptx.data, &index)
                            : hk_image_index_cubin(output->cubin.data, output->cubin.size, &index));
    hk_arena_free(&program->arena);
    program->kernel_count = program->global_count = 0;
    program->kernels = hk_arena_alloc(&program->arena, index.kernel_count, sizeof(hk_symbol));
    program->globals = hk_arena_alloc(&program->arena, index.globals.count, sizeof(hk_symbol));
    HK_REQUIRE_MEMORY(program->kernels && program->globals);
    for (size_t i = 0; i < index.kernel_count; i++) HK_TRY(add_kernel(program, &index.kernels[i]));
    HK_TRY(tell_overloads_apart(program));
    for (size_t i = 0; i < index.globals.count; i++)
        HK_TRY(add_global(program, index.globals.items[i]));
done:
    hk_image_index_free(&index);
    return status;
}

/* What is left of `text` after `start`, with spaces ignored; NULL if it does not begin so. */
static const char *after(const char *text, const char *start) {
    for (;; text++, start++) {
        text += strspn(text, " ");
        start += strspn(start, " ");
        if (!*start) return text;
        if (*text != *start) return NULL;
    }
}

static bool is_spelled(const char *text, const char *spelling) {
    const char *rest = after(text, spelling);
    return rest && !*rest;
}

static bool has_parameters(const char *text, const hk_signature *signature) {
    text = after(text, "(");
    for (size_t i = 0; text && i < signature->parameter_count; i++) {
        if (i) text = after(text, ",");
        if (text) text = after(text, signature->parameters[i].type);
    }
    return text && is_spelled(text, ")");
}

typedef enum likeness { UNLIKE, SHORTENED, SAME } likeness;

/* A name may leave out namespaces and template arguments, and may add the parameters' types. */
static likeness compare(const char *wanted, const char *name, const hk_signature *signature) {
    const char *rest = after(wanted, name);
    if (rest && (!*rest || has_parameters(rest, signature))) return SAME;
    for (const char *part = name; part;) {
        rest = after(part, wanted);
        if (rest && (!*rest || *rest == '<')) return SHORTENED;
        part += strcspn(part, ":<");
        part = *part == ':' ? part + strspn(part, ":") : NULL;
    }
    return UNLIKE;
}

static likeness liken(const hk_program *program, const hk_symbol *symbol, const char *name) {
    const hk_signature *signature = &symbol->signature;
    const char *lowered = hk_output_symbol(&program->output, name);
    if (strcmp(signature->symbol, lowered ? lowered : name) == 0) return SAME;
    name += strspn(name, "&: ");
    if (!*name) return UNLIKE;
    likeness given = compare(name, signature->name, signature);
    likeness canonical = compare(name, symbol->canonical_name, signature);
    return given > canonical ? given : canonical;
}

static hk_status find(const hk_program *program, bool is_kernel, const char *name,
                      const hk_symbol **found) {
    const hk_symbol *symbols = is_kernel ? program->kernels : program->globals;
    size_t count = is_kernel ? program->kernel_count : program->global_count;
    const char *noun = is_kernel ? "kernel" : "global";
    likeness best = UNLIKE;
    size_t matches = 0;
    if (!name) return hk_fail(HK_ERROR_VALUE, "the name of the %s is NULL", noun);
    for (size_t i = 0; i < count; i++) {
        likeness next = liken(program, &symbols[i], name);
        if (next < best) continue;
        matches = next == best ? matches + 1 : 1;
        best = next;
        *found = &symbols[i];
    }
    if (best != UNLIKE && matches == 1) return HK_OK;

    hk_text list = {0};
    for (size_t i = 0, listed = 0; i < count && listed < MAX_LISTED; i++) {
        if (liken(program, &symbols[i], name) != best) continue;
        append_symbol(&list, &symbols[i].signature, best != UNLIKE);
        listed++;
    }
    if (matches > MAX_LISTED) hk_text_appendf(&list, " and %zu more", matches - MAX_LISTED);
    if (best != UNLIKE)
        hk_set_error("`%s` could be any of these, so name one in full: %s", name,
                     hk_text_string(&list));
    else
        hk_set_error("there is no %s `%s`; the module has %s%s", noun, name,
                     count ? hk_text_string(&list) : "none",
                     is_kernel && (!count || strchr(name, '<'))
                         ? ". A kernel is a __global__ function, and a template is compiled only "
                           "for the arguments in `instantiate`."
                         : "");
    hk_text_free(&list);
    return best != UNLIKE ? HK_ERROR_VALUE : HK_ERROR_NOT_FOUND;
}

hk_status hk_program_find_kernel(const hk_program *program, const char *name,
                                 const hk_signature **signature) {
    const hk_symbol *found = NULL;
    hk_status status = find(program, true, name, &found);
    *signature = status == HK_OK ? &found->signature : NULL;
    return status;
}

hk_status hk_program_find_global(const hk_program *program, const char *name, const char **symbol) {
    const hk_symbol *found = NULL;
    hk_status status = find(program, false, name, &found);
    *symbol = status == HK_OK ? found->signature.symbol : NULL;
    return status;
}
