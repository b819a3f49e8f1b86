/* A lane's work on a k-means request: each chunk in turn becomes a shard. */
#ifndef HK_ML_KMEANS_LARGE_VISIT_H
#define HK_ML_KMEANS_LARGE_VISIT_H

#include "ml/dataset/pass.h"
#include "ml/kmeans/kernels.h"
#include "ml/kmeans/large/protocol.h"

/* A request that has been checked. */
typedef struct hk_kmeans_task {
    uint64_t kind;
    const hk_kmeans_question *question;
    int64_t features;
    const double *centres;
    const int32_t *ranges;
    const double *rarities;
    hk_kmeans_outputs outputs;
} hk_kmeans_task;

/* What a chunk keeps from pass to pass. */
typedef struct hk_kmeans_chunk {
    hk_kmeans_shard *shard; /* of a streamed chunk, only during its turn */
    int32_t *labels;        /* of a streamed chunk, on the host */
    int64_t step;           /* that the labels belong to; 0 if none */
    hk_kmeans_changes changes;
} hk_kmeans_chunk;

void hk_kmeans_chunk_free(void *state);

typedef struct hk_kmeans_visit {
    const hk_kmeans_task *task;
    const hk_tour *tour;
    hk_kmeans_chunk *chunk;
    hk_kmeans_shard *shard;
    int64_t step_before;  /* the chunk's; the visit sets it to 0 if the labels may change */
    kmeans_counts counts; /* of the assignment */
} hk_kmeans_visit;

/* Calls `use` for each chunk, with its rows assigned to the task's centres if it has any. */
hk_status hk_kmeans_visit_chunks(hk_tour *tour, const hk_kmeans_task *task,
                                 hk_status (*use)(const hk_kmeans_visit *visit, void *total),
                                 void *total);

/* The work of a pass, whose context is a task: survey.c, sums.c, inertia.c and picks.c. */
hk_status hk_kmeans_work_survey(hk_tour *tour, const void *context, hk_message **reply);
hk_status hk_kmeans_work_sums(hk_tour *tour, const void *context, hk_message **reply);
hk_status hk_kmeans_work_inertia(hk_tour *tour, const void *context, hk_message **reply);
hk_status hk_kmeans_work_picks(hk_tour *tour, const void *context, hk_message **reply);

#endif
