// Draws positions in proportion to their masses, with replacement. Some mass must be positive.
#include "ml/kmeans/common.cuh"

using namespace hk;

// The first place whose sum is above `target`, or the last place.
__device__ u32 first_above(const double *sums, u32 count, double target) {
    u32 low = 0, high = count - 1;
    while (low < high) {
        const u32 middle = (low + high) / 2;
        if (fabs(sums[middle]) > target)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

__global__ void __launch_bounds__(KMEANS_MOST_CHUNKS)
    kmeans_draw(kmeans_masses masses, u64 random, u32 draws, const kmeans_report *report,
                const double *running, const u32 *list, const double *keys, u32 *drawn_rows,
                double *drawn_keys) {
    __shared__ double through_chunk[KMEANS_MOST_CHUNKS];
    const u32 chunks = (masses.count - 1) / masses.chunk + 1;
    const Prefix<double> prefix =
        block_prefix(threadIdx.x < chunks ? report->partial.sums[threadIdx.x] : 0);
    through_chunk[threadIdx.x] = prefix.through;
    __syncthreads();

    const u32 draw = blockIdx.x * blockDim.x + threadIdx.x;
    if (draw >= draws) return;
    u32 position;
    u64 index = draw;
    do {
        const u32 chunk =
            first_above(through_chunk, chunks, uniform(random, 2 * index) * prefix.total);
        const u32 first = chunk * masses.chunk;
        position =
            first + first_above(running + first, min(masses.chunk, masses.count - first),
                                uniform(random, 2 * index + 1) * report->partial.sums[chunk]);
        index += draws;
    } while (!(running[position] > 0));
    drawn_rows[draw] = row_of(list, position);
    if (keys) drawn_keys[draw] = keys[position];
}
