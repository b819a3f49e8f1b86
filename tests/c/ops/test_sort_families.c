#include "families.h"
#include "ops/sort/kernels.h"
#include "ops/sort/plan.h"

static const hk_device_properties T4 = {.sm = 75,
                                        .multiprocessors = 40,
                                        .max_shared_per_block = 64 << 10,
                                        .shared_per_multiprocessor = 64 << 10};
static const hk_device_properties H100 = {.sm = 90,
                                          .multiprocessors = 132,
                                          .max_shared_per_block = 227 << 10,
                                          .shared_per_multiprocessor = 228 << 10};

static void check_sweep_compiles(const hk_device_properties *device, hk_dtype dtype,
                                 int64_t length) {
    const hk_sort_task task = {dtype, 1, length, (int32_t)hk_dtype_size(dtype), true, true};
    const hk_sort_plan plan = hk_plan_sort(device, &task);
    const hk_variant variant = {{dtype, true, true, plan.wide, plan.items, plan.resident_blocks}};
    check_family_compiles_for(&hk_sweep_family, variant, device->sm);
}

static void check_fits(const hk_device_properties *device, hk_geometry geometry, uint64_t fixed) {
    CHECK(geometry.blocks >= 1 && geometry.blocks <= INT32_MAX);
    CHECK(geometry.threads >= 32 && geometry.threads <= 1024 && geometry.threads % 32 == 0);
    CHECK(geometry.shared + fixed <= device->max_shared_per_block);
}

static void check_plans_fit(const hk_device_properties *device, const hk_sort_task *task) {
    const hk_sort_plan plan = hk_plan_sort(device, task);
    check_fits(device, plan.geometry, plan.method == HK_SORT_SWEEPS ? 11 << 10 : 256);
    for (int64_t k = 1; k <= task->length; k *= 2) {
        if (hk_choose_top_method(device, task, k) != HK_TOP_FEW) continue;
        const hk_top_plan top = hk_plan_top(device, task, k);
        check_fits(device, top.geometry, 256);
        uint64_t last = top.pieces.row_length - (top.pieces.per_row - 1) * top.pieces.length;
        CHECK(top.geometry.threads >= k && last >= (uint64_t)k && last < INT32_MAX);
    }
}

static void plans_fit_the_device(void) {
    for (hk_dtype dtype = HK_INT8; dtype <= HK_COMPLEX128; dtype++) {
        for (int64_t length = 1; length < INT64_C(1) << 34; length += length / 3 + 1) {
            for (int form = 0; form < 4; form++) {
                int64_t rows = form & 1 ? hk_max((1 << 30) / length, 1) : 1;
                const hk_sort_task task = {dtype, rows, length, 1, false, form & 2};
                check_plans_fit(&T4, &task);
                check_plans_fit(&H100, &task);
            }
        }
    }
}

static void families_compile(void) {
    check_family_compiles(&hk_sweep_family, (hk_variant){{HK_FLOAT32, false, true, false, 4, 4}});
    check_sweep_compiles(&T4, HK_COMPLEX128, INT64_C(1) << 31);
    check_sweep_compiles(&H100, HK_FLOAT64, 1 << 26);
    check_family_compiles(&hk_count_digits_family, (hk_variant){{HK_INT16, 2, true}});
    check_family_compiles(&hk_count_admitted_family, (hk_variant){{HK_FLOAT32, 1}});
    check_family_compiles(&hk_middle_family, (hk_variant){{HK_BFLOAT16, HK_BFLOAT16}});
    check_family_compiles(&hk_list_runs_family, (hk_variant){{HK_INT8, false}});
    const hk_family *const by_dtype[] = {&hk_sort_tiny_family,    &hk_sort_in_block_family,
                                         &hk_top_k_family,        &hk_narrow_family,
                                         &hk_list_winners_family, &hk_search_family,
                                         &hk_pick_family,         &hk_measure_runs_family,
                                         &hk_merge_slices_family, &hk_count_bins_family};
    for (size_t i = 0; i < HK_COUNT(by_dtype); i++)
        check_family_compiles(by_dtype[i], (hk_variant){{HK_UINT32}});
}

int main(void) {
    RUN(plans_fit_the_device);
    RUN(families_compile);
    return 0;
}
