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

/* Adds each class's weight in the shard to `of_class`, which the next turns into class weights. */
hk_status hk_logistic_add_class_totals(const hk_logistic_shard *shard, hk_stream *stream,
                                       const hk_array *of_row, double *of_class);
void hk_logistic_balance(int64_t classes, double *of_class);

hk_status hk_logistic_read_class_weights(hk_stream *stream, hk_array *given, int64_t classes,
                                         double *of_class);

/* fit.c. The loop of a fit, wherever the rows are. */
typedef struct hk_logistic_rows {
    hk_status (*evaluate)(void *context, hk_stream *stream, hk_array *point, hk_array **sums);
    void *context;
    int64_t count;
    int64_t features;
    int64_t classes;
    hk_dtype dtype;
} hk_logistic_rows;

hk_status hk_logistic_fit(const hk_logistic_rows *rows, hk_stream *stream,
                          hk_logistic_options options, hk_array **coef, hk_array **intercept,
                          hk_logistic_stats *stats);

#endif
