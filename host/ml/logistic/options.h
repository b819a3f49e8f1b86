/* What the functions of logistic regression accept. `role` names an array in a message. */
#ifndef HK_ML_LOGISTIC_OPTIONS_H
#define HK_ML_LOGISTIC_OPTIONS_H

#include <hotkiln/logistic.h>

enum { HK_LOGISTIC_MOST_CLASSES = 1 << 20 };

hk_status hk_logistic_options_read(const hk_logistic_options *given, hk_logistic_options *options);
hk_status hk_logistic_check_stats(const hk_logistic_stats *stats);

/* The limits on the size of a model. */
hk_status hk_logistic_check_model(int64_t classes, int64_t features);

/* Real numbers on the stream's device, in that shape. */
hk_status hk_logistic_check_shape(hk_stream *stream, const hk_array *array, const char *role,
                                  int32_t ndim, const int64_t *shape);

static inline int64_t hk_logistic_outputs(int64_t classes) { return classes == 2 ? 1 : classes; }

#endif
