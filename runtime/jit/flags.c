/* Turns nvcc's flags into NVRTC's. One that is not known here goes through as it is. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "jit/request.h"
#include "jit/tokens.h"

typedef enum action {
    DROP,   /* for nvcc itself, the host compiler or the linker, or always on */
    RENAME, /* NVRTC wants the value joined on, or knows only one of the names */
    DEFINE, /* a macro */
    UNDEFINE,
    FOLDER,      /* to search */
    PRE_INCLUDE, /* a header */
    ARCH,
    REFUSE /* the result would be no loadable code */
} action;

typedef enum value_form { NO_VALUE, VALUE, ATTACHED_VALUE /* also as in -DN */ } value_form;

typedef struct flag {
    const char *short_name;
    const char *long_name;
    value_form form;
    action action;
    int since; /* the first NVRTC that has it; older ones do without */
} flag;

static const flag known_flags[] = {
    {"-default-device", "--device-as-default-execution-space", NO_VALUE, DROP, 0},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", NO_VALUE, DROP, 0},
    {"-extended-lambda", "--extended-lambda", NO_VALUE, DROP, 0},
    {"-expt-extended-lambda", "--expt-extended-lambda", NO_VALUE, DROP, 0},
    {"-Wno-deprecated-gpu-targets", "--Wno-deprecated-gpu-targets", NO_VALUE, DROP, 0},
    {"-allow-unsupported-compiler", "--allow-unsupported-compiler", NO_VALUE, DROP, 0},
    {"-no-cache", "--no-cache", NO_VALUE, DROP, 0},
    {"-g", "--debug", NO_VALUE, DROP, 0},
    {"-c", "--compile", NO_VALUE, DROP, 0},
    {"-cubin", "--cubin", NO_VALUE, DROP, 0},
    {"-ptx", "--ptx", NO_VALUE, DROP, 0},
    {"-shared", "--shared", NO_VALUE, DROP, 0},
    {"-keep", "--keep", NO_VALUE, DROP, 0},
    {"-m64", "--m64", NO_VALUE, DROP, 0},
    {"-v", "--verbose", NO_VALUE, DROP, 0},
    {"-res-usage", "--resource-usage", NO_VALUE, DROP, 0},
    {"-use-local-env", "--use-local-env", NO_VALUE, DROP, 0},
    {"-save-temps", "--save-temps", NO_VALUE, DROP, 0},
    {"-src-in-ptx", "--source-in-ptx", NO_VALUE, DROP, 0},
    {"-noeh", "--no-exceptions", NO_VALUE, DROP, 0},
    {"-Wreorder", "--Wreorder", NO_VALUE, DROP, 0},
    {"-Wno-deprecated-declarations", "--Wno-deprecated-declarations", NO_VALUE, DROP, 0},
    {"-forward-unknown-to-host-compiler", "--forward-unknown-to-host-compiler", NO_VALUE, DROP, 0},
    {"-minimal", "--minimal", NO_VALUE, RENAME, 12040},
    {"-use_fast_math", "--use_fast_math", NO_VALUE, RENAME, 0},
    {"-dlto", "--dlink-time-opt", NO_VALUE, REFUSE, 0},
    {"-optix-ir", "--optix-ir", NO_VALUE, REFUSE, 0},
    {"-Xcompiler", "--compiler-options", VALUE, DROP, 0},
    {"-Xlinker", "--linker-options", VALUE, DROP, 0},
    {"-ccbin", "--compiler-bindir", VALUE, DROP, 0},
    {"-cudart", "--cudart", VALUE, DROP, 0},
    {"-code", "--gpu-code", VALUE, DROP, 0},
    {"-x", "--x", VALUE, DROP, 0},
    {"-m", "--machine", VALUE, DROP, 0},
    {"-t", "--threads", VALUE, DROP, 0},
    {"-keep-dir", "--keep-dir", VALUE, DROP, 0},
    {"-cudadevrt", "--cudadevrt", VALUE, DROP, 0},
    {"-default-stream", "--default-stream", VALUE, DROP, 0},
    {"-Werror", "--Werror", VALUE, DROP, 0},
    {"-Xnvlink", "--nvlink-options", VALUE, DROP, 0},
    {"-Xfatbin", "--fatbin-options", VALUE, DROP, 0},
    {"-Xptxas", "--ptxas-options", VALUE, RENAME, 0},
    {"-std", "--std", VALUE, RENAME, 0},
    {"-maxrregcount", "--maxrregcount", VALUE, RENAME, 0},
    {"-ftz", "--ftz", VALUE, RENAME, 0},
    {"-fmad", "--fmad", VALUE, RENAME, 0},
    {"-prec-div", "--prec-div", VALUE, RENAME, 0},
    {"-prec-sqrt", "--prec-sqrt", VALUE, RENAME, 0},
    {"-rdc", "--relocatable-device-code", VALUE, RENAME, 0},
    {"-diag-suppress", "--diag-suppress", VALUE, RENAME, 0},
    {"-diag-warn", "--diag-warn", VALUE, RENAME, 0},
    {"-diag-error", "--diag-error", VALUE, RENAME, 0},
    {"-arch", "--gpu-architecture", VALUE, ARCH, 0},
    {"-gencode", "--generate-code", VALUE, ARCH, 0},
    {"-include", "--pre-include", VALUE, PRE_INCLUDE, 0},
    {"-isystem", "--system-include", VALUE, FOLDER, 0},
    {"-I", "--include-path", ATTACHED_VALUE, FOLDER, 0},
    {"-D", "--define-macro", ATTACHED_VALUE, DEFINE, 0},
    {"-U", "--undefine-macro", ATTACHED_VALUE, UNDEFINE, 0},
    {"-L", "--library-path", ATTACHED_VALUE, DROP, 0},
    {"-lineinfo", "--generate-line-info", NO_VALUE, RENAME, 0},
    {"-l", "--library", ATTACHED_VALUE, DROP, 0},
    {"-Ofc", "--Ofast-compile", VALUE, RENAME, 12080},
    {"-O", "--optimize", ATTACHED_VALUE, DROP, 0},
};

