/* A pass over a dataset: every lane works through its chunks at the same time. */
#ifndef HK_ML_DATASET_PASS_H
#define HK_ML_DATASET_PASS_H

#include "ml/dataset/feeder.h"
#include "ml/dataset/placement.h"

/* One lane's way through its chunks. */
typedef struct hk_tour {
    const hk_dataset *dataset;
    hk_stream *stream;
    hk_chunk *chunk; /* whose turn it is; NULL after the last */

    hk_lane *lane;
    int64_t next;
    hk_feeder feeder;
    double last_poll;
} hk_tour;

typedef struct hk_dataset_pass {
    hk_needs needs;

    /* The chunks keep their states for as long as these stay the same. */
    void (*free_state)(void *state);
    const void *key;
    size_t key_size;

    /* Runs once for each lane, on several threads, and again if memory runs out. It leaves a reply
     * to release even if it fails, or none at all. */
    hk_status (*work)(hk_tour *tour, const void *context, hk_message **reply);
    const void *context;
} hk_dataset_pass;

/* `reply` is the lanes' replies, merged in their order. */
hk_status hk_dataset_run(hk_dataset *dataset, const hk_dataset_pass *pass, hk_message **reply);

/* Moves on to the next chunk, and brings it to the device. False after the last, or a failure. */
bool hk_tour_advance(hk_tour *tour, hk_status *status);

/* A download that is not held up by the feeder's copies. */
hk_status hk_tour_download(const hk_tour *tour, hk_buffer *source, int64_t offset, int64_t size,
                           void *target);

/* The same for a whole contiguous array with a row for each of the chunk's, into the chunk's place
 * among the dataset's rows. */
hk_status hk_tour_deliver(const hk_tour *tour, const hk_array *result, void *all_rows);

/* As hk_placement_prepare and hk_placement_room, between passes. */
hk_status hk_dataset_make_room(hk_dataset *dataset, const hk_needs *needs);
hk_status hk_dataset_room(hk_dataset *dataset, int64_t *bytes);

#endif
