/* A search of datasets.
 *
 *   the request   hk_knn_question, the queries
 *   a reply       the question, the data's dtype, its rows, a list of hk_ranked for each query
 *
 * A list's keys are those of ml/common/exact.cuh, and infinity after the last row. */
#ifndef HK_ML_KNN_LARGE_PROTOCOL_H
#define HK_ML_KNN_LARGE_PROTOCOL_H

#include "builtin/builtin.h"
#include "ml/dataset/dataset.h"

enum { HK_KNN_QUESTION, HK_KNN_DTYPE, HK_KNN_ROWS, HK_KNN_LISTS };
enum { HK_KNN_QUERIES = 1 };

typedef struct hk_knn_question {
    int64_t metric;
    int64_t distance_dtype;
    int64_t k;
    int64_t is_self_join;
    hk_row_format format; /* of the queries */
    int64_t count;
    int64_t first_row;
} hk_knn_question;

/* A query's own row is dropped only after the last merge. */
static inline int64_t hk_knn_list_length(const hk_knn_question *question) {
    return question->k + question->is_self_join;
}

hk_status hk_knn_answer(hk_dataset *dataset, const hk_message *request, hk_message **reply);

extern const hk_family hk_knn_rekey_family;
extern const hk_family hk_knn_merge_family;

#endif
