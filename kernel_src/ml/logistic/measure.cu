// Gives the solver all that it needs to know of a trial point, so that it waits only once. A block
// takes one pair, and one share of the parameters. Those with the trial's pair also write it.
#include "lib/block.cuh"
#include "ml/logistic/search.cuh"

using namespace hk;

__global__ void __launch_bounds__(LOGISTIC_THREADS)
    logistic_measure(logistic_search search, const double *__restrict__ sums,
                     const double *__restrict__ point, const double *__restrict__ gradient,
                     const double *__restrict__ trial, double *__restrict__ trial_gradient,
                     double *history, logistic_measures *shares) {
    const u32 roles = search.pairs + 1, age = blockIdx.x % roles, share = blockIdx.x / roles;
    const u32 slot = slot_of(search, age), step = gridDim.x / roles * LOGISTIC_THREADS;
    double *pair_s = history + s_of(search, slot), *pair_y = pair_s + search.parameters;
    const double weight = sums[search.parameters + 1], inverse = 1 / weight;
    logistic_products products = {};
    double penalty = 0, slope = 0, square = 0, largest = 0;

    for (u32 i = share * LOGISTIC_THREADS + threadIdx.x; i < search.parameters; i += step) {
        const bool is_free = is_intercept(search, i);
        const double l1 = is_free ? 0 : search.l1 * inverse, l2 = is_free ? 0 : search.l2 * inverse;
        const double from = point[i], to = trial[i], before = gradient[i], sum = sums[i];
        const double after = is_free && !search.fits_intercept ? 0 : sum * inverse + l2 * to;
        const double pseudo = pseudo_gradient(to, after, l1);
        // What the L1 penalty holds at 0 stays out of the curvature, which is then that of the
        // rest.
        const double change = l1 > 0 && from == 0 && to == 0 ? 0 : after - before;
        const double s = age ? pair_s[i] : to - from, y = age ? pair_y[i] : change;
        products = {products.s_gradient + s * pseudo, products.y_gradient + y * pseudo,
                    products.s_y + s * change, products.y_y + y * change};
        if (age) continue;
        trial_gradient[i] = after;
        pair_s[i] = s;
        pair_y[i] = y;
        penalty += l2 / 2 * to * to + l1 * fabs(to);
        slope += before * s + l1 * (fabs(to) - fabs(from));
        square += pseudo * pseudo;
        largest = fmax(largest, fabs(pseudo));
    }

    logistic_measures &measures = shares[share];
    products = {block_sum(products.s_gradient), block_sum(products.y_gradient),
                block_sum(products.s_y), block_sum(products.y_y)};
    if (threadIdx.x == 0) measures.of_slot[slot] = products;
    if (age) return;
    penalty = block_sum(penalty);
    slope = block_sum(slope);
    square = block_sum(square);
    largest = block_max(largest);
    if (threadIdx.x) return;
    measures.loss = sums[search.parameters];
    measures.weight = weight;
    measures.penalty = penalty;
    measures.slope = slope;
    measures.gradient_square = square;
    measures.gradient_max = largest;
}
