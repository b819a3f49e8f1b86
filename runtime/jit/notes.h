/* Text that is costly to find out again, kept in the disk cache. It is for Python's autotuner, so
 * cffi reads this header. Like any entry, a note may be gone at any time. */
#ifndef HK_JIT_NOTES_H
#define HK_JIT_NOTES_H

#include <stdbool.h>
#include <stddef.h>

void hk_cache_put_note(const char *key, const char *note);

/* False if there is none, or if it and its NUL do not fit in `capacity` bytes. */
bool hk_cache_get_note(const char *key, size_t capacity, char *note);

#endif
