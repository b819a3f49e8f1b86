/* Lloyd's loop and its restarts, wherever the rows are. */
#ifndef HK_ML_KMEANS_LLOYD_H
#define HK_ML_KMEANS_LLOYD_H

#include <hotkiln/kmeans.h>

typedef struct hk_lloyd hk_lloyd;

typedef struct hk_kmeans_result {
    hk_array *centres;
    hk_array *labels; /* only of rows on one device */
    hk_kmeans_stats stats;
} hk_kmeans_result;

/* What the loop asks of the rows. */
typedef struct hk_lloyd_steps {
    /* Sets `centres`. */
    hk_status (*seed)(hk_lloyd *loop, int64_t run);

    /* Comes before a run's iterations, and sets `variance` if there are to be any. */
    hk_status (*begin)(hk_lloyd *loop, int64_t run);

    /* Labels the rows by `centres`, and leaves the centres that follow in `next`. */
    hk_status (*iterate)(hk_lloyd *loop, hk_kmeans_progress *progress, int64_t *relocated);

    /* Fills in what belongs to the result's centres. */
    hk_status (*conclude)(hk_lloyd *loop, hk_kmeans_result *result);
} hk_lloyd_steps;

struct hk_lloyd {
    const hk_lloyd_steps *steps;
    void *rows;
    hk_stream *stream;
    const hk_kmeans_options *options;
    int64_t k;
    int64_t features;
    hk_dtype center_dtype;

    /* Of the present run. */
    double variance;   /* the mean over the features */
    hk_array *centres; /* float64 */
    hk_array *next;
    hk_buffer *empties; /* a bool for each cluster */
};

/* `labels` and `stats` may be NULL. */
hk_status hk_lloyd_fit(const hk_lloyd *loop, hk_array **centers, hk_array **labels,
                       hk_kmeans_stats *stats);

#endif
