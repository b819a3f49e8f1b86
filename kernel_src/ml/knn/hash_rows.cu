// Gives each row a tag: a hash of its values, and below that its index. Sorting the tags brings
// equal rows together, the lowest first.
//
// Macros: DATA, an hk_dtype.
#include "ml/knn/common.cuh"

using namespace hk;
using Data = type_of<DATA>;

// Each bit of the result depends on all bits of the value and of its feature's number.
__device__ u64 scramble(double value, u32 feature) {
    u64 bits = __double_as_longlong(value) + (feature + 1) * 0x9E3779B97F4A7C15;
    for (int turn = 0; turn < 2; turn++) bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9;
    return bits;
}

__global__ void __launch_bounds__(256)
    knn_hash_rows(ml_problem problem, const Data *data, u64 *tags) {
    const LaneGroup group{problem.lanes};
    for_each_row(problem.rows, group.size, [&](u32 index, bool is_real) {
        const Row row(data, is_real ? index : 0, problem.features);
        u64 hash = 0;
        for (u32 first = 4 * group.lane(); first < row.length; first += 4 * group.size) {
            const Vector<double, 4> values = row.quad(first);
#pragma unroll
            for (u32 i = 0; i < 4; i++) hash += scramble(values.at[i], first + i);
        }
        hash = group.sum(hash);
        if (is_real && group.lane() == 0) tags[index] = hash >> 32 << 32 | index;
    });
}
