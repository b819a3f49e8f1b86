/* Finding the few rows with the greatest positive keys. Equal keys go by the lower row. */
#ifndef HK_ML_KMEANS_LARGE_RANKING_H
#define HK_ML_KMEANS_LARGE_RANKING_H

#include <stdbool.h>
#include <stdint.h>

typedef struct hk_pick {
    double key;
    int64_t row;

    /* For a row that has to travel. */
    double weight;
    double mass; /* that it was drawn by */
    int64_t label;
} hk_pick;

/* The `wanted` best so far, with room for as many again. */
typedef struct hk_ranking {
    hk_pick *items;
    int64_t count;
    int64_t wanted;
    double least; /* a smaller key has no chance */
} hk_ranking;

/* The caller frees `items`, which is NULL if there is no memory. */
hk_ranking hk_ranking_start(int64_t wanted);

void hk_picks_sort(hk_pick *picks, int64_t count);

/* Leaves the best, in order. */
void hk_ranking_settle(hk_ranking *best);

static inline bool hk_ranking_has_chance(const hk_ranking *best, double key) {
    return key > 0 && key >= best->least;
}

static inline void hk_ranking_offer(hk_ranking *best, hk_pick pick) {
    if (!hk_ranking_has_chance(best, pick.key)) return;
    best->items[best->count++] = pick;
    if (best->count == 2 * best->wanted) hk_ranking_settle(best);
}

#endif
