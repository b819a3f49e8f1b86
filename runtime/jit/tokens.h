/* A light tokenizer for C++ and PTX, for scans that need no grammar. It accepts any text. */
#ifndef HK_JIT_TOKENS_H
#define HK_JIT_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum hk_lexeme_kind {
    HK_LEXEME_END,
    HK_LEXEME_WORD,
    HK_LEXEME_NUMBER,
    HK_LEXEME_QUOTED,
    HK_LEXEME_MARK /* any other character */
} hk_lexeme_kind;

typedef struct hk_lexeme {
    hk_lexeme_kind kind;
    const char *start;
    size_t length;
    bool starts_line;
} hk_lexeme;

hk_lexeme hk_lexeme_first(const char *text);
hk_lexeme hk_lexeme_after(hk_lexeme lexeme);
bool hk_lexeme_is(hk_lexeme lexeme, const char *spelling);

/* Whether it is one of `spellings`, which are separated by spaces. */
bool hk_lexeme_among(hk_lexeme lexeme, const char *spellings);

#endif
