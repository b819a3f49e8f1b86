/* Exact k-means: Lloyd's iterations, in which every label is the nearest centre by float64, with
 * ties to the lower index. The same input and seed give the same result, bit for bit. */
#ifndef HOTKILN_KMEANS_H
#define HOTKILN_KMEANS_H

#include <hotkiln/knn.h>

typedef enum hk_kmeans_init {
    HK_KMEANS_PLUS_PLUS = 0, /* greedy k-means++ */
    HK_KMEANS_AFKMC2 = 1,    /* Markov chains that approach plain k-means++ */
    HK_KMEANS_RANDOM = 2     /* k different rows */
} hk_kmeans_init;

/* `name` is "k-means++", "afk-mc2" or "random". */
HK_API hk_status hk_kmeans_init_from_name(const char *name, hk_kmeans_init *init);

/* An iteration assigns every row, and then moves the centres. Only ever grows. */
typedef struct hk_kmeans_progress {
    int64_t run;       /* from 0 to n_init - 1 */
    int64_t iteration; /* from 1 */
    int64_t changed;   /* labels; in the first iteration, those of all rows that take part */
    int64_t skipped;   /* rows whose bounds spared them the full search */
    double shift;      /* the sum of the centres' squared moves */
} hk_kmeans_progress;

/* Called once an iteration, on the caller's thread. Returning true ends the fit with
 * HK_ERROR_INTERRUPTED. */
typedef bool (*hk_kmeans_callback)(const hk_kmeans_progress *progress, void *user);

/* Its arrays are borrowed, and are on the device of the data. */
typedef struct hk_kmeans_options {
    size_t struct_size;

    /* The rows. One that takes no part gets the label k, and is never a seed. */
    hk_metric metric;  /* l2, or cosine: rows count as unit vectors, and so do the centres */
    hk_array *weights; /* one a row, none negative; NULL for ones */
    hk_array *mask;    /* one bool a row, false if it takes no part; NULL for all */
    bool skip_invalid; /* a row with NaN or infinity takes no part, instead of being refused */
    bool prune;        /* true: skip settled rows where that pays. It changes no result */

    /* The start. */
    hk_kmeans_init init;
    hk_array *initial_centers; /* k x features; if given, `init` and `n_init` are not used */
    int64_t chain_length;      /* 200: AFK-MC2's m */
    uint64_t seed;
    int64_t n_init; /* 1: runs from different seeds, of which the least inertia wins */

    /* The loop ends at the first of these three. */
    int64_t max_iter;    /* 300; 0 gives the starting centres and their labels */
    double tol;          /* 1e-4: at a shift of at most tol times the features' mean variance;
                            never if it is negative */
    int64_t max_changed; /* 0: after an assignment that changes at most so many labels, with the
                            centres that it used */

    bool relocate_empty;   /* true: an empty cluster takes the row farthest from its centre; else
                              its centre stays where it is */
    hk_dtype center_dtype; /* float16, float32 or float64. HK_VOID: float64 for data of float64 or
                              of 32- or 64-bit integers, else float32 */
    hk_kmeans_callback progress;
    void *user;
} hk_kmeans_options;

HK_API void hk_kmeans_options_init_sized(hk_kmeans_options *options, size_t size);
#define hk_kmeans_options_init(options)                                                            \
    hk_kmeans_options_init_sized(options, sizeof(hk_kmeans_options))

/* Set `struct_size` first. Only ever grows. */
typedef struct hk_kmeans_stats {
    size_t struct_size;
    double inertia;       /* the weighted sum of squared distances, or of 1 - cos */
    double mean_distance; /* the weighted mean of distances, or of angles in radians */
    int64_t rows;         /* that take part */
    int64_t n_iter;
    bool converged; /* false if max_iter ended the loop */
} hk_kmeans_stats;

/* Clusters the rows of `data` (rows x features). `centers` is k x features. `labels` is int32, and
 * it and `stats` belong to the centres as they are returned. `options` and `stats` may be NULL. */
HK_API hk_status hk_kmeans(hk_stream *stream, hk_array *data, int64_t k,
                           const hk_kmeans_options *options, hk_array **centers, hk_array **labels,
                           hk_kmeans_stats *stats);

/* Labels each row with its nearest centre. `distances`, in `center_dtype`, are those of hk_knn, or
 * NaN for a row that takes no part. `options`, `distances` and `stats` may be NULL. */
HK_API hk_status hk_kmeans_assign(hk_stream *stream, hk_array *data, hk_array *centers,
                                  const hk_kmeans_options *options, hk_array **distances,
                                  hk_array **labels, hk_kmeans_stats *stats);

/* The steps of a fit, for rows that are split into shards. However they are split, the centres are
 * the same bit for bit:
 *
 *   once:            create each shard, and merge their ranges
 *   each iteration:  assign and sum each shard, merge the sums, and update the centres
 *
 * Ranges and sums are plain arrays, so they can travel between devices and processes. */
typedef struct hk_kmeans_shard hk_kmeans_shard;

/* Uses the options about the rows, and `center_dtype` for distances. The shard keeps the arrays, so
 * do not change their elements. */
HK_API hk_status hk_kmeans_shard_create(hk_stream *stream, hk_array *data,
                                        const hk_kmeans_options *options, hk_kmeans_shard **shard);
HK_API hk_kmeans_shard *hk_kmeans_shard_retain(hk_kmeans_shard *shard);
HK_API void hk_kmeans_shard_release(hk_kmeans_shard *shard);

/* int32, (features + 1) x 2: the binary places that each feature and the weights use. Ranges merge
 * by their elementwise maximum. */
HK_API hk_status hk_kmeans_shard_ranges(hk_kmeans_shard *shard, hk_stream *stream,
                                        hk_array **ranges);

/* k starting centres in float64, by the options' `init`, `chain_length` and `seed`. The shard
 * forgets its last assignment. */
HK_API hk_status hk_kmeans_shard_seed(hk_kmeans_shard *shard, hk_stream *stream, int64_t k,
                                      const hk_kmeans_options *options, hk_array **centers);

/* Labels the shard's rows, and counts the labels that differ from the last call's. k may change
 * between calls. `changed` may be NULL. */
HK_API hk_status hk_kmeans_shard_assign(hk_kmeans_shard *shard, hk_stream *stream,
                                        hk_array *centers, int64_t *changed);

/* The outcome of the last assignment, as hk_kmeans_assign gives it. Each output may be NULL. */
HK_API hk_status hk_kmeans_shard_labels(hk_kmeans_shard *shard, hk_stream *stream,
                                        hk_array **distances, hk_array **labels,
                                        hk_kmeans_stats *stats);

/* int64, k x words x (features + 1): each cluster's weighted sum and its weight, in fixed point.
 * `ranges` and `total_rows` are those of all shards together. Sums merge by elementwise addition.
 */
HK_API hk_status hk_kmeans_shard_sum(hk_kmeans_shard *shard, hk_stream *stream, hk_array *ranges,
                                     int64_t total_rows, hk_array **sums);

/* Merges `part` into `total`. Both are ranges, or both are sums. */
HK_API hk_status hk_kmeans_merge(hk_stream *stream, hk_array *total, hk_array *part);

/* The float64 centres that follow `centers`, by the options' `metric`. A cluster with no weight
 * keeps its centre, and `empty` counts those. `shift` and `empty` may be NULL. */
HK_API hk_status hk_kmeans_update(hk_stream *stream, hk_array *centers, hk_array *sums,
                                  hk_array *ranges, int64_t total_rows,
                                  const hk_kmeans_options *options, hk_array **updated,
                                  double *shift, int64_t *empty);

#endif
