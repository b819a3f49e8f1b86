#include "jit/encoding.h"

#include <string.h>

#include "base/files.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static void append_code_point(hk_text *text, uint32_t point) {
    unsigned char bytes[4] = {(unsigned char)point};
    size_t size = 1 + (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, point >>= 6) bytes[i] = 0x80 | (point & 0x3F);
    if (size > 1) bytes[0] = (unsigned char)(0xF00U >> size | point);
    hk_text_append_bytes(text, bytes, size);
}

/* The length of the character at `at`; 0 if it is not UTF-8. */
static size_t character_size(const unsigned char *at, size_t left) {
    if (at[0] < 0x80) return 1;
    size_t size = 2 + (size_t)(at[0] >= 0xE0) + (at[0] >= 0xF0);
    if (at[0] < 0xC2 || at[0] > 0xF4 || size > left) return 0;
    for (size_t i = 1; i < size; i++)
        if ((at[i] & 0xC0) != 0x80) return 0;
    bool is_overlong = (at[0] == 0xE0 && at[1] < 0xA0) || (at[0] == 0xF0 && at[1] < 0x90);
    bool is_no_character = (at[0] == 0xED && at[1] >= 0xA0) || (at[0] == 0xF4 && at[1] >= 0x90);
    return is_overlong || is_no_character ? 0 : size;
}

static bool has_mark(const char *bytes, size_t size) {
    return size >= 3 && memcmp(bytes, BYTE_ORDER_MARK, 3) == 0;
}

void hk_append_clean(hk_text *text, const char *bytes, size_t size) {
    const unsigned char *data = (const unsigned char *)bytes;
    size_t at = has_mark(bytes, size) ? 3 : 0;
    size_t copied = at;
    while (at < size) {
        size_t step = data[at] == '\r' ? 0 : character_size(data + at, size - at);
        at += step;
        if (step) continue;
        hk_text_append_bytes(text, data + copied, at - copied);
        if (data[at] != '\r')
            append_code_point(text, data[at]);
        else if (at + 1 == size || data[at + 1] != '\n')
            hk_text_append(text, "\n");
        copied = ++at;
    }
    hk_text_append_bytes(text, data + copied, at - copied);
}

static bool is_utf16(const hk_text *raw) {
    return hk_starts_with(hk_text_string(raw), "\xFF\xFE") ||
           hk_starts_with(hk_text_string(raw), "\xFE\xFF");
}

/* The result keeps its byte order mark. */
static void convert_utf16(hk_text *raw) {
    const unsigned char *data = (const unsigned char *)raw->data;
    size_t high = data[0] == 0xFF;
    hk_text converted = {0};
    uint32_t lead = 0;
    for (size_t at = 0; at + 1 < raw->size; at += 2) {
        uint32_t unit = (uint32_t)data[at + high] << 8 | data[at + 1 - high];
        if (unit >> 10 == 0x36)
            lead = unit & 0x3FF;
        else
            append_code_point(&converted,
                              unit >> 10 == 0x37 ? 0x10000 + (lead << 10 | (unit & 0x3FF)) : unit);
    }
    hk_text_free(raw);
    *raw = converted;
}

static bool has_lone_return(const char *text) {
    for (const char *at = text; (at = strchr(at, '\r')); at++)
        if (at[1] != '\n') return true;
    return false;
}

hk_status hk_source_read(const char *path, hk_text *text, bool *is_readable) {
    hk_status status = HK_OK;
    hk_text raw = {0};
    HK_TRY(hk_file_read(path, HK_MAX_SOURCE_SIZE, &raw));
    if (is_utf16(&raw)) convert_utf16(&raw);
    HK_TRY(hk_text_status(&raw));
    const char *bytes = hk_text_string(&raw);
    HK_REQUIRE(strlen(bytes) == raw.size, HK_ERROR_COMPILE,
               "%s is not source text: it has a NUL at byte %zu. Save it as UTF-8.", path,
               strlen(bytes));
    *is_readable = !has_mark(bytes, raw.size) && !has_lone_return(bytes);
    hk_append_clean(text, bytes, raw.size);
    status = hk_text_status(text);
done:
    hk_text_free(&raw);
    return status;
}
