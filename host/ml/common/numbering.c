#include "ml/common/numbering.h"

static _Thread_local hk_numbering numbering;

hk_numbering *hk_ml_numbering(void) { return &numbering; }

long long hk_ml_row_number(int64_t row) {
    return numbering.of_row ? numbering.of_row(numbering.context, row) : row;
}

long long hk_ml_query_number(int64_t query) { return numbering.first_query + query; }
