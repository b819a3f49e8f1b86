/* A thread that copies a lane's streamed chunks into its slots, one chunk ahead of the work.
 *
 * The work waits for the device several times a chunk, so its own thread cannot keep the bus busy.
 * The copies go on the lane's copy stream, and large ones through the runtime's pinned ring. A slot
 * changes hands only when the stream that had it is idle, so neither stream waits for the other. */
#ifndef HK_ML_DATASET_FEEDER_H
#define HK_ML_DATASET_FEEDER_H

#include "ml/dataset/dataset.h"

/* Start from {0}. A turn counts the streamed chunks from 0. */
typedef struct hk_feeder {
    const hk_dataset *dataset;
    const hk_lane *lane;
    bool is_running;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t filled; /* turns */
    int64_t emptied;
    bool must_stop;
    hk_status status;
    hk_error *error;
} hk_feeder;

/* Does nothing for a lane with no streamed chunk. */
hk_status hk_feeder_start(hk_feeder *feeder, const hk_dataset *dataset, const hk_lane *lane);

/* Gives back the slots of all earlier turns, and waits until this one's is full. */
hk_status hk_feeder_take(hk_feeder *feeder, int64_t turn);

void hk_feeder_stop(hk_feeder *feeder);

#endif
