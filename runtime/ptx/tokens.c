/* The parser's view of the tokens, and its failures. */
#include <string.h>

#include "ptx/parser.h"

enum { LONGEST_QUOTE = 60 };

void hk_parser_check(hk_parser *parser, hk_status status) {
    if (status == HK_OK || parser->status != HK_OK) return;
    parser->status = status;
    parser->token.kind = HK_TOKEN_END;
}

void hk_parser_fail(hk_parser *parser, const char *format, ...) {
    if (parser->status != HK_OK) return;
    hk_text problem = {0};
    va_list arguments;
    va_start(arguments, format);
    hk_text_vappendf(&problem, format, arguments);
    va_end(arguments);
    hk_parser_check(parser, hk_fail(HK_ERROR_COMPILE, "PTX line %u: %s", parser->token.line,
                                    hk_text_string(&problem)));
    hk_text_free(&problem);
}

void hk_parser_expected(hk_parser *parser, const char *what) {
    const hk_token *token = &parser->token;
    int length = token->length < LONGEST_QUOTE ? (int)token->length : LONGEST_QUOTE;
    if (token->kind == HK_TOKEN_END)
        hk_parser_fail(parser, "expected %s, but the text ends", what);
    else
        hk_parser_fail(parser, "expected %s, not `%s%.*s`", what,
                       token->kind == HK_TOKEN_DOTTED ? "." : "", length, token->text);
}

void *hk_parser_alloc(hk_parser *parser, size_t count, size_t size) {
    void *memory = hk_arena_alloc(&parser->module->arena, count, size);
    if (!memory) hk_parser_check(parser, hk_fail_host_memory());
    return memory;
}

void hk_parser_advance(hk_parser *parser) {
    if (parser->status != HK_OK) return;
    parser->consumed = parser->lexer.next;
    parser->token = hk_lexer_next(&parser->lexer);
    if (parser->token.kind == HK_TOKEN_INVALID) hk_parser_fail(parser, "%s", parser->token.problem);
}

bool hk_parser_at(const hk_parser *parser, const char *spelling) {
    const hk_token *token = &parser->token;
    bool dotted = spelling[0] == '.';
    if (dotted ? token->kind != HK_TOKEN_DOTTED
               : token->kind != HK_TOKEN_SYMBOL && token->kind != HK_TOKEN_NAME)
        return false;
    spelling += dotted;
    return spelling[0] == token->text[0] && strlen(spelling) == token->length &&
           memcmp(spelling, token->text, token->length) == 0;
}

bool hk_parser_accept(hk_parser *parser, const char *spelling) {
    bool found = hk_parser_at(parser, spelling);
    if (found) hk_parser_advance(parser);
    return found;
}

void hk_parser_expect(hk_parser *parser, const char *spelling) {
    if (hk_parser_accept(parser, spelling)) return;
    hk_text quoted = {0};
    hk_text_appendf(&quoted, "`%s`", spelling);
    hk_parser_expected(parser, hk_text_string(&quoted));
    hk_text_free(&quoted);
}

const char *hk_parser_peek_word(hk_parser *parser) {
    const hk_token *token = &parser->token;
    if (token->kind == HK_TOKEN_END) return "";
    char *word = hk_map_get(&parser->words, token->text, token->length);
    if (word) return word;
    word = hk_parser_alloc(parser, token->length + 1, 1);
    if (!word) return "";
    memcpy(word, token->text, token->length);
    hk_parser_check(parser, hk_map_put(&parser->words, token->text, token->length, word));
    return word;
}

const char *hk_parser_word(hk_parser *parser, hk_token_kind kind, const char *what) {
    if (parser->token.kind != kind) hk_parser_expected(parser, what);
    const char *word = hk_parser_peek_word(parser);
    hk_parser_advance(parser);
    return word;
}

uint32_t hk_parser_count(hk_parser *parser, const char *what, uint32_t limit) {
    uint64_t value = parser->token.value;
    if (parser->token.kind != HK_TOKEN_INTEGER) hk_parser_expected(parser, what);
    if (value > limit) hk_parser_fail(parser, "%s is past the limit of %u", what, limit);
    hk_parser_advance(parser);
    return parser->status == HK_OK ? (uint32_t)value : 0;
}

bool hk_parser_descend(hk_parser *parser) {
    if (parser->depth == HK_PTX_MAX_NESTING) {
        hk_parser_fail(parser, "nesting is deeper than the limit of %d", HK_PTX_MAX_NESTING);
        return false;
    }
    parser->depth++;
    return true;
}
