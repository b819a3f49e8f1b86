/* The product of two stacks of matrices, which all of matmul's forms come down to. */
#ifndef HK_OPS_LINALG_PRODUCT_H
#define HK_OPS_LINALG_PRODUCT_H

#include <hotkiln/operand.h>

#include "ops/linalg/stacks.h"

/* c = a times b transposed, or with `is_scaled` alpha times that plus beta * addend. a is rows x
 * depth and b is columns x depth. The addend is c itself, or clear of it, or has no buffer. */
typedef struct hk_product {
    hk_dtype dtype;
    linalg_batch batch;
    int64_t rows, columns, depth;
    hk_matrix a, b, c, addend;
    bool is_scaled;
    linalg_scalar alpha, beta;
} hk_product;

/* A scalar as the alpha or beta of a product of `dtype`. */
hk_status hk_scale_from(const hk_operand *scalar, hk_dtype dtype, linalg_scalar *scale);

/* c is not empty. */
hk_status hk_run_product(hk_stream *stream, hk_product product);

#endif
