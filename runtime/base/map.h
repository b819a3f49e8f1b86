/* A hash map from byte strings to pointers. Start from {0}. It copies keys, and has no lock. */
#ifndef HK_BASE_MAP_H
#define HK_BASE_MAP_H

#include "base/error.h"

typedef struct hk_map {
    struct hk_map_entry **buckets;
    size_t bucket_count;
    size_t count;
} hk_map;

/* NULL if the key is absent. */
void *hk_map_get(const hk_map *map, const void *key, size_t key_size);

/* Replaces the value of a key that is present. */
hk_status hk_map_put(hk_map *map, const void *key, size_t key_size, void *value);

/* Returns the value that was removed, or NULL. */
void *hk_map_remove(hk_map *map, const void *key, size_t key_size);

/* `free_value` may be NULL. */
void hk_map_free(hk_map *map, void (*free_value)(void *value));

/* Fast, and not proof against chosen collisions. */
uint64_t hk_hash(const void *bytes, size_t size);

#endif
