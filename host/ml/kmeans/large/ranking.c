#include "ml/kmeans/large/ranking.h"

#include <stdlib.h>

hk_ranking hk_ranking_start(int64_t wanted) {
    return (hk_ranking){.items = calloc(2 * (size_t)wanted, sizeof(hk_pick)), .wanted = wanted};
}

static int greatest_first(const void *left, const void *right) {
    const hk_pick *a = left, *b = right;
    if (a->key != b->key) return a->key > b->key ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

void hk_picks_sort(hk_pick *picks, int64_t count) {
    qsort(picks, (size_t)count, sizeof *picks, greatest_first);
}

void hk_ranking_settle(hk_ranking *best) {
    hk_picks_sort(best->items, best->count);
    if (best->count < best->wanted) return;
    best->count = best->wanted;
    best->least = best->items[best->count - 1].key;
}
