/* The two caches. Both compare the whole key, and neither can fail: trouble is a miss. */
#ifndef HK_JIT_CACHE_H
#define HK_JIT_CACHE_H

#include <hotkiln/cache.h>
#include <hotkiln/program.h>

#include "base/text.h"

/* A new reference, or NULL. */
hk_program *hk_memory_cache_get(const hk_text *key);

/* Under its request's key. The least recently used programs make room. */
void hk_memory_cache_put(hk_program *program);

/* An entry is a fixed number of byte strings. `kind` tells apart the entries of one key. */
bool hk_disk_cache_get(const hk_text *key, const char *kind, hk_text *const *parts, size_t count);
void hk_disk_cache_put(const hk_text *key, const char *kind, hk_text *const *parts, size_t count);

#endif
