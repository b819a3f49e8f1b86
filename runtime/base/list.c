#include "base/list.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

void hk_list_adopt(hk_list *list, char *string) {
    if (string && hk_reserve((void *)&list->items, &list->capacity, list->count + 1,
                             sizeof *list->items) == HK_OK) {
        list->items[list->count++] = string;
        return;
    }
    free(string);
    list->failed = true;
}

void hk_list_add(hk_list *list, const char *string) { hk_list_adopt(list, strdup(string)); }

void hk_list_add_once(hk_list *list, const char *string) {
    if (!hk_list_has(list, string)) hk_list_add(list, string);
}

void hk_list_split(hk_list *list, const char *string, const char *separators) {
    while (string && *string) {
        size_t length = strcspn(string, separators);
        if (length) hk_list_adopt(list, strndup(string, length));
        string += length ? length : 1;
    }
}

bool hk_list_has(const hk_list *list, const char *string) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], string) == 0) return true;
    return false;
}

hk_status hk_list_status(const hk_list *list) {
    return list->failed ? hk_fail_host_memory() : HK_OK;
}

void hk_list_free(hk_list *list) {
    for (size_t i = 0; i < list->count; i++) free(list->items[i]);
    free((void *)list->items);
    *list = (hk_list){0};
}
