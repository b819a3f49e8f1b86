/* Source text as editors save it, turned into what NVRTC reads. */
#ifndef HK_JIT_ENCODING_H
#define HK_JIT_ENCODING_H

#include "base/text.h"

enum { HK_MAX_SOURCE_SIZE = 64 << 20 };

/* Appends `bytes` as UTF-8 with no byte order mark and with line feeds. A byte that is no part of
 * UTF-8 is taken as Latin-1. */
void hk_append_clean(hk_text *text, const char *bytes, size_t size);

/* Reads and cleans a file, which may also be in UTF-16. `*is_readable` tells whether NVRTC can
 * take the file as it is. */
hk_status hk_source_read(const char *path, hk_text *text, bool *is_readable);

#endif
