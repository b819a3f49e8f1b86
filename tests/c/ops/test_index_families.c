#include "families.h"
#include "ops/index/kernels.h"

int main(void) {
    check_family_compiles(&hk_move_family, (hk_variant){{MOVE_GATHER, HK_COMPLEX128, HK_INT64, 4}});
    check_family_compiles(&hk_move_family,
                          (hk_variant){{MOVE_ADD, HK_UINT64, HK_UINT8, HK_MAX_DIMS, true}});
    check_family_compiles(&hk_locate_family, (hk_variant){{HK_UINT64, 4, true}});
    check_family_compiles(&hk_keep_last_family, (hk_variant){{true}});
    check_family_compiles(&hk_sum_runs_family, (hk_variant){{HK_BFLOAT16, HK_INT64, 4, true}});
    check_family_compiles(&hk_count_mask_family, (hk_variant){0});
    check_family_compiles(&hk_compact_family, (hk_variant){{HK_UINT32, 1, true}});
    check_family_compiles(&hk_coordinates_family, (hk_variant){{HK_MAX_DIMS, true}});
    check_family_compiles(&hk_ramp_family, (hk_variant){{HK_FLOAT16, HK_FLOAT32}});
    return 0;
}
