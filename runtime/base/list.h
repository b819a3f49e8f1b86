/* A list of strings that it owns. Start from {0}. A failed allocation sticks, as in hk_text. */
#ifndef HK_BASE_LIST_H
#define HK_BASE_LIST_H

#include "base/text.h"

typedef struct hk_list {
    char **items;
    size_t count;
    size_t capacity;
    bool failed;
} hk_list;

/* Takes over a malloc'ed string. NULL counts as a failed allocation. */
void hk_list_adopt(hk_list *list, char *string);
void hk_list_add(hk_list *list, const char *string);
#define hk_list_addf(list, ...) hk_list_adopt(list, hk_format(__VA_ARGS__))

/* Adds the string unless the list has it. */
void hk_list_add_once(hk_list *list, const char *string);

/* Adds the pieces of `string` between any of `separators`, but no empty one. NULL has none. */
void hk_list_split(hk_list *list, const char *string, const char *separators);

bool hk_list_has(const hk_list *list, const char *string);
hk_status hk_list_status(const hk_list *list);
void hk_list_free(hk_list *list);

#endif