/* What follows the flag's name and separator in `option`; NULL if it is another flag. */
static const char *match(const flag *known, const char *option) {
    const char *name = option[1] == '-' ? known->long_name : known->short_name;
    if (!hk_starts_with(option, name)) return NULL;
    const char *rest = option + strlen(name);
    if (!*rest) return rest;
    if (known->form == NO_VALUE) return NULL;
    if (*rest == '=' || *rest == ' ') return rest + 1 + strspn(rest + 1, " ");
    return known->form == ATTACHED_VALUE && name == known->short_name ? rest : NULL;
}

/* NULL if `option` is none of them. */
static const flag *find_flag(const char *option, const char **value) {
    for (size_t i = 0; i < HK_COUNT(known_flags); i++) {
        *value = match(&known_flags[i], option);
        if (*value) return &known_flags[i];
    }
    return NULL;
}

/* In "-O3 -DN=4" the second flag would pass for part of the first one's value, and be lost. */
static bool hides_a_flag(const flag *known, const char *value) {
    if (hk_starts_with(known->short_name, "-X")) return false; /* its value is a list of flags */
    const char *ignored = NULL;
    for (const char *at = value; (at = strstr(at, " -")); at++)
        if (known->action == DROP || known->action == ARCH || find_flag(at + 1, &ignored))
            return true;
    return false;
}

/* The device decides the architecture. A flag can only unlock its special features. */
static void read_arch(hk_request *request, const char *value) {
    int device = request->target.sm;
    for (const char *at = value; (at = strchr(at, '_'));) {
        char *end = NULL;
        long sm = strtol(at + 1, &end, 10);
        if ((*end == 'a' && sm == device) ||
            (*end == 'f' && sm <= device && sm / 10 == device / 10)) {
            request->special_sm = (int)sm;
            request->special_suffix = *end;
        }
        at = end;
    }
}

/* NVRTC applies -D to its built-in header too, which -DT=float breaks. So only the macros that may
 * be meant for that header are passed as flags. */
static bool is_for_nvrtc(const char *macro) {
    return *macro == '_' || hk_starts_with(macro, "NDEBUG") || hk_starts_with(macro, "CUDA_");
}

/* An open comment or raw string would swallow the macros after it, as it would this last mark. */
static hk_status check_macro(const char *macro) {
    char *text = hk_format("%s\n\n;", macro);
    if (!text) return hk_fail_host_memory();
    hk_lexeme last = {0};
    for (hk_lexeme at = hk_lexeme_first(text); at.kind; at = hk_lexeme_after(at)) last = at;
    bool is_closed = last.start == text + strlen(text) - 1;
    free(text);
    if (is_closed) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "the macro `%.100s` opens a comment or a raw string: close it",
                   macro);
}

static void define(hk_request *request, const char *macro) {
    int length = (int)strcspn(macro, "=");
    hk_list_adopt(&request->macros, strndup(macro, strcspn(macro, "=(")));
    if (is_for_nvrtc(macro))
        hk_list_addf(&request->flags, "-D%s", macro);
    else
        hk_text_appendf(&request->definitions, "#define %.*s %s\n\n", length, macro,
                        macro[length] ? macro + length + 1 : "1");
}

static void undefine(hk_request *request, const char *macro) {
    if (is_for_nvrtc(macro))
        hk_list_addf(&request->flags, "-U%s", macro);
    else
        hk_text_appendf(&request->definitions, "#undef %s\n\n", macro);
}

static hk_status apply(hk_request *request, const flag *known, const char *value) {
    switch (known->action) {
    case DROP: break;
    case RENAME:
        if (request->compiler->info.version >= known->since)
            hk_list_addf(&request->flags, "%s%s%s", known->long_name, *value ? "=" : "", value);
        break;
    case DEFINE: define(request, value); break;
    case UNDEFINE: undefine(request, value); break;
    case FOLDER: hk_list_adopt(&request->include_dirs, hk_path_absolute(value)); break;
    case PRE_INCLUDE: hk_list_add(&request->pre_includes, value); break;
    case ARCH: read_arch(request, value); break;
    case REFUSE:
        return hk_fail(HK_ERROR_VALUE,
                       "%s gives no code that a device can load: to link, compile as relocatable",
                       known->short_name);
    }
    return HK_OK;
}

hk_status hk_request_read_flags(hk_request *request, const char *const *options, size_t count) {
    hk_status status = HK_OK;
    for (size_t i = 0; i < count; i++) {
        const char *option = options[i];
        HK_REQUIRE(option[0] == '-', HK_ERROR_VALUE, "the option `%s` does not begin with `-`",
                   option);
        const char *value = NULL;
        const flag *known = find_flag(option, &value);
        if (!known) {
            hk_list_add(&request->flags, option);
            continue;
        }
        HK_REQUIRE(!hides_a_flag(known, value), HK_ERROR_VALUE,
                   "`%s` holds several options: give each as a string of its own", option);
        if (known->form != NO_VALUE && !*value) {
            HK_REQUIRE(++i < count, HK_ERROR_VALUE, "the option `%s` needs a value", option);
            value = options[i];
        }
        if (known->action == DEFINE || known->action == UNDEFINE) HK_TRY(check_macro(value));
        HK_TRY(apply(request, known, value));
    }
    HK_REQUIRE_MEMORY(!request->macros.failed && !request->definitions.failed);
done:
    return status;
}
