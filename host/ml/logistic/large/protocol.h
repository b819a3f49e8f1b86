/* What the leader of a logistic regression asks of the datasets, and what they reply.
 *
 *   request   its parts              the parts of the reply
 *   SURVEY    hk_logistic_question   hk_row_format, the rows, the classes, each class's weight
 *   SUMS      the classes, a point   the sums of hk_logistic_shard_evaluate
 *
 * In SUMS the classes are float64: their number, and then their weights if they have any. */
#ifndef HK_ML_LOGISTIC_LARGE_PROTOCOL_H
#define HK_ML_LOGISTIC_LARGE_PROTOCOL_H

#include "ml/dataset/placement.h"

enum { HK_CENSUS_FORMAT, HK_CENSUS_ROWS, HK_CENSUS_CLASSES, HK_CENSUS_TOTALS };

typedef struct hk_logistic_question {
    int64_t classes; /* 0 if the labels are to tell */
    int64_t wants_totals;
} hk_logistic_question;

hk_status hk_logistic_answer(hk_dataset *dataset, const hk_message *request, hk_message **reply);

/* needs.c. An upper bound for a fit or a prediction that computes in `dtype`. */
hk_needs hk_logistic_needs(const hk_dataset *dataset, hk_dtype dtype, int64_t outputs,
                           bool predicts);

#endif
