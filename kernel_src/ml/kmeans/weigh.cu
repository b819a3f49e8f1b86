// Gives each position a mass to be drawn by, and adds the masses up within each chunk.
#include "ml/kmeans/common.cuh"

using namespace hk;

constexpr u32 threads = 512;
constexpr double most_mass = 1e290; // the total stays finite

// For all the rows, `stale_keys` is null, and so is `keys` before the first seed. A sample that
// was drawn by its `stale_keys` needs no other weight, and has no `records`.
__global__ void __launch_bounds__(threads)
    kmeans_weigh(kmeans_masses masses, const kmeans_row *records, const double *weights,
                 const double *keys, const double *stale_keys, double *running,
                 kmeans_report *report) {
    const u32 end = min(masses.count, (blockIdx.x + 1) * masses.chunk);
    double total = 0;
    for (u32 first = blockIdx.x * masses.chunk; first < end; first += threads) {
        const u32 position = first + threadIdx.x;
        double mass = 0;
        if (position < end && !(records && records[position].error == KMEANS_ROW_ABSENT)) {
            mass = keys ? fma(masses.slope, keys[position], masses.floor) : masses.floor;
            if (weights) mass *= weights[position];
            if (stale_keys) mass /= stale_keys[position];
        }
        const Prefix<double> prefix = block_prefix(fmin(mass, most_mass));
        // Rounding can leave a step where there is no mass, so the sign marks those positions.
        if (position < end)
            running[position] = copysign(total + prefix.through, mass > 0 ? 1.0 : -1.0);
        total += prefix.total;
    }
    if (threadIdx.x == 0) report->partial.sums[blockIdx.x] = total;
}
