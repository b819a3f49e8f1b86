// Turns rows x outputs products into residuals, with `lanes` lanes for each row. Each block leaves
// its loss.
//
// Macros: REAL, an hk_dtype.
#include "lib/block.cuh"
#include "ml/common/rows.cuh"
#include "ml/logistic/loss.cuh"

using namespace hk;
using Real = type_of<REAL>;

// `labels` and `weights` start `first_row` rows before the scores. `weights` may be null.
__global__ void __launch_bounds__(LOGISTIC_THREADS)
    logistic_residuals(u32 first_row, u32 rows, u32 outputs, u32 lanes, const int *labels,
                       const Real *weights, const Real *intercepts, Real *products,
                       double *losses) {
    const LaneGroup group = {lanes};
    double loss = 0;
    for_each_row(rows, lanes, [&](u32 row, bool is_real) {
        Real *scores = products + u64(row) * outputs;
        const u32 label = is_real ? labels[first_row + row] : 0, classes = is_real ? outputs : 0;
        const Real weight = is_real && weights ? weights[first_row + row] : 1;
        for (u32 k = group.lane(); k < classes; k += lanes) scores[k] += intercepts[k];
        if (outputs == 1) {
            if (is_real) loss += binary_loss(*scores, label, weight);
            return;
        }
        __syncwarp();
        const Real *read = is_real ? scores : intercepts;
        const Softmax<Real> softmax =
            softmax_of(read, classes, leader_of(read, classes, group).score, label, group);
        __syncwarp();
        const Real factor = weight / softmax.total();
        for (u32 k = group.lane(); k < classes; k += lanes)
            scores[k] = factor * softmax.residual(exp(scores[k] - softmax.top), k == label);
        if (is_real && group.lane() == 0) loss += weight * softmax.loss();
    });
    loss = block_sum(loss);
    if (threadIdx.x == 0) losses[blockIdx.x] = loss;
}
