/* The inside of a shard, and the steps that work on it. */
#ifndef HK_ML_KMEANS_SHARD_H
#define HK_ML_KMEANS_SHARD_H

#include <hotkiln/kmeans.h>
#include <pthread.h>

#include "base/alloc.h"
#include "ml/common/launching.h"
#include "ml/kmeans/plan.h"

/* The centres of the last assignment. */
typedef struct hk_kmeans_centres {
    int64_t k;
    int64_t most; /* that are expected: the tile suits these, so that only one is compiled */
    hk_buffer *exact;
    hk_buffer *rounded; /* to float32 */
    hk_buffer *packed;
    hk_buffer *biases;
    hk_buffer *records;
    int64_t moved; /* how many, in the last assignment; k if that is not known */
    hk_buffer *movers;
    hk_buffer *mover_biases;
} hk_kmeans_centres;

/* What is done, each on top of the last, while the filter leaves too many candidates. */
typedef enum hk_kmeans_care {
    HK_CARE_NONE,
    HK_CARE_HIDE_TWINS,
    HK_CARE_DIRECT_FILTER,
    HK_CARE_DECIDE_ALL
} hk_kmeans_care;

/* Something that did not work is left alone for a few assignments, and longer each time. */
typedef struct hk_backoff {
    int64_t remaining;
    int64_t length;
} hk_backoff;

/* How sums are held, which follows from k, the ranges and the total of rows. */
typedef struct hk_kmeans_format {
    kmeans_table table;
    int64_t features;
    int32_t *tops;     /* for each column, the place above its terms */
    hk_buffer *scales; /* the same, as factors */
} hk_kmeans_format;

struct hk_kmeans_shard {
    hk_refcount references;
    pthread_mutex_t lock;
    hk_array *data;    /* contiguous, and of a type that the kernels read */
    hk_array *weights; /* float64, or NULL */
    hk_array *mask;
    bool skips_invalid;
    bool may_prune;
    hk_dtype center_dtype;
    hk_buffer *report;
    double last_poll;

    /* The rows, as the filter reads them. */
    ml_problem problem;
    kmeans_counts census; /* what packing them found */
    hk_buffer *origin;
    hk_buffer *frame;
    hk_buffer *packed;
    hk_buffer *records;
    hk_buffer *multipliers; /* cosine only */

    /* From the survey; `ranges` is NULL before it. */
    int32_t *ranges;
    double (*spreads)[2]; /* each feature's mean, less the origin, and its variance */
    double variance;      /* the mean over the features */

    /* Assignment. */
    hk_kmeans_centres centres;
    hk_buffer *labels;
    hk_buffer *gaps;
    hk_buffer *distances; /* only for screening, as is `still` */
    hk_buffer *active;
    hk_buffer *still;
    hk_buffer *open_rows;
    bool has_labels; /* for these centres */
    bool has_gaps;
    hk_backoff pruning;
    hk_kmeans_care care;
    hk_backoff carelessness;

    /* Sums; `format.scales` is NULL before the first. */
    hk_kmeans_format format;
    hk_buffer *sums;
    hk_buffer *summed;
};

static inline bool hk_kmeans_uses_tensor_cores(const hk_kmeans_shard *shard) {
    return shard->problem.filter == ML_FILTER_HALF;
}

/* Those of several shards add up. */
typedef struct hk_kmeans_row_count {
    int64_t rows;
    int64_t present;    /* that take part */
    int64_t has_weight; /* 0 if none of those has any */
} hk_kmeans_row_count;

static inline hk_kmeans_row_count hk_kmeans_count_rows(const hk_kmeans_shard *shard) {
    return (hk_kmeans_row_count){shard->problem.rows, shard->census.present,
                                 shard->census.lowest_weight != 0};
}

static inline hk_buffer *hk_buffer_of(const hk_array *array) {
    return hk_array_get_info(array)->buffer;
}

/* options.c */

hk_status hk_kmeans_options_read(const hk_kmeans_options *given, hk_kmeans_options *options);
hk_status hk_kmeans_check_stats(const hk_kmeans_stats *stats);
hk_status hk_kmeans_check_k(hk_kmeans_row_count count, int64_t k);
hk_status hk_kmeans_check_most_clusters(int64_t k); /* the part that needs no pass over the rows */
hk_dtype hk_kmeans_center_dtype(const hk_kmeans_options *options, hk_dtype of_data);

/* A negative `features` allows any number. */
hk_status hk_kmeans_check_centres(hk_stream *stream, const hk_array *centres, int64_t features,
                                  const char *role);

/* shard.c */

