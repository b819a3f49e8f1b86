/* The stand-ins for the C and C++ headers, and the prelude that every source gets. */
#ifndef HK_JIT_STANDARD_H
#define HK_JIT_STANDARD_H

#include "base/map.h"
#include "driver/nvrtc.h"

#define HK_PRELUDE "__hk/prelude.h"

/* NULL if there is no such stand-in. */
const char *hk_standard_text(const char *name, const hk_compiler *compiler);

/* Changes with the text of any stand-in. */
uint64_t hk_standard_fingerprint(void);

/* The macros and types that a source may define for itself instead. */
hk_status hk_standard_list_definitions(hk_map *names);

/* What a source defines, which the stand-ins have to allow for. */
typedef struct hk_own_names {
    hk_list yielded; /* among those definitions: their lines are left out */
    hk_map macros;   /* other macros, such as T or N, which must not change a stand-in */
} hk_own_names;

/* Adds the stand-ins that are neither among `names` already nor `shadowed`. */
void hk_standard_add_headers(const hk_compiler *compiler, const hk_list *shadowed,
                             const hk_own_names *own, hk_list *names, hk_list *texts);

#endif
