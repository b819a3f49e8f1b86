#include "families.h"
#include "ops/linalg/kernels.h"
#include "ops/linalg/plan.h"

/* The kernel that a large product takes on that GPU fits it, and compiles for it. */
static void check_large_product(hk_stream *stream, int32_t sm, uint64_t shared, hk_dtype dtype,
                                hk_product_kernel kernel) {
    hk_buffer *buffer = NULL;
    CHECK_OK(hk_buffer_create(stream, HK_MEMORY_DEVICE, 16, &buffer));
    const int64_t size = (int64_t)hk_dtype_size(dtype), side = 8192;
    const hk_device_properties device = {.sm = sm,
                                         .multiprocessors = 132,
                                         .max_shared_per_block = shared << 10,
                                         .shared_per_multiprocessor = (shared + 1) << 10};
    const hk_matrix rows = {buffer, {.row_step = side * size, .column_step = size}};
    const hk_product product = {.dtype = dtype,
                                .batch = {.count = 1},
                                .rows = side,
                                .columns = side,
                                .depth = side,
                                .a = rows,
                                .b = hk_matrix_transposed(rows)};
    hk_product_plan plan = hk_plan_product((hk_tile_device){&device, sm == 90}, &product);
    CHECK(plan.kernel == kernel && plan.splits == 1 && !plan.packs_a);
    CHECK(plan.geometry.blocks <= side * side / 128 / 128);
    CHECK(plan.geometry.shared <= device.max_shared_per_block);
    plan.variant.settings[0] = dtype;
    CHECK(plan.packs_b == (kernel == HK_TENSOR_PRODUCT));
    check_family_compiles_for(hk_product_family(kernel), plan.variant, sm);
    hk_buffer_release(buffer);
}

/* These kernels have no code that depends on the generation, so the first and the last will do. */
static void check_portable(const hk_family *family, hk_variant variant) {
    check_family_compiles_for(family, variant, 75);
    check_family_compiles_for(family, variant, 120);
}

int main(void) {
    hk_device *device = NULL;
    hk_stream *stream = NULL;
    CHECK_OK(hk_device_open("cpu", &device));
    CHECK_OK(hk_stream_create(device, &stream));
    check_large_product(stream, 75, 64, HK_FLOAT16, HK_TENSOR_PRODUCT);
    check_large_product(stream, 75, 64, HK_BFLOAT16, HK_TILED_PRODUCT);
    check_large_product(stream, 90, 227, HK_BFLOAT16, HK_GROUP_PRODUCT);
    check_large_product(stream, 120, 99, HK_FLOAT32, HK_TILED_PRODUCT);
    hk_stream_release(stream);

    check_family_compiles(&hk_tensor_product_family,
                          (hk_variant){{HK_FLOAT16, LINALG_PARTIAL, 2, 1, 1, 4, 64, 4}});
    check_portable(&hk_tiled_product_family,
                   (hk_variant){{HK_FLOAT32, LINALG_SCALED, 8, 8, 2, 2, 16, 1}});
    check_portable(&hk_thin_product_family, (hk_variant){{HK_BOOL, LINALG_PLAIN, 1, 1, 1}});
    check_portable(&hk_join_splits_family, (hk_variant){{HK_FLOAT16, LINALG_SCALED}});
    check_portable(&hk_cross_family, (hk_variant){{HK_COMPLEX64}});
    check_portable(&hk_factor_panel_family, (hk_variant){{HK_FLOAT32, true}});
    check_portable(&hk_swap_rows_family, (hk_variant){{HK_FLOAT32}});
    check_portable(&hk_permute_rows_family, (hk_variant){{HK_FLOAT32, HK_UINT8}});
    check_portable(&hk_substitute_family, (hk_variant){{HK_FLOAT32}});
    check_portable(&hk_determinant_family, (hk_variant){{HK_FLOAT32}});
    return 0;
}
