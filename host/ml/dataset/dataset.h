/* The inside of a dataset. A position counts its rows from 0, across the blocks. */
#ifndef HK_ML_DATASET_DATASET_H
#define HK_ML_DATASET_DATASET_H

#include <pthread.h>

#include "ml/dataset/message.h"
#include "ml/dataset/table.h"

enum { HK_DATA, HK_LABELS, HK_WEIGHTS, HK_TABLES };

typedef struct hk_host_block {
    int64_t position;
    int64_t first_row;
    hk_table tables[HK_TABLES];
} hk_host_block;

/* Rows that are on a device together. */
typedef struct hk_chunk {
    int64_t position;
    int64_t rows;
    bool is_resident;
    hk_array *arrays[HK_TABLES]; /* of a streamed chunk, only during its turn */
    void *state;                 /* what the algorithm keeps from pass to pass */
} hk_chunk;

enum { HK_SLOTS = 2 };

/* One device's run of the rows: the resident chunks, and then the streamed ones. */
typedef struct hk_lane {
    hk_device *device;
    hk_stream *stream;
    hk_stream *copy_stream;
    int64_t budget; /* bytes */
    hk_chunk *chunks;
    int64_t chunk_count;
    int64_t resident_count;
    hk_buffer *slots[HK_SLOTS][HK_TABLES]; /* one is filled while the other is worked on */
} hk_lane;

struct hk_dataset {
    hk_refcount references;
    pthread_mutex_t lock;
    uint64_t memory_limit;

    hk_host_block *blocks; /* those with rows */
    size_t block_count;
    size_t block_capacity;
    hk_table formats[HK_TABLES]; /* the dtypes and widths of every block */
    int64_t rows;

    hk_lane *lanes;
    int32_t lane_count;
    bool is_planned;
    int shortages; /* each halves the budgets */

    /* Whose the chunks' states are. */
    void (*free_state)(void *state);
    void *key;
    size_t key_size;

    /* For hk_dataset_kmeans_step; the survey goes with the states. */
    hk_message *survey;
    int64_t steps;
};

/* What replies must agree on. */
typedef struct hk_row_format {
    int64_t features;
    int64_t dtype;
} hk_row_format;

static inline hk_row_format hk_dataset_row_format(const hk_dataset *dataset) {
    return (hk_row_format){dataset->formats[HK_DATA].width, dataset->formats[HK_DATA].dtype};
}

/* Not NULL, and it has a block, if only an empty one. */
hk_status hk_dataset_check(const hk_dataset *dataset);

const hk_host_block *hk_dataset_block_at(const hk_dataset *dataset, int64_t position);
int64_t hk_dataset_row_at(const hk_dataset *dataset, int64_t position);

/* Gathers a chunk's part of one table from the blocks. */
hk_status hk_dataset_upload(const hk_dataset *dataset, hk_stream *stream, const hk_chunk *chunk,
                            int table, const hk_buffer *target);

/* The peers of a fit that has this dataset alone. */
hk_peers hk_dataset_as_peers(hk_dataset *dataset);

#endif
