#include "ml/common/plan.h"

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A stride of the golden ratio spreads every prefix of the order evenly over the rows. */
static ml_order scattered_order(int64_t rows, unsigned run_shift) {
    int64_t runs = hk_max(1, hk_ceil_div(rows, (int64_t)1 << run_shift));
    int64_t stride = (int64_t)((double)runs * 0.6180339887498949);
    while (greatest_common_divisor(runs, stride) != 1) stride++;
    return (ml_order){.reciprocal = UINT64_MAX / (uint64_t)runs,
                      .runs = (unsigned)runs,
                      .stride = (unsigned)stride,
                      .run_shift = run_shift};
}

ml_problem hk_ml_problem(const hk_array_info *data, int metric, int filter, unsigned run_shift) {
    int64_t features = data->shape[1];
    return (ml_problem){.order = scattered_order(data->shape[0], run_shift),
                        .rows = (unsigned)data->shape[0],
                        .features = (unsigned)features,
                        .lanes = features <= 8     ? 1
                                 : features <= 256 ? 8
                                                   : 32,
                        .metric = metric,
                        .filter = filter};
}

/* Wide slabs need half the barriers, which is worth some padding on a long row. */
unsigned hk_ml_tensor_pitch(int64_t row_bytes) {
    return (unsigned)hk_round_up(row_bytes, row_bytes > 512 ? 128 : 64);
}
