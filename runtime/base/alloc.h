/* Host allocation patterns: arenas, growing arrays and reference counts. */
#ifndef HK_BASE_ALLOC_H
#define HK_BASE_ALLOC_H

#include <stdatomic.h>

#include "base/error.h"

/* Many allocations that are freed together. Start from {0}. */
typedef struct hk_arena {
    struct hk_arena_block *newest;
} hk_arena;

/* Zeroed and aligned for any type. These give NULL if there is no memory. */
void *hk_arena_alloc(hk_arena *arena, size_t count, size_t size);
char *hk_arena_string(hk_arena *arena, const char *start, size_t length);
void hk_arena_free(hk_arena *arena);

/* Makes the malloc'ed array `*items` (a T **) hold at least `needed` items. */
hk_status hk_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

typedef atomic_size_t hk_refcount;

static inline void hk_refcount_init(hk_refcount *count) { atomic_init(count, 1); }

static inline void hk_refcount_retain(hk_refcount *count) {
    atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}

/* True for the last reference. */
static inline bool hk_refcount_release(hk_refcount *count) {
    return atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}

#endif
