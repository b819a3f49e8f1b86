/* Which of a dataset's rows stay on their device, and how the rest are cut up. It changes the time,
 * and the rounding of floating-point sums over the rows. */
#ifndef HK_ML_DATASET_PLACEMENT_H
#define HK_ML_DATASET_PLACEMENT_H

#include "ml/dataset/dataset.h"

/* The most bytes that an algorithm takes on a device, beside the rows as they were given. */
typedef struct hk_needs {
    int64_t each_row;
    int64_t each_chunk;
    int64_t fixed;
    int64_t scratch_each_row; /* of the chunk that is worked on, up to `most_scratch` */
    int64_t most_scratch;
} hk_needs;

/* What can be allocated there now, less a margin. */
hk_status hk_device_room(hk_device *device, int64_t *bytes);

/* The least budget of the lanes. This and the next need the dataset's lock. */
hk_status hk_placement_room(hk_dataset *dataset, int64_t *bytes);

/* Keeps the present placement, with all that is on the devices, if it has room for `needs`. */
hk_status hk_placement_prepare(hk_dataset *dataset, const hk_needs *needs);

void hk_placement_drop_states(hk_dataset *dataset);
void hk_placement_drop(hk_dataset *dataset);

#endif
