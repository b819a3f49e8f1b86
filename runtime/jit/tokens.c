#include "jit/tokens.h"

#include <string.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_word_part(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '$' ||
           (unsigned char)c >= 0x80;
}

static const char *skip_line_comment(const char *at) {
    at = strchrnul(at, '\n');
    while (*at && at[-1] == '\\') at = strchrnul(at + 1, '\n');
    return at;
}

static const char *skip_space(const char *at, bool *starts_line) {
    for (;;) {
        if (*at == '\n') *starts_line = true;
        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            at++;
        } else if (at[0] == '\\' && at[1] == '\n') {
            at += 2;
        } else if (at[0] == '/' && at[1] == '/') {
            at = skip_line_comment(at);
        } else if (at[0] == '/' && at[1] == '*') {
            at = strchrnul(at + 2, '*');
            while (*at && at[1] != '/') at = strchrnul(at + 1, '*');
            if (*at) at += 2;
        } else {
            return at;
        }
    }
}

/* A line's end closes it too: skipped text may hold a lone apostrophe. */
static const char *skip_quoted(const char *at) {
    char quote = *at++;
    while (*at && *at != quote && *at != '\n') at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at == quote ? at + 1 : at;
}

static const char *skip_raw_string(const char *quote) {
    const char *delimiter = quote + 1;
    size_t length = strcspn(delimiter, "(\n\"");
    if (delimiter[length] != '(' || length > 16) return skip_quoted(quote);
    const char *at = strchrnul(delimiter, ')');
    while (*at && (strncmp(at + 1, delimiter, length) != 0 || at[length + 1] != '"'))
        at = strchrnul(at + 1, ')');
    return *at ? at + length + 2 : at;
}

static hk_lexeme read_lexeme(const char *at, bool starts_line) {
    at = skip_space(at, &starts_line);
    hk_lexeme lexeme = {HK_LEXEME_END, at, 0, starts_line};
    if (is_digit(*at)) {
        lexeme.kind = HK_LEXEME_NUMBER;
        while (is_word_part(*at) || *at == '.' || (*at == '\'' && is_word_part(at[1]))) at++;
    } else if (is_word_part(*at)) {
        lexeme.kind = HK_LEXEME_WORD;
        while (is_word_part(*at)) at++;
        if (*at == '"' && at[-1] == 'R') {
            lexeme.kind = HK_LEXEME_QUOTED;
            at = skip_raw_string(at);
        }
    } else if (*at == '"' || *at == '\'') {
        lexeme.kind = HK_LEXEME_QUOTED;
        at = skip_quoted(at);
    } else if (*at) {
        lexeme.kind = HK_LEXEME_MARK;
        at++;
    }
    lexeme.length = (size_t)(at - lexeme.start);
    return lexeme;
}

hk_lexeme hk_lexeme_first(const char *text) { return read_lexeme(text, true); }

hk_lexeme hk_lexeme_after(hk_lexeme lexeme) {
    return read_lexeme(lexeme.start + lexeme.length, false);
}

bool hk_lexeme_is(hk_lexeme lexeme, const char *spelling) {
    return *lexeme.start == *spelling && strncmp(lexeme.start, spelling, lexeme.length) == 0 &&
           !spelling[lexeme.length];
}

bool hk_lexeme_among(hk_lexeme lexeme, const char *spellings) {
    while (*spellings) {
        size_t length = strcspn(spellings, " ");
        if (length == lexeme.length && memcmp(spellings, lexeme.start, length) == 0) return true;
        spellings += length + (spellings[length] != '\0');
    }
    return false;
}
