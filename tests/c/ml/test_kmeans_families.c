#include "families.h"
#include "ml/kmeans/seeder.h"

/* Each generation compiles the tile that the plan gives it. */
static void check_tiles(int32_t sm, uint64_t shared_kb, int64_t pitch, int64_t k) {
    const hk_device_properties device = {.sm = sm,
                                         .max_shared_per_block = (shared_kb - (sm >= 80)) << 10,
                                         .shared_per_multiprocessor = shared_kb << 10};
    hk_kmeans_tile tile = hk_kmeans_plan_filter_tile((hk_tile_device){&device, sm == 90}, pitch, k);
    CHECK(hk_shared_fits(&device, hk_kmeans_filter_shared(tile.shape, pitch) + 1024, 1));
    CHECK(hk_tile_is_by_groups(tile.shape) == (sm == 90));
    check_family_compiles_for(&hk_kmeans_tensor_filter_family, hk_kmeans_tile_variant(tile), sm);
    tile = hk_kmeans_plan_gains_tile(&device, pitch);
    check_family_compiles_for(&hk_kmeans_tensor_gains_family, hk_kmeans_tile_variant(tile), sm);
}

int main(void) {
    check_tiles(75, 64, 256, 1024);
    check_tiles(80, 164, 32, 64);
    check_tiles(89, 100, 512, 1024);
    check_tiles(90, 228, 32, 64);
    check_tiles(90, 228, 256, 1024);
    check_tiles(90, 228, 1664, 256);
    check_tiles(100, 228, 512, 1024);
    check_tiles(120, 100, 1664, 256);

    const struct {
        const hk_family *family;
        hk_variant variant;
    } others[] = {
        {&hk_kmeans_pack_rows_family, {{HK_FLOAT16, ML_FILTER_FLOAT}}},
        {&hk_kmeans_survey_family, {{HK_BFLOAT16}}},
        {&hk_kmeans_pack_centres_family, {{HK_FLOAT64, ML_FILTER_HALF}}},
        {&hk_kmeans_hide_twins_family, {{0}}},
        {&hk_kmeans_prune_family, {{0}}},
        {&hk_kmeans_gather_family, {{0}}},
        {&hk_kmeans_direct_filter_family, {{0}}},
        {&hk_kmeans_decide_family, {{HK_FLOAT32, ML_L2}}},
        {&hk_kmeans_move_family, {{HK_INT8}}},
        {&hk_kmeans_update_family, {{0}}},
        {&hk_kmeans_merge_family, {{HK_INT64}}},
        {&hk_kmeans_measure_family, {{HK_UINT8, ML_COSINE}}},
        {&hk_kmeans_weigh_family, {{0}}},
        {&hk_kmeans_draw_family, {{0}}},
        {&hk_kmeans_direct_gains_family, {{3}}},
        {&hk_kmeans_choose_family, {{0}}},
        {&hk_kmeans_thin_family, {{HK_FLOAT64, ML_COSINE}}},
    };
    /* NVRTC 13 has dropped the GPUs before sm_75. */
    hk_target pascal;
    hk_target_init(&pascal);
    pascal.sm = 60;
    const hk_compiler_info *compiler = NULL;
    bool has_pascal = hk_compiler_find(&pascal, &compiler) == HK_OK;
    for (size_t i = 0; i < HK_COUNT(others); i++) {
        check_family_compiles(others[i].family, others[i].variant);
        if (has_pascal) check_family_compiles_for(others[i].family, others[i].variant, pascal.sm);
    }
    return 0;
}
