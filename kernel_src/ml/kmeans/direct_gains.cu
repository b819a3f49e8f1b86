// Finds the gains of a round's trials by direct differences. A thread takes one trial, and
// `judges_each` of the judges.
//
// Macros: FEW_FEATURES.
#include "ml/kmeans/direct.cuh"
#include "ml/kmeans/gains.cuh"

using namespace hk;

constexpr u32 threads = 128, at_once = 8;

__global__ void __launch_bounds__(threads)
    kmeans_direct_gains(ml_problem problem, kmeans_round round, u32 judges_each,
                        const u32 *drawn_rows, const double *drawn_keys, const void *packed,
                        const kmeans_row *, const ml_frame *frame, u32 *gains) {
    __shared__ u32 judges[KMEANS_MOST_JUDGES];
    __shared__ float inverse_costs[KMEANS_MOST_JUDGES];
    const u32 trials = round.slots * round.trials, trial_tiles = (trials - 1) / threads + 1;
    const u32 trial = blockIdx.x % trial_tiles * threads + threadIdx.x;
    const u32 first_judge = blockIdx.x / trial_tiles * judges_each;
    const u32 judge_count = min(judges_each, round.judges - first_judge);

    for (u32 i = threadIdx.x; i < judge_count; i += threads) {
        judges[i] = drawn_rows[trials + first_judge + i];
        inverse_costs[i] =
            inverse_cost(problem, frame_scale(*frame), drawn_keys[trials + first_judge + i]);
    }
    __syncthreads();
    if (trial >= trials) return;

    const u32 row = drawn_rows[trial];
    float gain = 0;
    for (u32 first = 0; first < judge_count; first += at_once) {
        float squares[at_once] = {};
        add_squares(squares, packed_row(packed, row, problem.pitch), problem.pitch,
                    [&](int i) { return packed_row(packed, judges[first + i], problem.pitch); });
#pragma unroll
        for (u32 i = 0; i < at_once; i++)
            gain += share_saved(squares[i], inverse_costs[first + i], row == judges[first + i]);
    }
    add_gain(gains + trial, gain);
}
