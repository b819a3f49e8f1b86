// Ends a product that was split along its depth: adds up the `count` contiguous partial results.
//
// Macros: ELEMENT and ENDING.
#include "ops/linalg/product.cuh"

using namespace hk;

__global__ void __launch_bounds__(LINALG_THREADS)
    join_splits(linalg_product product, const void *partials, i64 count, const void *addend,
                void *c, linalg_team teams) {
    const u64 size = product.batch.count * product.rows * product.columns;
    const Team team(teams, size);
    Sum sum[1] = {};
#pragma unroll 4
    for (i64 split = team.lane; split < count; split += team.size)
        sum[0] += static_cast<const Sum *>(partials)[split * size + team.item];
    team.add_up(sum);
    if (team.lane || team.is_spare) return;
    u64 index = team.item;
    const u64 column = take_digit<u64>(index, product.columns);
    const u64 row = take_digit<u64>(index, product.rows);
    Results(Part(product, index), c, addend).finish_and_store<1>(row, column, sum);
}
