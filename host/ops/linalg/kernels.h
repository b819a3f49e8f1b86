/* The kernels of kernel_src/ops/linalg/. The first setting of each is the dtype. */
#ifndef HK_OPS_LINALG_KERNELS_H
#define HK_OPS_LINALG_KERNELS_H

#include "ops/linalg/plan.h"
#include "ops/linalg/stacks.h"

extern const hk_family hk_thin_product_family;
extern const hk_family hk_tiled_product_family;
extern const hk_family hk_tensor_product_family;
extern const hk_family hk_group_product_family;
const hk_family *hk_product_family(hk_product_kernel kernel);

extern const hk_family hk_join_splits_family;
extern const hk_family hk_cross_family;
extern const hk_family hk_factor_panel_family;
extern const hk_family hk_swap_rows_family;
extern const hk_family hk_permute_rows_family;
extern const hk_family hk_substitute_family;
extern const hk_family hk_determinant_family;

static inline hk_arg hk_data_of(const hk_matrix *matrix) {
    return hk_arg_buffer(matrix->buffer, HK_VOID);
}

/* Two arguments of a launch. */
#define HK_MATRIX(matrix) hk_data_of(&(matrix)), HK_BY_VALUE((matrix).layout)

#endif
