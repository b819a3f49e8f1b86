/* Ties go to the lower index, so a row that has k equal rows before it is nobody's neighbour. Such
 * rows are hidden from the filters once they have filled a query's list. */
#ifndef HK_ML_KNN_COPIES_H
#define HK_ML_KNN_COPIES_H

#include "ml/knn/index.h"

extern const hk_family hk_knn_hash_family;
extern const hk_family hk_knn_match_family;
extern const hk_family hk_knn_hide_family;

/* Hides all but the first `kept` of each set of equal rows, by replacing the pass's `hidden` and
 * `biases`. It leaves them as they are if there are no such rows, or no memory to look for them. */
hk_status hk_knn_hide_copies(hk_knn_pass *pass, int64_t kept);

#endif
