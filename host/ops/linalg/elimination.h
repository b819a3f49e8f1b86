/* Gaussian elimination and substitution on stacks of matrices. Both halve a large problem until a
 * team can do it, so that most of the arithmetic is in matrix products. */
#ifndef HK_OPS_LINALG_ELIMINATION_H
#define HK_OPS_LINALG_ELIMINATION_H

#include "ops/linalg/stacks.h"

/* What stays the same throughout one call. */
typedef struct hk_elimination {
    hk_stream *stream;
    hk_dtype dtype;
    linalg_batch batch;
} hk_elimination;

/* Replaces matrices that are not empty by their LU factors. `first_singular` may be NULL, or has a
 * uint64 that falls to the index of each matrix with a pivot of 0. */
hk_status hk_eliminate(const hk_elimination *work, hk_matrix matrix, int64_t rows, int64_t columns,
                       hk_matrix pivots, hk_buffer *first_singular);

/* These replace x by the solution for one triangle of `matrix`. With `is_unit` its diagonal counts
 * as ones. */
hk_status hk_solve_lower(const hk_elimination *work, hk_matrix matrix, bool is_unit, hk_matrix x,
                         int64_t rows, int64_t columns);
hk_status hk_solve_upper(const hk_elimination *work, hk_matrix matrix, bool is_unit, hk_matrix x,
                         int64_t rows, int64_t columns);

#endif
