// The winners of a round were chosen without knowing of each other. This drops each that an
// earlier one has made less worthwhile. A block takes one winner.
//
// Macros: DATA, an hk_dtype; METRIC.
#include "ml/common/exact.cuh"
#include "ml/kmeans/common.cuh"

using namespace hk;
using Data = type_of<DATA>;

constexpr u32 threads = 256;

// A greedy winner goes if an earlier one is nearer than its nearest seed. A chain's winner stays
// with the chance that k-means++ would still give it.
__global__ void __launch_bounds__(threads)
    kmeans_thin(ml_problem problem, kmeans_round round, const Data *data, kmeans_winner *winners) {
    const LaneGroup group{problem.lanes};
    const u32 slot = gridDim.x - 1 - blockIdx.x;
    const Row own(data, winners[slot].row, problem.features);
    const double norm = METRIC == ML_COSINE ? sqrt(squared_norm(own, group)) : 1;
    const double limit = winners[slot].key * (round.judges ? 1 : 1 - uniform(~round.random, slot));
    bool is_dropped = !(limit > 0);
    for (u32 first = 0; first < slot; first += threads / group.size) {
        const u32 earlier = min(first + threadIdx.x / group.size, slot - 1);
        const Row other(data, winners[earlier].row, problem.features);
        is_dropped |= exact_key<METRIC>(other, own, norm, group) < limit;
    }
    if (__syncthreads_or(is_dropped) && threadIdx.x == 0) winners[slot].is_kept = false;
}
