// Gives the first element of each run in sorted rows the run's length, and the others 0.
#include "ops/sort/runs.cuh"

using namespace hk;

__global__ void __launch_bounds__(SORT_THREADS)
    measure_runs(const Key *sorted, u64 size, u64 row_length, i64 *lengths) {
    const u64 at = u64(blockIdx.x) * SORT_THREADS + threadIdx.x;
    if (at >= size) return;
    const u64 position = at % row_length;
    const Ordinal own = ordinal_of(sorted[at]);
    const auto in_run = [&](u64 offset) { return ordinal_of(sorted[at + offset]) == own; };
    const bool starts_run = position == 0 || !(ordinal_of(sorted[at - 1]) == own);
    lengths[at] = starts_run ? run_length(row_length - position, in_run) : 0;
}
