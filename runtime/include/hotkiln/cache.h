/* The caches of compiled kernels. */
#ifndef HOTKILN_CACHE_H
#define HOTKILN_CACHE_H

#include <hotkiln/status.h>

/* Counts for this process. Only ever grows. */
typedef struct hk_cache_stats {
    size_t struct_size;
    uint64_t memory_hits;
    uint64_t disk_hits;
    uint64_t compiles;
} hk_cache_stats;

/* Set `stats->struct_size` first. */
HK_API void hk_cache_get_stats(hk_cache_stats *stats);

/* The cache on disk. Only ever grows. */
typedef struct hk_cache_info {
    size_t struct_size;
    char folder[4096]; /* empty if there is no place for it */
    uint64_t entries;
    uint64_t size;  /* in bytes */
    uint64_t limit; /* 0 if it is turned off */
} hk_cache_info;

/* Set `info->struct_size` first. */
HK_API void hk_cache_get_info(hk_cache_info *info);

/* Removes its entries, and no other file. */
HK_API hk_status hk_cache_clear(void);

#endif
