// Picks each slot's winner among its trials: the greatest gain, or the end of a Markov chain.
#include "ml/kmeans/common.cuh"

using namespace hk;

// Greedy rounds have `gains`. Chains have `first_keys`, by which their trials were drawn.
__global__ void __launch_bounds__(64)
    kmeans_choose(kmeans_round round, const u32 *rows, const double *keys, const u32 *gains,
                  const double *weights, const double *first_keys, kmeans_winner *winners) {
    const u32 slot = blockIdx.x * blockDim.x + threadIdx.x;
    if (slot >= round.slots) return;
    u32 winner = slot * round.trials;
    double held = 0;
    for (u32 trial = winner, end = winner + round.trials; trial < end; trial++) {
        double merit, hurdle = held;
        if (gains) {
            const double weight = weights ? weights[rows[trial]] : 1;
            merit =
                fma(weight * keys[trial], round.own_share, double(gains[trial]) / KMEANS_GAIN_UNIT);
        } else {
            merit = keys[trial] / fma(round.slope, first_keys[trial], round.floor);
            hurdle *= uniform(round.random, trial);
        }
        if (merit > hurdle) winner = trial, held = merit;
    }
    winners[slot] = {keys[winner], rows[winner], true};
}
