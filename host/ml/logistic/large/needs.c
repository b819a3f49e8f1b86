/* An upper bound on the device memory of logistic regression. */
#include "ml/logistic/large/protocol.h"
#include "ml/logistic/plan.h"

enum {
    ROW_STATE = 28,
    BYTES_OF_A_PARAMETER = 256, /* the solver's vectors, a point and the sums */
    SOLVERS_REPORT = 1024,
    LEAST_ROWS_OF_A_SPLIT = 32, /* a matrix product keeps partial sums of each split */
    MANY_ROWS = 1 << 30
};

hk_needs hk_logistic_needs(const hk_dataset *dataset, hk_dtype dtype, int64_t outputs,
                           bool predicts) {
    const hk_table *data = &dataset->formats[HK_DATA];
    const int64_t element = (int64_t)hk_dtype_size(dtype), parameters = outputs * (data->width + 1);
    const int64_t gradient = (parameters + 2) * element;
    const hk_array_info many = {.dtype = dtype, .shape = (const int64_t[]){MANY_ROWS, data->width}};
    hk_needs needs = {.each_row = (data->dtype == dtype ? 0 : data->width * element) + ROW_STATE,
                      .fixed = parameters * BYTES_OF_A_PARAMETER + SOLVERS_REPORT};
    for (int32_t i = 0; i < dataset->lane_count; i++) {
        const hk_device_properties *device = hk_device_get_properties(dataset->lanes[i].device);
        const hk_logistic_plan plan = hk_logistic_plan_pass(device, &many, outputs);
        int64_t each_row = (2 * outputs + parameters / LEAST_ROWS_OF_A_SPLIT) * element;
        int64_t most = 2 * hk_logistic_plan_batch(outputs) * outputs * element;
        if (plan.is_fused && !predicts) { /* each block leaves a gradient */
            const int64_t at_a_time = device->max_threads_per_multiprocessor /
                                      plan.geometry.threads * device->multiprocessors;
            each_row = hk_ceil_div(plan.geometry.blocks * gradient, MANY_ROWS);
            most = (at_a_time +
                    hk_ceil_div(plan.least_blocks * hk_min(dataset->rows, MANY_ROWS), MANY_ROWS)) *
                   gradient;
        }
        needs.scratch_each_row = hk_max(needs.scratch_each_row, each_row);
        needs.most_scratch = hk_max(needs.most_scratch, most);
    }
    return needs;
}
