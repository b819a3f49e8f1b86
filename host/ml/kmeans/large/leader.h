/* The side of a k-means fit that has the centres, and asks the datasets about their rows. */
#ifndef HK_ML_KMEANS_LARGE_LEADER_H
#define HK_ML_KMEANS_LARGE_LEADER_H

#include "ml/kmeans/kernels.h"
#include "ml/kmeans/large/protocol.h"
#include "ml/kmeans/large/ranking.h"
#include "ml/kmeans/lloyd.h"

typedef struct hk_kmeans_leader {
    hk_peers peers;
    hk_stream *stream;
    hk_kmeans_options options;
    hk_kmeans_question question;

    /* The survey, and what it says. */
    hk_message *survey;
    hk_row_format format;
    hk_kmeans_row_count count;
    const int32_t *ranges;
    double variance;

    int64_t sample_size;
    double *rarities;   /* of the seeds so far, or NULL */
    bool skips_inertia; /* the caller measures it, with the labels */

    /* Of the present step. */
    hk_message *request;
    hk_message *reply;
} hk_kmeans_leader;

/* leader.c */

/* Checks the options. Call hk_kmeans_leader_free after a failure too. */
hk_status hk_kmeans_leader_start(hk_kmeans_leader *leader, hk_peers peers, hk_stream *stream,
                                 const hk_kmeans_options *options);
void hk_kmeans_leader_free(hk_kmeans_leader *leader);

/* Asks for the survey, unless the leader has been given one, and reads it. */
hk_status hk_kmeans_leader_survey(hk_kmeans_leader *leader, int64_t k);

/* Settles the memory of requests with up to k centres, while the leader holds so many rows. */
void hk_kmeans_leader_plan(hk_kmeans_leader *leader, int64_t k, int64_t rows);

hk_status hk_kmeans_leader_request(const hk_kmeans_leader *leader, uint64_t kind,
                                   hk_kmeans_question question, hk_array *centres,
                                   hk_message **request);

/* `*reply` gets the merged reply. */
hk_status hk_kmeans_leader_ask(const hk_kmeans_leader *leader, uint64_t kind,
                               hk_kmeans_question question, hk_array *centres, hk_message **reply);

hk_status hk_kmeans_read_inertia(const hk_message *reply, kmeans_totals *totals, int64_t *rows);

/* Asks for picks, and counts those that there are. They lie in `*reply`. */
hk_status hk_kmeans_leader_pick(const hk_kmeans_leader *leader, uint64_t kind,
                                hk_kmeans_question question, hk_array *centres, hk_message **reply,
                                hk_pick **picks, int64_t *count);

/* Sorts the picks by row, and makes a shard of those rows with the picks' weights. */
hk_status hk_kmeans_leader_gather(const hk_kmeans_leader *leader, hk_pick *picks, int64_t count,
                                  hk_kmeans_shard **shard);

/* iteration.c */

typedef struct hk_kmeans_iteration {
    hk_array *centres; /* float64, as is `next` */
    hk_array *next;
    hk_buffer *empties; /* NULL leaves empty clusters alone */

    hk_kmeans_changes changes;
    double shift;
    int64_t empty;
    int64_t relocated;
} hk_kmeans_iteration;

/* Takes the question's next step. */
hk_status hk_kmeans_leader_iterate(hk_kmeans_leader *leader, hk_kmeans_iteration *iteration);

/* seeding.c */

/* Plans a fit with k centres, in which the leader may take a part of `room` bytes for a sample. */
void hk_kmeans_leader_plan_seeding(hk_kmeans_leader *leader, int64_t k, int64_t room);

hk_status hk_kmeans_leader_seed(hk_kmeans_leader *leader, int64_t k, int64_t run,
                                hk_array **centres);

/* fit.c */

hk_status hk_kmeans_leader_fit(hk_kmeans_leader *leader, int64_t k, int64_t room,
                               hk_array **centers, hk_kmeans_stats *stats);

#endif
