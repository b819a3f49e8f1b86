#include "families.h"
#include "ml/knn/copies.h"
#include "ml/knn/kernels.h"
#include "ml/knn/large/protocol.h"

static void check_hopper_tile(int filter, int64_t pitch) {
    const hk_device_properties hopper = {
        .sm = 90, .max_shared_per_block = 227 << 10, .shared_per_multiprocessor = 228 << 10};
    const hk_tile_shape shape = hk_knn_plan_tile((hk_tile_device){&hopper, true}, pitch, 1000);
    CHECK(hk_tile_is_by_groups(shape));
    check_family_compiles_for(&hk_knn_tensor_family, hk_knn_tile_variant(filter, shape), hopper.sm);
}

int main(void) {
    check_hopper_tile(ML_FILTER_HALF, 192);
    check_hopper_tile(ML_FILTER_BYTE, 896);
    check_family_compiles(&hk_ml_frame_family, (hk_variant){{HK_FLOAT16}});
    check_family_compiles(&hk_knn_pack_family, (hk_variant){{HK_FLOAT32, ML_FILTER_HALF}});
    check_family_compiles(&hk_knn_open_family, (hk_variant){{HK_UINT8, ML_FILTER_BYTE}});
    check_family_compiles(&hk_knn_tensor_family,
                          (hk_variant){{ML_FILTER_HALF, 2, 4, 4, 4, 64, 2, TILE_RESIDENT}});
    check_family_compiles(&hk_knn_tensor_family,
                          (hk_variant){{ML_FILTER_BYTE, 1, 4, 1, 4, 64, 2, 0}});
    check_family_compiles(&hk_knn_refine_family,
                          (hk_variant){{HK_FLOAT32, HK_FLOAT64, HK_FLOAT64, ML_DOT}});
    check_family_compiles(&hk_knn_rekey_family, (hk_variant){{HK_UINT8, HK_FLOAT32, ML_COSINE}});
    check_family_compiles(&hk_knn_hash_family, (hk_variant){{HK_BFLOAT16}});
    check_family_compiles(&hk_knn_match_family, (hk_variant){{HK_INT8}});
    check_family_compiles(&hk_knn_hide_family, (hk_variant){{ML_FILTER_BYTE}});
    check_family_compiles(&hk_knn_merge_family, (hk_variant){{0}});

    const hk_variant direct = {{HK_FLOAT32, HK_FLOAT32, ML_FILTER_FLOAT, ML_COSINE, 1, 8, 4}};
    check_family_compiles(&hk_knn_direct_family, direct);
    check_family_compiles(&hk_knn_direct_family,
                          (hk_variant){{HK_UINT8, HK_FLOAT64, ML_FILTER_DOUBLE, ML_L1, 1, 4, 2}});
    /* NVRTC 13 has dropped these GPUs. */
    hk_target pascal;
    hk_target_init(&pascal);
    pascal.sm = 60;
    const hk_compiler_info *compiler = NULL;
    if (hk_compiler_find(&pascal, &compiler) == HK_OK) {
        check_family_compiles_for(&hk_knn_open_family, (hk_variant){{HK_FLOAT16, ML_FILTER_FLOAT}},
                                  pascal.sm);
        check_family_compiles_for(&hk_knn_direct_family, direct, pascal.sm);
        check_family_compiles_for(&hk_knn_refine_family,
                                  (hk_variant){{HK_FLOAT16, HK_FLOAT16, HK_FLOAT32, ML_L2}},
                                  pascal.sm);
    }
    return 0;
}
