/* The top level of a PTX text: its header, files, variables and functions. */
#include <stdlib.h>
#include <string.h>

#include "ptx/parser.h"

static void parse_header(hk_parser *parser) {
    hk_ptx_module *module = parser->module;
    hk_parser_expect(parser, ".version");
    double version = 0;
    memcpy(&version, &parser->token.value, sizeof version);
    if (parser->token.kind == HK_TOKEN_DOUBLE && version >= 1 && version < 100)
        module->version = (uint32_t)(version * 10 + 0.01);
    else
        hk_parser_expected(parser, "a version such as 8.0");
    hk_parser_advance(parser);

    hk_parser_expect(parser, ".target");
    do {
        const char *target = hk_parser_word(parser, HK_TOKEN_NAME, "a target");
        if (hk_starts_with(target, "sm_")) module->target = (uint32_t)strtoul(target + 3, NULL, 10);
    } while (hk_parser_accept(parser, ","));
    if (!module->target) hk_parser_fail(parser, ".target names no architecture such as sm_80");

    module->address_bits = 32;
    if (hk_parser_accept(parser, ".address_size"))
        module->address_bits = hk_parser_count(parser, "an address size", 64);
    module->header_end = (uint32_t)(parser->consumed - parser->text);
}

static bool is_octal(char c) { return c >= '0' && c <= '7'; }

static const char *parse_file_name(hk_parser *parser) {
    const char *next = hk_parser_word(parser, HK_TOKEN_STRING, "a file's name");
    char *name = hk_parser_alloc(parser, strlen(next) + 1, 1);
    for (char *out = name; out && *next; out++) {
        if (next[0] == '\\' && is_octal(next[1]) && is_octal(next[2]) && is_octal(next[3])) {
            *out = (char)((next[1] - '0') << 6 | (next[2] - '0') << 3 | (next[3] - '0'));
            next += 4;
        } else {
            if (next[0] == '\\' && (next[1] == '\\' || next[1] == '"')) next++;
            *out = *next++;
        }
    }
    return name;
}

static void parse_file(hk_parser *parser) {
    hk_ptx_file *file = hk_parser_alloc(parser, 1, sizeof *file);
    if (!file) return;
    file->number = hk_parser_count(parser, "a file's number", UINT32_MAX);
    file->name = parse_file_name(parser);
    if (parser->token.kind == HK_TOKEN_STRING) file->name = parse_file_name(parser);
    while (hk_parser_accept(parser, ",")) hk_parse_constant(parser); /* its time and size */
    file->next = parser->module->files;
    parser->module->files = file;
}

/* Sections hold debugging data only. */
static void skip_section(hk_parser *parser) {
    hk_parser_word(parser, HK_TOKEN_DOTTED, "a section's name");
    hk_parser_expect(parser, "{");
    while (parser->token.kind != HK_TOKEN_END && !hk_parser_at(parser, "}"))
        hk_parser_advance(parser);
    hk_parser_expect(parser, "}");
}

static void parse_extents(hk_parser *parser, uint32_t extents[3]) {
    for (int i = 0; i < 3; i++)
        extents[i] = i == 0 || hk_parser_accept(parser, ",")
                         ? hk_parser_count(parser, "a count of threads", UINT16_MAX)
                         : 1;
}

static void parse_tuning(hk_parser *parser, hk_ptx_function *function) {
    const bool has_clusters = parser->module->target >= 90;
    for (uint32_t cluster[3];;) {
        if (hk_parser_accept(parser, ".maxntid"))
            parse_extents(parser, function->max_threads);
        else if (hk_parser_accept(parser, ".reqntid"))
            parse_extents(parser, function->required_threads);
        else if (hk_parser_accept(parser, ".maxnreg"))
            function->max_registers = hk_parser_count(parser, "a count of registers", UINT16_MAX);
        else if (hk_parser_accept(parser, ".minnctapersm") ||
                 hk_parser_accept(parser, ".maxnctapersm") ||
                 (has_clusters && hk_parser_accept(parser, ".maxclusterrank")))
            hk_parser_count(parser, "a count of blocks", UINT32_MAX);
        else if (has_clusters && hk_parser_accept(parser, ".reqnctapercluster"))
            parse_extents(parser, cluster);
        else if (hk_parser_accept(parser, ".pragma"))
            hk_parse_pragma(parser);
        else if (!hk_parser_accept(parser, ".noreturn") &&
                 !(has_clusters && hk_parser_accept(parser, ".explicitcluster")))
            return;
    }
}

