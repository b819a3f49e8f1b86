/* Splitting PTX text into tokens. */
#ifndef HK_PTX_LEXER_H
#define HK_PTX_LEXER_H

#include "ptx/ptx.h"

typedef enum hk_token_kind {
    HK_TOKEN_END,
    HK_TOKEN_NAME,
    HK_TOKEN_DOTTED, /* a directive or a modifier; its text leaves out the dot */
    HK_TOKEN_INTEGER,
    HK_TOKEN_FLOAT,
    HK_TOKEN_DOUBLE,
    HK_TOKEN_STRING, /* its text is what the quotes hold */
    HK_TOKEN_SYMBOL,
    HK_TOKEN_INVALID
} hk_token_kind;

typedef struct hk_token {
    hk_token_kind kind;
    const char *text;
    size_t length;
    uint32_t line;
    uint64_t value;      /* an integer, or the bits of a floating constant */
    const char *problem; /* of an invalid token */
} hk_token;

typedef struct hk_lexer {
    const char *next;
    const char *end;
    uint32_t line;
} hk_lexer;

hk_token hk_lexer_next(hk_lexer *lexer);

#endif