/* Makes `*buffer` hold at least so much. What it held may be lost. */
hk_status hk_kmeans_reserve(hk_stream *stream, int64_t count, size_t size, hk_buffer **buffer);

/* Waits for the counts and the first `partial_bytes` of the partial sums. */
hk_status hk_kmeans_read_report(hk_stream *stream, hk_buffer *buffer, size_t partial_bytes,
                                kmeans_report *report);
double hk_kmeans_add_partials(const kmeans_report *report, int64_t count);

/* Replaces the packed copy with one for another filter. */
hk_status hk_kmeans_repack(hk_kmeans_shard *shard, hk_stream *stream, int filter);

/* survey.c */

hk_status hk_kmeans_survey(hk_kmeans_shard *shard, hk_stream *stream);

/* assign.c */

typedef struct hk_kmeans_job {
    const hk_array *source; /* of the centres */
    hk_buffer *picked;      /* which of its rows; NULL for the first k */
    int64_t k;

    /* With `labels`, the shard's own are left alone, and the rows are those of `list` if given. */
    hk_buffer *labels;
    hk_buffer *list;
    int64_t count;

    /* Queues what needs the labels, so that one wait serves both. It may be called again. */
    hk_status (*follow_up)(void *context);
    void *context;
    size_t partial_bytes;

    /* For a job that is queued before the last one is finished. If that halts, this does nothing.
     */
    hk_buffer *report_before;
} hk_kmeans_job;

/* How one attempt at a job finds the rows to search, and when it gives up. */
typedef struct hk_kmeans_attempt {
    bool has_gaps;
    bool prunes;
    bool screens;
    kmeans_search search;
} hk_kmeans_attempt;

/* Queues the packing of the job's centres, and no search. */
hk_status hk_kmeans_load_centres(hk_kmeans_shard *shard, hk_stream *stream,
                                 const hk_kmeans_job *job);

/* Waits for the labels. The report's `active` counts the rows that were searched. */
hk_status hk_kmeans_run(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                        kmeans_report *report);

/* The two halves of that. The first queues an attempt. The second is given the attempt's report,
 * and makes more attempts if it has to. */
hk_status hk_kmeans_start(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                          hk_kmeans_attempt *attempt);
hk_status hk_kmeans_finish(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                           hk_kmeans_attempt attempt, kmeans_report *report);

/* Above it, a search of `count` rows gives up. */
uint64_t hk_kmeans_most_crowding(const hk_kmeans_shard *shard, int64_t count, int64_t k);

/* Makes the next assignment a first one. */
hk_status hk_kmeans_forget_labels(hk_kmeans_shard *shard, hk_stream *stream);

/* outcome.c */

/* As hk_kmeans_shard_labels, but `stats` is a whole one. */
hk_status hk_kmeans_outcome(hk_kmeans_shard *shard, hk_stream *stream, hk_array **distances,
                            hk_array **labels, hk_kmeans_stats *stats);

/* Waits for the totals of a measuring of all rows' distances. */
hk_status hk_kmeans_read_totals(const hk_kmeans_shard *shard, hk_stream *stream,
                                kmeans_totals *totals);

void hk_kmeans_fill_stats(kmeans_totals totals, int64_t rows, hk_kmeans_stats *stats);

/* A new array with the start of `buffer` as its elements. */
hk_status hk_kmeans_copy_out(hk_stream *stream, hk_buffer *buffer, hk_dtype dtype, int32_t ndim,
                             const int64_t *shape, hk_array **array);

/* sums.c */

kmeans_table hk_kmeans_plan_table(int64_t k, int64_t features, const int32_t *ranges,
                                  int64_t total_rows);

/* Brings `format` up to date, and says whether that changed it. */
hk_status hk_kmeans_format_set(hk_kmeans_format *format, hk_stream *stream, int64_t k,
                               int64_t features, const int32_t *ranges, int64_t total_rows,
                               bool *changed);
void hk_kmeans_format_free(hk_kmeans_format *format);

/* Keeps the shard's sums if their format is the same, and else empties them. */
hk_status hk_kmeans_prepare_sums(hk_kmeans_shard *shard, hk_stream *stream, int64_t k,
                                 const int32_t *ranges, int64_t total_rows);

/* relocate.c */

/* Moves the farthest rows into the sums of the `count` clusters that `empties` marks. */
hk_status hk_kmeans_relocate(hk_kmeans_shard *shard, hk_stream *stream, hk_buffer *empties,
                             int64_t count, int64_t *relocated);

/* seeding.c */

hk_status hk_kmeans_seed(hk_kmeans_shard *shard, hk_stream *stream, int64_t k,
                         const hk_kmeans_options *options, int64_t run, hk_array **centres);

#endif
