/* Reads the declarations of PTX and skips the bodies, so any instruction may be in them. */
#include <stdlib.h>
#include <string.h>

#include "jit/image.h"
#include "jit/tokens.h"

/* What stands between a state space and the next `,`, `)`, `=` or `;`. */
typedef struct declaration {
    hk_lexeme name;
    uint64_t size;
    uint64_t alignment;
    bool is_array;
} declaration;

static uint64_t number_of(hk_lexeme lexeme) {
    uint64_t number = strtoull(lexeme.start, NULL, 0);
    return number > UINT32_MAX ? UINT32_MAX : number;
}

/* 0 for a word that is no type. */
static uint64_t type_size(hk_lexeme word) {
    if (hk_lexeme_among(word, "texref surfref samplerref")) return 8;
    if (hk_lexeme_among(word, "f16x2 bf16x2")) return 4;
    if (hk_lexeme_is(word, "bf16")) return 2;
    if (word.kind != HK_LEXEME_WORD || word.length > 4 || !strchr("bsuf", *word.start)) return 0;
    char *end = NULL;
    uint64_t bits = strtoul(word.start + 1, &end, 10);
    return end == word.start + word.length ? bits / 8 : 0;
}

static declaration read_declaration(hk_lexeme *at) {
    declaration result = {0};
    uint64_t count = 1;
    for (; at->kind && !hk_lexeme_among(*at, ", ) = ;"); *at = hk_lexeme_after(*at)) {
        hk_lexeme next = hk_lexeme_after(*at);
        if (hk_lexeme_is(*at, ".")) {
            *at = next;
            if (hk_lexeme_is(next, "align")) result.alignment = number_of(hk_lexeme_after(next));
            if (hk_lexeme_among(next, "v2 v4") && count == 1) count = (uint64_t)next.start[1] - '0';
            if (!result.size) result.size = type_size(next);
            if (!hk_lexeme_is(next, "attribute")) continue;
            while (at->kind && !hk_lexeme_is(*at, ")")) *at = hk_lexeme_after(*at);
        } else if (hk_lexeme_is(*at, "[")) {
            result.is_array = true;
            count = count > UINT32_MAX ? count : count * number_of(next);
        } else if (at->kind == HK_LEXEME_WORD) {
            result.name = *at;
        }
    }
    result.size *= count > UINT32_MAX ? UINT32_MAX : count;
    return result;
}

/* `at` is on the kernel's name, and ends on its `{` or, if it is only declared, its `;`. */
static hk_status read_entry(hk_lexeme *at, hk_image_index *index) {
    hk_status status = HK_OK;
    hk_image_parameter *parameters = NULL;
    size_t count = 0;
    size_t capacity = 0;
    hk_lexeme name = *at;
    HK_REQUIRE(name.kind == HK_LEXEME_WORD, HK_ERROR_COMPILE, "the PTX has an .entry with no name");
    *at = hk_lexeme_after(*at);
    bool has_more = hk_lexeme_is(*at, "(") && !hk_lexeme_is(hk_lexeme_after(*at), ")");
    for (; has_more; has_more = hk_lexeme_is(*at, ",")) {
        *at = hk_lexeme_after(*at);
        declaration parameter = read_declaration(at);
        HK_REQUIRE(parameter.name.kind && parameter.size &&
                       parameter.size <= HK_MAX_PARAMETER_BYTES && count < HK_MAX_PARAMETER_BYTES,
                   HK_ERROR_COMPILE, "parameter %zu of %.*s in the PTX is malformed or too large",
                   count + 1, (int)name.length, name.start);
        HK_TRY(hk_reserve((void *)&parameters, &capacity, count + 1, sizeof *parameters));
        uint32_t alignment = parameter.alignment ? (uint32_t)parameter.alignment : 1;
        parameters[count++] =
            (hk_image_parameter){(uint32_t)parameter.size, parameter.is_array ? alignment : 0};
    }
    for (bool is_pragma = false; at->kind; *at = hk_lexeme_after(*at)) {
        if (hk_lexeme_is(*at, "{") || (hk_lexeme_is(*at, ";") && !is_pragma)) break;
        is_pragma = at->kind == HK_LEXEME_QUOTED;
    }
    HK_REQUIRE(at->kind, HK_ERROR_COMPILE, "the PTX ends inside the declaration of %.*s",
               (int)name.length, name.start);
    if (hk_lexeme_is(*at, "{"))
        HK_TRY(hk_image_add_kernel(index, name.start, name.length, parameters, count));
done:
    free(parameters);
    return status;
}

static void read_globals(hk_lexeme *at, hk_image_index *index) {
    do {
        *at = hk_lexeme_after(*at);
        hk_lexeme name = read_declaration(at).name;
        if (name.kind) hk_list_adopt(&index->globals, strndup(name.start, name.length));
    } while (hk_lexeme_is(*at, ","));
}

hk_status hk_image_index_ptx(const char *ptx, hk_image_index *index) {
    hk_status status = HK_OK;
    hk_lexeme at = hk_lexeme_first(ptx);
    HK_REQUIRE(hk_lexeme_is(at, ".") && hk_lexeme_is(hk_lexeme_after(at), "version"),
               HK_ERROR_COMPILE, "the image is no cubin, and no PTX, which begins with .version");
    size_t depth = 0;
    for (hk_lexeme directive = at; at.kind; at = hk_lexeme_after(at)) {
        if (depth == 0 && hk_lexeme_is(at, ".")) {
            bool is_extern = hk_lexeme_is(directive, "extern");
            directive = at = hk_lexeme_after(at);
            if (hk_lexeme_is(directive, "entry")) {
                at = hk_lexeme_after(at);
                HK_TRY(read_entry(&at, index));
            } else if (!is_extern && hk_lexeme_among(directive, "global const")) {
                read_globals(&at, index);
            }
        }
        if (*at.start == '{' || *at.start == '(') depth++;
        if ((*at.start == '}' || *at.start == ')') && depth) depth--;
    }
    HK_REQUIRE(depth == 0, HK_ERROR_COMPILE, "the PTX is cut short: a bracket is never closed");
    status = hk_list_status(&index->globals);
done:
    return status;
}
