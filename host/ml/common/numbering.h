/* The numbers by which messages name rows. While a thread works on one chunk of a dataset, they are
 * the dataset's, not the chunk's. */
#ifndef HK_ML_COMMON_NUMBERING_H
#define HK_ML_COMMON_NUMBERING_H

#include <stdint.h>

/* All zeros, except during a pass. */
typedef struct hk_numbering {
    int64_t (*of_row)(const void *context, int64_t row);
    const void *context;
    int64_t first_query;
} hk_numbering;

/* This thread's. */
hk_numbering *hk_ml_numbering(void);

long long hk_ml_row_number(int64_t row);
long long hk_ml_query_number(int64_t query);

#endif
