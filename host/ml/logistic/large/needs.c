/* An upper bound on the device memory of logistic regression. */
#include "ml/logistic/large/protocol.h"
#include "ml/logistic/plan.h"

enum {
    ROW_STATE = 28,
    LEAST_ROWS_OF_A_SPLIT = 32, /* a matrix product keeps partial sums of each split */
    BYTES_OF_A_PARAMETER = 256, /* the solver's vectors, a point and the sums */
    SOLVERS_REPORT = 1024,
    BLOCKS_ON_A_MULTIPROCESSOR = 8,
    MOST_BYTES_OF_A_BLOCK = 96 << 10, /* a gradient in the fused pass */
    LEAST_ROWS_OF_A_BLOCK = 1 << 14   /* once there are more blocks than run at a time */
};

hk_needs hk_logistic_needs(const hk_dataset *dataset, hk_dtype dtype, int64_t outputs) {
    const hk_table *data = &dataset->formats[HK_DATA];
    const int64_t element = (int64_t)hk_dtype_size(dtype), parameters = outputs * (data->width + 1);
    const int64_t gradient = hk_min(MOST_BYTES_OF_A_BLOCK, (parameters + 2) * element);
    int64_t blocks = 0;
    for (int32_t i = 0; i < dataset->lane_count; i++)
        blocks =
            hk_max(blocks, (int64_t)BLOCKS_ON_A_MULTIPROCESSOR *
                               hk_device_get_properties(dataset->lanes[i].device)->multiprocessors);
    return (hk_needs){
        .each_row = (data->dtype == dtype ? 0 : data->width * element) + ROW_STATE +
                    gradient / LEAST_ROWS_OF_A_BLOCK,
        .fixed = parameters * BYTES_OF_A_PARAMETER + SOLVERS_REPORT + blocks * gradient,
        .scratch_each_row = (2 * outputs + parameters / LEAST_ROWS_OF_A_SPLIT) * element,
        .most_scratch = 2 * hk_logistic_plan_batch(outputs) * outputs * element};
}
