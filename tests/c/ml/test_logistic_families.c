#include "families.h"
#include "ml/logistic/kernels.h"

/* Each generation compiles the fused pass that the plan gives it. */
static void check_fused(int32_t sm, uint64_t shared_kb, hk_dtype dtype, int64_t features,
                        int64_t outputs) {
    const hk_device_properties device = {.sm = sm,
                                         .max_shared_per_block = (shared_kb - (sm >= 80)) << 10,
                                         .shared_per_multiprocessor = shared_kb << 10};
    const hk_array_info data = {.dtype = dtype, .ndim = 2, .shape = (int64_t[]){1000, features}};
    const hk_logistic_plan plan = hk_logistic_plan_pass(&device, &data, outputs);
    CHECK(plan.is_fused && plan.geometry.shared < device.max_shared_per_block);
    check_family_compiles_for(&hk_logistic_fused_family, plan.variant, sm);
}

int main(void) {
    check_fused(75, 64, HK_FLOAT32, 784, 10);
    check_fused(80, 164, HK_FLOAT64, 100, 3);
    check_fused(89, 100, HK_FLOAT32, 2, 1);
    check_fused(90, 228, HK_FLOAT32, 784, 10);
    check_fused(100, 228, HK_FLOAT32, 5000, 1);
    check_fused(120, 100, HK_FLOAT32, 7, 3);

    const hk_family *const others[] = {
        &hk_logistic_census_family,    &hk_logistic_class_totals_family,
        &hk_logistic_weigh_family,     &hk_logistic_residuals_family,
        &hk_logistic_add_parts_family, &hk_logistic_measure_family,
        &hk_logistic_move_family,      &hk_logistic_predict_family};
    for (size_t i = 0; i < HK_COUNT(others); i++)
        check_family_compiles(others[i], (hk_variant){{HK_FLOAT32}});
    return 0;
}
