/* The iterations of a fit on one shard. Each is queued while the one before still runs, so that the
 * device does not wait for the host. Most need nothing of the host. One that does halts, and the
 * kernels that were queued behind it do nothing. */
#ifndef HK_ML_KMEANS_ITERATE_H
#define HK_ML_KMEANS_ITERATE_H

#include "ml/kmeans/lloyd.h"
#include "ml/kmeans/shard.h"

/* Start from a shard and zeros. */
typedef struct hk_kmeans_iterator {
    hk_kmeans_shard *shard;
    hk_stream *reader;       /* fetches a report while the next iteration runs */
    hk_buffer *other_report; /* takes turns with the shard's */
    bool has_halted;         /* the last iteration; the next one is likely to as well */
    bool is_ahead;           /* the next iteration is queued, as `queued` */
    hk_kmeans_attempt queued;
} hk_kmeans_iterator;

/* As hk_lloyd_steps has it, with an iterator for the loop's rows. */
hk_status hk_kmeans_iterate(hk_lloyd *loop, hk_kmeans_progress *progress, int64_t *relocated);

/* Ends a run, which may have converged with an iteration queued. */
hk_status hk_kmeans_iterator_settle(hk_kmeans_iterator *iterator, hk_stream *stream);

/* Releases the shard too. */
void hk_kmeans_iterator_free(hk_kmeans_iterator *iterator);

#endif
