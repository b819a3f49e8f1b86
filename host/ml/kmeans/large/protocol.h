/* What the leader of a k-means fit asks of the datasets, and what they reply.
 *
 *   request    its parts after the question    the parts of the reply
 *   SURVEY                                     hk_row_format, hk_kmeans_row_count, ranges, moments
 *   SUMS       centres, ranges                 hk_kmeans_changes, sums
 *   INERTIA    centres                         kmeans_totals, the rows that take part
 *   FARTHEST   centres                         hk_picks, by their distance
 *   SAMPLE     centres, their rarities         hk_picks, by their priority
 *
 * Centres and rarities are float64. */
#ifndef HK_ML_KMEANS_LARGE_PROTOCOL_H
#define HK_ML_KMEANS_LARGE_PROTOCOL_H

#include "ml/dataset/placement.h"

enum {
    HK_KMEANS_QUESTION,
    HK_KMEANS_CENTRES,
    HK_KMEANS_RANGES,
    HK_KMEANS_RARITIES = HK_KMEANS_RANGES
};
enum { HK_SURVEY_FORMAT, HK_SURVEY_COUNT, HK_SURVEY_RANGES, HK_SURVEY_MOMENTS };

/* What a shard is made with. */
typedef struct hk_kmeans_row_options {
    int64_t metric;
    int64_t skip_invalid;
    int64_t prune;
} hk_kmeans_row_options;

typedef struct hk_kmeans_question {
    hk_kmeans_row_options rows;

    /* For planning memory, so these are the same throughout a fit. */
    int64_t most_k;
    int64_t words; /* of a sum */
    int64_t leaders_bytes;

    int64_t k;
    int64_t step; /* numbers the centres of the iterations; 0 for any others */
    int64_t total_rows;

    /* For picks. A sampled row's mass is its weight times (1 + slope * its cost + its centre's
     * rarity). */
    int64_t count;
    uint64_t random;
    double slope;
} hk_kmeans_question;

typedef struct hk_kmeans_changes {
    int64_t changed; /* since the step before */
    int64_t unknown; /* rows whose labels at that step are lost */
    int64_t skipped;
} hk_kmeans_changes;

/* Where INERTIA leaves results in the dataset's own process. Each may be NULL. */
typedef struct hk_kmeans_outputs {
    int32_t *labels;
    void *distances;
    hk_dtype distance_dtype;
} hk_kmeans_outputs;

/* `outputs` may be NULL. */
hk_status hk_kmeans_answer(hk_dataset *dataset, const hk_message *request,
                           const hk_kmeans_outputs *outputs, hk_message **reply);

/* needs.c */

hk_needs hk_kmeans_needs(hk_row_format format, const hk_kmeans_question *question);

/* The leader's bytes for a shard of so many rows, and for its centres. */
int64_t hk_kmeans_leaders_bytes(hk_row_format format, const hk_kmeans_question *question,
                                int64_t rows);

#endif
