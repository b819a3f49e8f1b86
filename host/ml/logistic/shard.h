/* A shard of rows. Nothing in it changes once it is made. */
#ifndef HK_ML_LOGISTIC_SHARD_H
#define HK_ML_LOGISTIC_SHARD_H

#include "base/alloc.h"
#include "ml/logistic/kernels.h"
#include "ml/logistic/options.h"

struct hk_logistic_shard {
    hk_refcount references;
    int64_t rows;
    int64_t features;
    int64_t classes;
    hk_array *data;     /* contiguous float32 or float64 */
    hk_buffer *labels;  /* int32 */
    hk_buffer *weights; /* in the data's dtype, divided by `scale`; NULL for ones */
    double scale;
    double weight; /* of all rows */
};

/* weights.c. `of_row` is float64 or NULL, and none of it is above `largest`. */
hk_status hk_logistic_weigh(hk_logistic_shard *shard, hk_stream *stream, const hk_array *of_row,
                            double largest, const hk_logistic_options *options);

#endif
