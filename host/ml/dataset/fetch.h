/* Bringing a few rows of the datasets to the process that leads a fit. */
#ifndef HK_ML_DATASET_FETCH_H
#define HK_ML_DATASET_FETCH_H

#include "ml/dataset/dataset.h"

/* `numbers` rise. `rows` has one for each, on the stream's device. */
hk_status hk_peers_fetch(hk_peers peers, hk_stream *stream, hk_row_format format,
                         const int64_t *numbers, int64_t count, hk_array **rows);

hk_status hk_fetch_answer(const hk_dataset *dataset, const hk_message *request, hk_message **reply);

#endif
