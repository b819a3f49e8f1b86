#include "ptx/lexer.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_DECIMAL = 127 };

static char peek(const hk_lexer *lexer, size_t ahead) {
    if (ahead >= (size_t)(lexer->end - lexer->next)) return '\0';
    return lexer->next[ahead];
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static int lower(char c) { return c | 0x20; }
static bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }
static bool continues_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

static unsigned digit_value(char c) {
    if (is_digit(c)) return (unsigned)(c - '0');
    return is_letter(c) ? (unsigned)(lower(c) - 'a' + 10) : 36;
}

static hk_token_kind invalid(hk_token *token, const char *problem) {
    token->problem = problem;
    return HK_TOKEN_INVALID;
}

static bool skip_block_comment(hk_lexer *lexer) {
    for (lexer->next += 2; lexer->next < lexer->end; lexer->next++) {
        if (peek(lexer, 0) == '\n') lexer->line++;
        if (peek(lexer, 0) == '*' && peek(lexer, 1) == '/') {
            lexer->next += 2;
            return true;
        }
    }
    return false;
}

/* False if a comment is left open. */
static bool skip_blanks(hk_lexer *lexer) {
    for (;;) {
        char c = peek(lexer, 0);
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            lexer->line += c == '\n';
            lexer->next++;
        } else if (c == '/' && peek(lexer, 1) == '/') {
            const char *newline = memchr(lexer->next, '\n', (size_t)(lexer->end - lexer->next));
            lexer->next = newline ? newline : lexer->end;
        } else if (c == '/' && peek(lexer, 1) == '*') {
            if (!skip_block_comment(lexer)) return false;
        } else {
            return true;
        }
    }
}

static void skip_word(hk_lexer *lexer, bool qualified) {
    for (;;) {
        if (continues_name(peek(lexer, 0)))
            lexer->next++;
        else if (qualified && peek(lexer, 0) == ':' && peek(lexer, 1) == ':')
            lexer->next += 2;
        else
            return;
    }
}

static hk_token_kind read_digits(hk_lexer *lexer, hk_token *token, unsigned base) {
    const char *first = lexer->next;
    for (; digit_value(peek(lexer, 0)) < base; lexer->next++)
        if (__builtin_mul_overflow(token->value, base, &token->value) ||
            __builtin_add_overflow(token->value, digit_value(*lexer->next), &token->value))
            return invalid(token, "a number does not fit in 64 bits");
    bool empty = lexer->next == first;
    if (peek(lexer, 0) == 'U') lexer->next++;
    if (empty || continues_name(peek(lexer, 0))) return invalid(token, "a number is malformed");
    return HK_TOKEN_INTEGER;
}

static hk_token_kind read_float_bits(hk_lexer *lexer, hk_token *token, bool is_double) {
    const char *first = lexer->next;
    if (read_digits(lexer, token, 16) == HK_TOKEN_INVALID ||
        lexer->next - first != (is_double ? 16 : 8))
        return invalid(token, "0f takes 8 hexadecimal digits, and 0d takes 16");
    return is_double ? HK_TOKEN_DOUBLE : HK_TOKEN_FLOAT;
}

/* The application's locale may have another decimal point, so this reads in C's. */
static hk_token_kind read_decimal(hk_lexer *lexer, hk_token *token) {
    char digits[LONGEST_DECIMAL + 1] = {0};
    for (size_t i = 0; i < LONGEST_DECIMAL; i++) digits[i] = peek(lexer, i);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return invalid(token, "there is no memory to read a number");
    char *end = NULL;
    double value = strtod_l(digits, &end, plain);
    freelocale(plain);
    memcpy(&token->value, &value, sizeof value);
    lexer->next += end - digits;
    if (continues_name(peek(lexer, 0))) return invalid(token, "a number is malformed");
    return HK_TOKEN_DOUBLE;
}

static hk_token_kind read_number(hk_lexer *lexer, hk_token *token) {
    int prefix = peek(lexer, 0) == '0' && is_letter(peek(lexer, 1)) ? lower(peek(lexer, 1)) : 0;
    if (prefix == 'x' || prefix == 'b' || prefix == 'f' || prefix == 'd') {
        lexer->next += 2;
        if (prefix == 'f' || prefix == 'd') return read_float_bits(lexer, token, prefix == 'd');
        return read_digits(lexer, token, prefix == 'x' ? 16 : 2);
    }
    size_t length = 0;
    while (is_digit(peek(lexer, length))) length++;
    if (peek(lexer, length) == '.' || lower(peek(lexer, length)) == 'e')
        return read_decimal(lexer, token);
    return read_digits(lexer, token, peek(lexer, 0) == '0' ? 8 : 10);
}

static hk_token_kind read_string(hk_lexer *lexer, hk_token *token) {
    token->text = ++lexer->next;
    while (peek(lexer, 0) != '"') {
        if (peek(lexer, 0) == '\\') lexer->next++;
        if (!peek(lexer, 0) || peek(lexer, 0) == '\n') return invalid(token, "a string never ends");
        lexer->next++;
    }
    lexer->next++;
    return HK_TOKEN_STRING;
}

static hk_token_kind read_token(hk_lexer *lexer, hk_token *token) {
    if (lexer->next == lexer->end) return HK_TOKEN_END;
    char c = peek(lexer, 0);
    if (is_digit(c)) return read_number(lexer, token);
    if (c == '"') return read_string(lexer, token);
    lexer->next++;
    if (continues_name(c) || (c == '%' && continues_name(peek(lexer, 0)))) {
        skip_word(lexer, false);
        return HK_TOKEN_NAME;
    }
    if (c == '.' && continues_name(peek(lexer, 0))) {
        token->text++;
        skip_word(lexer, true);
        return HK_TOKEN_DOTTED;
    }
    if (!c || !strchr("{}[]()<>,;:@!|&^~+-*/=", c))
        return invalid(token, "a character is not part of PTX");
    if ((c == '<' || c == '>') && peek(lexer, 0) == c) lexer->next++;
    return HK_TOKEN_SYMBOL;
}

hk_token hk_lexer_next(hk_lexer *lexer) {
    bool closed = skip_blanks(lexer);
    hk_token token = {.text = lexer->next, .line = lexer->line};
    token.kind = closed ? read_token(lexer, &token) : invalid(&token, "a comment never ends");
    token.length = (size_t)(lexer->next - token.text) - (token.kind == HK_TOKEN_STRING);
    if (token.length > HK_PTX_MAX_TOKEN_BYTES)
        token.kind = invalid(&token, "a name or string is longer than the limit of 64 KiB");
    return token;
}
