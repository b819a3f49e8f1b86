#include "jit/standard.h"

#include <string.h>

#include "base/embedded.h"
#include "base/files.h"
#include "jit/tokens.h"

/* Device code can use nothing of these, but sources that are shared with the host include them. */
static const char host_headers[] =
    "any atomic barrier bitset ccomplex cerrno cfenv charconv chrono ciso646 clocale codecvt "
    "compare complex.h condition_variable coroutine csetjmp csignal cstdalign cstdbool "
    "ctgmath cuchar cwchar cwctype deque errno.h exception execution fcntl.h fenv.h filesystem "
    "format forward_list fstream future iomanip ios iosfwd iostream iso646.h "
    "istream iterator latch list locale locale.h malloc.h map memory memory_resource mutex new "
    "numeric ostream queue random ranges regex scoped_allocator semaphore set setjmp.h "
    "shared_mutex signal.h source_location sstream stack stdalign.h stdatomic.h stdbool.h "
    "stdexcept stdnoreturn.h stop_token streambuf string string_view syncstream sys/stat.h "
    "sys/time.h system_error tgmath.h thread threads.h typeindex typeinfo uchar.h unistd.h "
    "unordered_map unordered_set valarray variant vector version wchar.h wctype.h concepts numbers "
    "strings.h cuda_profiler_api.h";

/* NVRTC or the prelude has all that device code needs of these. */
static const char built_in_headers[] =
    "sys/types.h time.h assert.h cassert limits.h climits stddef.h stdarg.h cstdarg "
    "initializer_list "
    "cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h "
    "device_atomic_functions.h math_functions.h vector_types.h vector_functions.h host_defines.h "
    "builtin_types.h driver_types.h cuda_device_runtime_api.h";

static bool is_among(const char *name, const char *names) {
    return hk_lexeme_among((hk_lexeme){.start = name, .length = strlen(name)}, names);
}

/* The real cuda.h has types that a kernel may take, such as CUtensorMap. */
static bool is_needed(const char *name, const hk_compiler *compiler) {
    if (strcmp(name, "cuda.h") != 0) return true;
    for (size_t i = 0; i < compiler->include_dirs.count; i++)
        if (hk_folder_has(compiler->include_dirs.items[i], name)) return false;
    return true;
}

const char *hk_standard_text(const char *name, const hk_compiler *compiler) {
    for (size_t i = 0; i < hk_std_headers_count; i++)
        if (strcmp(hk_std_headers[i].name, name) == 0)
            return is_needed(name, compiler) ? hk_std_headers[i].text : NULL;
    return is_among(name, host_headers) || is_among(name, built_in_headers) ? "" : NULL;
}

uint64_t hk_standard_fingerprint(void) {
    uint64_t sum = hk_hash(host_headers, sizeof host_headers) ^
                   hk_hash(built_in_headers, sizeof built_in_headers);
    for (size_t i = 0; i < hk_std_headers_count; i++)
        sum = sum * 31 + hk_hash(hk_std_headers[i].text, strlen(hk_std_headers[i].text));
    return sum;
}

/* The name in a line `#define NAME ...`, `typedef ... NAME;` or `using ::NAME;`. */
static hk_lexeme name_defined_by(const char *line, const char *end) {
    hk_lexeme name = {.start = line};
    if (end == line || end[-1] == '\\') return name;
    if (hk_starts_with(line, "#define ")) return hk_lexeme_first(line + strlen("#define "));
    if (end[-1] != ';' || !(hk_starts_with(line, "typedef ") || hk_starts_with(line, "using ::")))
        return name;
    const char *start = end - 1;
    while (start[-1] != ' ' && start[-1] != ':') start--;
    return hk_lexeme_first(start);
}

hk_status hk_standard_list_definitions(hk_map *names) {
    hk_status status = HK_OK;
    for (size_t i = 0; i < hk_std_headers_count; i++)
        for (const char *line = hk_std_headers[i].text; *line;) {
            const char *end = strchrnul(line, '\n');
            hk_lexeme name = name_defined_by(line, end);
            if (name.kind && *line != 'u')
                HK_TRY(hk_map_put(names, name.start, name.length, names));
            line = *end ? end + 1 : end;
        }
done:
    return status;
}

static void append_without(hk_text *text, const char *header, const hk_list *yielded) {
    for (const char *line = header; *line;) {
        const char *end = strchrnul(line, '\n');
        hk_lexeme name = name_defined_by(line, end);
        bool is_kept = true;
        for (size_t i = 0; name.kind && i < yielded->count; i++)
            if (hk_lexeme_is(name, yielded->items[i])) is_kept = false;
        hk_text_append_bytes(text, line, is_kept ? (size_t)(end - line) : 0);
        hk_text_append(text, "\n");
        line = *end ? end + 1 : end;
    }
}

/* The stand-ins' private names begin with a capital or are one letter, so they can be renamed. */
static char *adapt(const char *header, const hk_own_names *own) {
    hk_text renamed = {0};
    hk_text text = {0};
    for (hk_lexeme at = hk_lexeme_first(header); own->macros.count && at.kind;
         at = hk_lexeme_after(at)) {
        bool is_private = at.length == 1 || (*at.start >= 'A' && *at.start <= 'Z');
        if (!is_private || !hk_map_get(&own->macros, at.start, at.length)) continue;
        hk_text_appendf(&renamed, "%.*s__hk_", (int)(at.start - header), header);
        header = at.start;
    }
    hk_text_append(&renamed, header);
    /* A source may include it inside extern "C", where templates are not allowed. */
    hk_text_append(&text, "extern \"C++\" {\n");
    append_without(&text, hk_text_string(&renamed), &own->yielded);
    hk_text_append(&text, "}\n");
    text.failed |= renamed.failed;
    hk_text_free(&renamed);
    return hk_text_take(&text);
}

void hk_standard_add_headers(const hk_compiler *compiler, const hk_list *shadowed,
                             const hk_own_names *own, hk_list *names, hk_list *texts) {
    hk_list all = {0};
    for (size_t i = 0; i < hk_std_headers_count; i++) hk_list_add(&all, hk_std_headers[i].name);
    hk_list_split(&all, host_headers, " ");
    hk_list_split(&all, built_in_headers, " ");
    for (size_t i = 0; i < all.count && !all.failed; i++) {
        const char *name = all.items[i];
        if (hk_list_has(names, name) || hk_list_has(shadowed, name) || !is_needed(name, compiler))
            continue;
        hk_list_add(names, name);
        hk_list_adopt(texts,
                      i < hk_std_headers_count ? adapt(hk_std_headers[i].text, own) : strdup(""));
    }
    names->failed |= all.failed;
    hk_list_free(&all);
}
