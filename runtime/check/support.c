#include "check/support.h"

#include <string.h>

#include "base/embedded.h"

hk_status hk_support_compile(const hk_target *target, hk_program **support) {
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.file_name = "checked-mode.cu";
    options.headers = hk_kernel_sources;
    options.header_count = hk_kernel_sources_count;
    options.relocatable = true; /* or functions that no kernel calls would be dropped */
    hk_target for_ptx = *target;
    for_ptx.ptx = true;
    return hk_program_compile("#include \"check/support.cu\"", &options, &for_ptx, support);
}

static bool is_dropped(const char *line) {
    static const char *const directives[] = {".version", ".target", ".address_size", ".loc", "//"};
    for (size_t i = 0; i < HK_COUNT(directives); i++)
        if (hk_starts_with(line, directives[i]) && !hk_starts_with(line, ".local")) return true;
    return false;
}

void hk_emit_support(hk_rewriter *rewriter, const hk_program *support) {
    static const char visible[] = ".visible ";
    for (const char *line = hk_program_image(support, NULL); *line;) {
        line += strspn(line, " \t\n");
        if (hk_starts_with(line, ".file") || hk_starts_with(line, ".section")) break;
        if (hk_starts_with(line, visible)) line += strlen(visible);
        const size_t length = strcspn(line, "\n");
        if (!is_dropped(line)) hk_emit_line(rewriter, "%.*s", (int)length, line);
        line += length;
    }
}
