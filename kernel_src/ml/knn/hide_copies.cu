// Marks the rows that match_copies.cu found to be spare, and counts them. If there are biases,
// such a row gets the lowest.
//
// Macros: FILTER.
#include "lib/block.cuh"
#include "ml/common/packing.cuh"
#include "ml/knn/common.cuh"

using namespace hk;
using Sum = Packed<PackedElement<FILTER>>::Sum;

__global__ void __launch_bounds__(256)
    knn_hide_copies(ml_problem problem, const u32 *leaders, const u32 *spoiled, bool *hidden,
                    void *biases, knn_report *report) {
    // An integer product is at most 2^30, so this cannot wrap around.
    const Sum lowest = is_same<Sum, int> ? -0x1p30 : -infinity();
    u32 count = 0;
    for_each_row(problem.rows, 1, [&](u32 position, bool is_real) {
        if (!is_real) return;
        const u32 row = biases ? row_at(problem.order, position) : position, leader = leaders[row];
        const bool is_spare = leader != KNN_NO_LEADER && !spoiled[leader];
        hidden[row] = is_spare;
        count += is_spare;
        if (biases && is_spare) static_cast<Sum *>(biases)[position] = lowest;
    });
    add_for_warp(&report->hidden, count);
}