static void parse_function(hk_parser *parser, hk_ptx_function *function) {
    function->is_kernel = hk_parser_accept(parser, ".entry");
    parser->function = function;
    if (!function->is_kernel) {
        hk_parser_expect(parser, ".func");
        hk_parse_parameters(parser, &function->results);
    }
    function->name = hk_parser_word(parser, HK_TOKEN_NAME, "a function's name");
    hk_parse_parameters(parser, &function->parameters);
    parse_tuning(parser, function);
    if (!hk_parser_accept(parser, ";")) hk_parse_body(parser, function);
    parser->function = NULL;
}

static void parse_alias(hk_parser *parser, hk_ptx_function *alias) {
    alias->name = hk_parser_word(parser, HK_TOKEN_NAME, "a function's name");
    hk_parser_expect(parser, ",");
    alias->alias_of = hk_parser_word(parser, HK_TOKEN_NAME, "a function's name");
    hk_parser_expect(parser, ";");
}

static hk_ptx_linkage parse_linkage(hk_parser *parser) {
    if (hk_parser_accept(parser, ".visible")) return HK_PTX_VISIBLE;
    if (hk_parser_accept(parser, ".extern")) return HK_PTX_EXTERN;
    if (hk_parser_accept(parser, ".weak") || hk_parser_accept(parser, ".common"))
        return HK_PTX_WEAK;
    return HK_PTX_INTERNAL;
}

static hk_ptx_function **append_function(hk_parser *parser, hk_ptx_linkage linkage,
                                         hk_ptx_function **link) {
    hk_ptx_function *function = hk_parser_alloc(parser, 1, sizeof *function);
    if (!function) return link;
    function->linkage = linkage;
    function->ptx_line = parser->token.line;
    if (hk_parser_accept(parser, ".alias"))
        parse_alias(parser, function);
    else
        parse_function(parser, function);
    *link = function;
    return &function->next;
}

static void parse_declarations(hk_parser *parser) {
    hk_ptx_variable **next_variable = &parser->module->variables;
    hk_ptx_function **next_function = &parser->module->functions;
    while (parser->token.kind != HK_TOKEN_END) {
        hk_ptx_linkage linkage = parse_linkage(parser);
        if (hk_parser_at(parser, ".entry") || hk_parser_at(parser, ".func") ||
            hk_parser_at(parser, ".alias"))
            next_function = append_function(parser, linkage, next_function);
        else if (hk_parser_at_variable(parser))
            next_variable = hk_parse_variables(parser, linkage, next_variable);
        else if (hk_parser_accept(parser, ".file"))
            parse_file(parser);
        else if (hk_parser_accept(parser, ".section"))
            skip_section(parser);
        else if (hk_parser_accept(parser, ".pragma"))
            hk_parse_pragma(parser);
        else
            hk_parser_expected(parser, "a variable or a function");
    }
}

hk_status hk_ptx_parse(const char *text, size_t size, hk_ptx_module **module) {
    *module = NULL;
    if (size > HK_PTX_MAX_TEXT_BYTES)
        return hk_fail(HK_ERROR_COMPILE, "the PTX has %zu bytes, past the limit of 256 MiB", size);
    hk_parser parser = {.text = text, .lexer = {.next = text, .end = text + size, .line = 1}};
    parser.module = calloc(1, sizeof *parser.module);
    if (!parser.module) return hk_fail_host_memory();
    hk_parser_advance(&parser);
    parse_header(&parser);
    parse_declarations(&parser);
    hk_map_free(&parser.words, NULL);
    hk_text_free(&parser.scratch);
    if (parser.status == HK_OK)
        *module = parser.module;
    else
        hk_ptx_module_free(parser.module);
    return parser.status;
}
