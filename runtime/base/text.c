#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(hk_text *text, size_t extra) {
    if (text->failed) return false;
    if (text->data && extra < text->capacity - text->size) return true;
    size_t capacity = 2 * (text->size + extra) + 32;
    char *data = extra < SIZE_MAX / 4 ? realloc(text->data, capacity) : NULL;
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void hk_text_append_bytes(hk_text *text, const void *bytes, size_t size) {
    if (!make_room(text, size)) return;
    if (size) memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = '\0';
}

void hk_text_append(hk_text *text, const char *string) {
    hk_text_append_bytes(text, string, strlen(string));
}

void hk_text_vappendf(hk_text *text, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int size = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (size < 0) text->failed = true;
    if (!make_room(text, (size_t)size)) return;
    text->size += (size_t)vsnprintf(text->data + text->size, (size_t)size + 1, format, arguments);
}

void hk_text_appendf(hk_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    hk_text_vappendf(text, format, arguments);
    va_end(arguments);
}

void hk_text_append_replacing(hk_text *text, const char *string, const char *old,
                              const char *replacement) {
    for (const char *found = NULL; (found = strstr(string, old)); string = found + strlen(old)) {
        hk_text_append_bytes(text, string, (size_t)(found - string));
        hk_text_append(text, replacement);
    }
    hk_text_append(text, string);
}

const char *hk_text_string(const hk_text *text) { return text->data ? text->data : ""; }

hk_status hk_text_status(const hk_text *text) {
    return text->failed ? hk_fail_host_memory() : HK_OK;
}

char *hk_text_take(hk_text *text) {
    hk_text_append_bytes(text, "", 0);
    char *string = NULL;
    if (!text->failed) {
        string = text->data;
        text->data = NULL;
    }
    hk_text_free(text);
    return string;
}

void hk_text_free(hk_text *text) {
    free(text->data);
    *text = (hk_text){0};
}

char *hk_format(const char *format, ...) {
    hk_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    hk_text_vappendf(&text, format, arguments);
    va_end(arguments);
    return hk_text_take(&text);
}

bool hk_starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

int hk_word_index(const char *words, const char *word) {
    const size_t length = strlen(word);
    for (int index = 0; *words; index++) {
        const size_t candidate = strcspn(words, " ");
        if (candidate == length && memcmp(words, word, length) == 0) return index;
        words += candidate + (words[candidate] == ' ');
    }
    return -1;
}
