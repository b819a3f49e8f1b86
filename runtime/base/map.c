#include "base/map.h"

#include <stdlib.h>
#include <string.h>

typedef struct hk_map_entry {
    struct hk_map_entry *next;
    uint64_t hash;
    void *value;
    size_t key_size;
    char key[];
} entry;

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9E3779B97F4A7C15U;
    return state ^ (state >> 29);
}

uint64_t hk_hash(const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    uint64_t state = mix(0, size);
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        state = mix(state, word);
    }
    word = 0;
    if (size) memcpy(&word, next, size);
    return mix(mix(state, word), 0);
}

/* The link that points to the key's entry, or the null link at the end of its bucket. */
static entry **find_link(const hk_map *map, uint64_t hash, const void *key, size_t key_size) {
    entry **link = &map->buckets[hash & (map->bucket_count - 1)];
    while (*link && ((*link)->hash != hash || (*link)->key_size != key_size ||
                     memcmp((*link)->key, key, key_size) != 0))
        link = &(*link)->next;
    return link;
}

static hk_status grow(hk_map *map) {
    size_t bucket_count = map->bucket_count ? 2 * map->bucket_count : 16;
    entry **buckets = calloc(bucket_count, sizeof(entry *));
    if (!buckets) return hk_fail_host_memory();
    for (size_t i = 0; i < map->bucket_count; i++) {
        while (map->buckets[i]) {
            entry *moved = map->buckets[i];
            map->buckets[i] = moved->next;
            moved->next = buckets[moved->hash & (bucket_count - 1)];
            buckets[moved->hash & (bucket_count - 1)] = moved;
        }
    }
    free(map->buckets);
    map->buckets = buckets;
    map->bucket_count = bucket_count;
    return HK_OK;
}

void *hk_map_get(const hk_map *map, const void *key, size_t key_size) {
    if (!map->count) return NULL;
    const entry *found = *find_link(map, hk_hash(key, key_size), key, key_size);
    return found ? found->value : NULL;
}

hk_status hk_map_put(hk_map *map, const void *key, size_t key_size, void *value) {
    hk_status status = HK_OK;
    if (map->count >= map->bucket_count) HK_TRY(grow(map));
    uint64_t hash = hk_hash(key, key_size);
    entry **link = find_link(map, hash, key, key_size);
    if (!*link) {
        entry *added = malloc(sizeof *added + key_size);
        HK_REQUIRE_MEMORY(added);
        *added = (entry){.hash = hash, .key_size = key_size};
        memcpy(added->key, key, key_size);
        *link = added;
        map->count++;
    }
    (*link)->value = value;
done:
    return status;
}

void *hk_map_remove(hk_map *map, const void *key, size_t key_size) {
    if (!map->count) return NULL;
    entry **link = find_link(map, hk_hash(key, key_size), key, key_size);
    entry *removed = *link;
    if (!removed) return NULL;
    void *value = removed->value;
    *link = removed->next;
    free(removed);
    map->count--;
    return value;
}

void hk_map_free(hk_map *map, void (*free_value)(void *value)) {
    for (size_t i = 0; i < map->bucket_count; i++) {
        while (map->buckets[i]) {
            entry *removed = map->buckets[i];
            map->buckets[i] = removed->next;
            if (free_value) free_value(removed->value);
            free(removed);
        }
    }
    free(map->buckets);
    *map = (hk_map){0};
}
