/* Keeping the disk cache within its size. */
#ifndef HK_JIT_EVICTION_H
#define HK_JIT_EVICTION_H

#include <stdint.h>

/* An entry is named by 16 hexadecimal digits, a dot, its kind and this. While it is being written,
 * a dot and six more characters follow. */
#define HK_ENTRY_SUFFIX ".hk"

typedef struct hk_cache_contents {
    uint64_t entries, size;
} hk_cache_contents;

/* Removes the least recently used entries until `limit` bytes hold the rest, and what killed
 * processes left half written. It touches no other file. Gives what is left. */
hk_cache_contents hk_cache_evict(const char *folder, uint64_t limit);

#endif
