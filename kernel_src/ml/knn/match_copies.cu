// Compares each row with its leader, the first that has its hash. A row that equals the leader and
// has `kept` rows before it gets the leader's place. If one of those differs from the leader, the
// place is spoiled.
//
// Macros: DATA, an hk_dtype.
#include "ml/knn/common.cuh"

using namespace hk;
using Data = type_of<DATA>;

__device__ u32 place_of_leader(const u64 *sorted_tags, u32 place) {
    const u64 least = sorted_tags[place] >> 32 << 32;
    if (place == 0 || sorted_tags[place - 1] < least) return place;
    u32 low = 0;
    while (low < place) {
        const u32 middle = low + (place - low) / 2;
        if (sorted_tags[middle] < least)
            low = middle + 1;
        else
            place = middle;
    }
    return place;
}

// `leaders` is by row, and has KNN_NO_LEADER for the rest. `spoiled` is by place, and zeroed
// before.
__global__ void __launch_bounds__(256)
    knn_match_copies(ml_problem problem, u32 kept, const Data *data, const u64 *sorted_tags,
                     u32 *leaders, u32 *spoiled) {
    const LaneGroup group{problem.lanes};
    for_each_row(problem.rows, group.size, [&](u32 index, bool is_real) {
        const u32 place = is_real ? index : 0, leader = place_of_leader(sorted_tags, place);
        const u32 own = sorted_tags[place];
        const Row row(data, own, problem.features),
            first_row(data, u32(sorted_tags[leader]), problem.features);
        bool differs = false;
        for (u32 first = 4 * group.lane(); place != leader && first < row.length;
             first += 4 * group.size) {
            const Vector<double, 4> x = row.quad(first), y = first_row.quad(first);
#pragma unroll
            for (int i = 0; i < 4; i++) differs |= x.at[i] != y.at[i];
        }
        differs = group.any(differs);
        if (!is_real || group.lane() != 0) return;
        const bool is_late = place - leader >= kept;
        leaders[own] = is_late && !differs ? leader : u32(KNN_NO_LEADER);
        if (!is_late && differs) atomicOr(spoiled + leader, 1);
    });
}
