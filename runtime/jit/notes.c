#include "jit/notes.h"

#include <string.h>

#include "jit/cache.h"

static hk_text full_key(const char *key) {
    hk_text text = {0};
    hk_text_appendf(&text, "hotkiln %s\n%s", hk_version(), key);
    return text;
}

void hk_cache_put_note(const char *key, const char *note) {
    if (!key || !note) return;
    hk_text name = full_key(key);
    hk_text content = {0};
    hk_text_append_bytes(&content, note, strlen(note) + 1);
    if (!name.failed && !content.failed)
        hk_disk_cache_put(&name, "note", (hk_text *const[]){&content}, 1);
    hk_text_free(&content);
    hk_text_free(&name);
}

bool hk_cache_get_note(const char *key, size_t capacity, char *note) {
    if (!key || !note) return false;
    hk_text name = full_key(key);
    hk_text content = {0};
    const bool is_found = !name.failed &&
                          hk_disk_cache_get(&name, "note", (hk_text *const[]){&content}, 1) &&
                          strlen(hk_text_string(&content)) < capacity;
    if (is_found) memcpy(note, hk_text_string(&content), strlen(hk_text_string(&content)) + 1);
    hk_text_free(&content);
    hk_text_free(&name);
    return is_found;
}
