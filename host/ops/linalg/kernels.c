#include "ops/linalg/kernels.h"

const hk_family hk_thin_product_family = {"ops/linalg/thin_product.cu",
                                          "thin_product",
                                          {"ELEMENT", "ENDING", "ROWS", "DEPTH", "COLUMNS"}};

const hk_family hk_tiled_product_family = {"ops/linalg/tiled_product.cu",
                                           "tiled_product",
                                           {"ELEMENT", "ENDING", "THREADS_DOWN", "THREADS_ACROSS",
                                            "EACH_DOWN", "EACH_ACROSS", "DEPTH", "READING"}};

const hk_family hk_tensor_product_family = {
    "ops/linalg/tensor_product.cu",
    "tensor_product",
    {"ELEMENT", "ENDING", "WARPS_A", "WARPS_B", "FRAGMENTS_A", "FRAGMENTS_B", "SLAB", "STAGES"}};

const hk_family hk_group_product_family = {
    "ops/linalg/group_product.cu",
    "group_product",
    {"ELEMENT", "ENDING", "WARPS_A", "MODE", "FRAGMENTS_A", "FRAGMENTS_B", "SLAB", "STAGES"}};

const hk_family *hk_product_family(hk_product_kernel kernel) {
    static const hk_family *const families[] = {[HK_THIN_PRODUCT] = &hk_thin_product_family,
                                                [HK_TILED_PRODUCT] = &hk_tiled_product_family,
                                                [HK_TENSOR_PRODUCT] = &hk_tensor_product_family,
                                                [HK_GROUP_PRODUCT] = &hk_group_product_family};
    return families[kernel];
}

const hk_family hk_join_splits_family = {
    "ops/linalg/join_splits.cu", "join_splits", {"ELEMENT", "ENDING"}};

const hk_family hk_cross_family = {"ops/linalg/cross.cu", "cross", {"ELEMENT"}};

const hk_family hk_factor_panel_family = {
    "ops/linalg/factor_panel.cu", "factor_panel", {"ELEMENT", "IN_SHARED"}};

const hk_family hk_swap_rows_family = {"ops/linalg/swap_rows.cu", "swap_rows", {"ELEMENT"}};

const hk_family hk_permute_rows_family = {
    "ops/linalg/permute_rows.cu", "permute_rows", {"ELEMENT", "PIVOT"}};

const hk_family hk_substitute_family = {"ops/linalg/substitute.cu", "substitute", {"ELEMENT"}};

const hk_family hk_determinant_family = {"ops/linalg/determinant.cu", "determinant", {"ELEMENT"}};
