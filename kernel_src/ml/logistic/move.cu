// Makes a trial point: a move from `point` by `direction`. Under an L1 penalty a coefficient stops
// at 0, and leaves 0 only downhill.
#include "ml/logistic/search.cuh"

using namespace hk;

__global__ void __launch_bounds__(LOGISTIC_THREADS)
    logistic_move(logistic_search search, logistic_direction direction, double weight,
                  const double *point, const double *gradient, const double *history,
                  double *trial) {
    const u32 i = blockIdx.x * LOGISTIC_THREADS + threadIdx.x;
    if (i >= search.parameters) return;
    const double l1 = is_intercept(search, i) ? 0 : search.l1 * (1 / weight), from = point[i];
    const double pseudo = pseudo_gradient(from, gradient[i], l1);
    double move = direction.gradient * pseudo;
#pragma unroll
    for (u32 slot = 0; slot < LOGISTIC_SLOTS; slot++) {
        const u32 age = slot_of(search, slot);
        if (age == 0 || age > search.pairs) continue;
        const double *pair = history + s_of(search, slot) + i;
        move += direction.s[slot] * pair[0] + direction.y[slot] * pair[search.parameters];
    }
    const double to = from + move, side = from != 0 ? from : -pseudo;
    const bool is_on_side = side > 0 ? to > 0 : side < 0 && to < 0;
    trial[i] = l1 > 0 && !is_on_side ? 0 : to;
}
