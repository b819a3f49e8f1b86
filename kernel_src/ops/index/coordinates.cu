// Writes the coordinates of the elements that a mask chooses.
#include "ops/index/chosen.cuh"

using namespace hk;

using Step = index_type<WIDE_INDEX>;

// The walk has the mask's axes, unmerged. Its strides say where each axis's coordinates begin, and
// those of consecutive elements lie `apart`.
__global__ void __launch_bounds__(INDEX_THREADS)
    coordinates(void *target, i64 apart, Walk<Step, MAX_RANK, 1> walk, const void *bits,
                const void *totals) {
    const Chosen chosen(bits, totals);
    for (int rank = threadIdx.x; rank < chosen.count; rank += INDEX_THREADS) {
        i64 *const outputs = static_cast<i64 *>(target) + (chosen.before + rank) * apart;
        Step step = chosen.step<Step>(rank);
#pragma unroll(MAX_RANK <= 4 ? MAX_RANK : 1)
        for (int axis = 0; axis < MAX_RANK && axis < int(walk.rank); axis++) {
            const Step outer = walk.axes[axis].extent.divide(step);
            outputs[walk.axes[axis].strides[0]] = step - outer * Step(walk.axes[axis].extent.value);
            step = outer;
        }
    }
}
