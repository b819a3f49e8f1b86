/* Which kernel a product or a factorization takes, and in what shape. Nothing here launches. */
#ifndef HK_OPS_LINALG_PLAN_H
#define HK_OPS_LINALG_PLAN_H

#include "builtin/tiles.h"
#include "ops/linalg/product.h"

typedef enum hk_product_kernel {
    HK_THIN_PRODUCT,
    HK_TILED_PRODUCT,
    HK_TENSOR_PRODUCT,
    HK_GROUP_PRODUCT
} hk_product_kernel;

typedef struct hk_product_plan {
    hk_product_kernel kernel;
    hk_variant variant; /* the second setting, the ending, is left to the caller */
    hk_geometry geometry;
    linalg_team team;
    hk_tile_shape shape; /* on the tensor cores */
    int64_t jobs;        /* tiles in all splits */
    int64_t depth;       /* more than the product's, if the factors must be padded */
    int64_t splits, split_depth;
    bool packs_a, packs_b; /* into aligned, contiguous rows of `depth` */
} hk_product_plan;

/* For a product that does not want transposing. */
hk_product_plan hk_plan_product(hk_tile_device device, const hk_product *product);

/* Whether the product is faster as its own transpose. */
bool hk_wants_transposing(const hk_product *product);

/* For adding up `splits` partial results of `size` elements. */
linalg_team hk_plan_join(const hk_device_properties *device, int64_t size, int64_t splits);

/* Whether each run of `bytes` bytes along a row is contiguous and aligned to its size. */
bool hk_has_aligned_rows(const hk_matrix *matrix, int64_t element_size, int64_t bytes);

/* Of the type that the kernels sum products of `dtype` in. */
int64_t hk_sum_size(hk_dtype dtype);

/* The least power of two that reaches `count`, but at most `most`. */
unsigned hk_team_size(int64_t count, int64_t most);

hk_geometry hk_over_teams(int64_t items, linalg_team team);

/* Teams that each need `bytes` of shared memory: as many to a block as fit with ease. */
hk_geometry hk_over_shared_teams(int64_t items, linalg_team team, int64_t bytes);

/* How many of `columns` one team factors at once, and whether in shared memory. */
int64_t hk_plan_panel_width(const hk_device_properties *device, int64_t rows, int64_t columns,
                            int64_t element_size, bool *is_in_shared);

#endif
