// Turns rows x outputs products into scores, and those into `wanted`, with `lanes` lanes for each
// row. A row of data that is not finite shows in its scores.
//
// Macros: REAL, an hk_dtype.
#include "ml/common/rows.cuh"
#include "ml/logistic/loss.cuh"

using namespace hk;
using Real = type_of<REAL>;

__device__ void predict_binary(int wanted, Real score, u64 row, Real *values, int *labels) {
    if (wanted == LOGISTIC_LABELS) {
        labels[row] = score > 0;
        return;
    }
    const bool is_plain = wanted == LOGISTIC_PROBABILITIES;
    values[2 * row] = is_plain ? sigmoid(-score) : log_sigmoid(-score);
    values[2 * row + 1] = is_plain ? sigmoid(score) : log_sigmoid(score);
}

// `result` starts `first_row` rows before the products.
__global__ void __launch_bounds__(LOGISTIC_THREADS)
    logistic_predict(u32 first_row, u32 rows, u32 outputs, u32 lanes, int wanted,
                     const Real *intercepts, Real *products, void *result, u32 *bad_row) {
    const LaneGroup group = {lanes};
    Real *values = static_cast<Real *>(result);
    int *labels = static_cast<int *>(result);
    for_each_row(rows, lanes, [&](u32 index, bool is_real) {
        Real *scores = products + u64(index) * outputs;
        const u64 row = first_row + index;
        const u32 classes = is_real ? outputs : 0;
        for (u32 k = group.lane(); k < classes; k += lanes) {
            const Real score = scores[k] + intercepts[k];
            if (!isfinite(score)) report_bad(bad_row, row);
            (wanted == LOGISTIC_SCORES ? values + row * outputs : scores)[k] = score;
        }
        if (wanted == LOGISTIC_SCORES) return;
        if (outputs == 1) {
            if (is_real) predict_binary(wanted, *scores, row, values, labels);
            return;
        }
        __syncwarp();
        const Real *read = is_real ? scores : intercepts;
        const Leader<Real> leader = leader_of(read, classes, group);
        if (wanted == LOGISTIC_LABELS) {
            if (is_real && group.lane() == 0) labels[row] = leader.label;
            return;
        }
        const Softmax<Real> softmax = softmax_of(read, classes, leader.score, leader.label, group);
        const Real log_total = softmax.loss();
        for (u32 k = group.lane(); k < classes; k += lanes) {
            const Real below = scores[k] - softmax.top;
            values[row * outputs + k] =
                wanted == LOGISTIC_PROBABILITIES ? exp(below) / softmax.total() : below - log_total;
        }
    });
}
