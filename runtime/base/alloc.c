#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

enum { SMALLEST_BLOCK = 8192 };

struct hk_arena_block {
    struct hk_arena_block *older;
    size_t used;
    size_t capacity;
    max_align_t data[];
};

void *hk_arena_alloc(hk_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) return NULL;
    const size_t alignment = _Alignof(max_align_t);
    bytes = (bytes + alignment - 1) / alignment * alignment;
    struct hk_arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < bytes) {
        size_t capacity = bytes > SMALLEST_BLOCK ? bytes : SMALLEST_BLOCK;
        block = calloc(1, sizeof *block + capacity);
        if (!block) return NULL;
        block->older = arena->newest;
        block->capacity = capacity;
        arena->newest = block;
    }
    void *memory = (char *)block->data + block->used;
    block->used += bytes;
    return memory;
}

char *hk_arena_string(hk_arena *arena, const char *start, size_t length) {
    char *string = hk_arena_alloc(arena, length + 1, 1);
    if (string && length) memcpy(string, start, length);
    return string;
}

void hk_arena_free(hk_arena *arena) {
    while (arena->newest) {
        struct hk_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

hk_status hk_reserve(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity) return HK_OK;
    if (needed > SIZE_MAX / 4 / item_size) return hk_fail_host_memory();
    void *old = NULL;
    memcpy(&old, items, sizeof old);
    size_t grown = needed + needed / 2 + 4;
    void *moved = realloc(old, grown * item_size);
    if (!moved) return hk_fail_host_memory();
    memcpy(items, &moved, sizeof moved);
    *capacity = grown;
    return HK_OK;
}
