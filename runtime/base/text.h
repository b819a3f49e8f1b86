/* A growing byte string. Start from {0}. A failed allocation sticks, so check once, at the end. */
#ifndef HK_BASE_TEXT_H
#define HK_BASE_TEXT_H

#include <stdarg.h>

#include "base/error.h"

typedef struct hk_text {
    char *data; /* NUL-terminated; NULL until something is appended */
    size_t size;
    size_t capacity;
    bool failed;
} hk_text;

void hk_text_append_bytes(hk_text *text, const void *bytes, size_t size);
void hk_text_append(hk_text *text, const char *string);
void hk_text_appendf(hk_text *text, const char *format, ...) HK_PRINTF(2);
void hk_text_vappendf(hk_text *text, const char *format, va_list arguments);

/* Appends `string` with each `old`, which is not empty, replaced. */
void hk_text_append_replacing(hk_text *text, const char *string, const char *old,
                              const char *replacement);

/* Never NULL. */
const char *hk_text_string(const hk_text *text);
hk_status hk_text_status(const hk_text *text);

/* Hands over the string, or NULL if an allocation failed, and empties the text. */
char *hk_text_take(hk_text *text);
void hk_text_free(hk_text *text);

/* A new string, or NULL if there is no memory. */
char *hk_format(const char *format, ...) HK_PRINTF(1);

bool hk_starts_with(const char *string, const char *prefix);

/* A word's place among space-separated words, or -1. */
int hk_word_index(const char *words, const char *word);

#endif
