// Sorts rows of a few keys, as many as fit in a block. A thread has one key, and its place is the
// number of keys in its row that come before it.
#include "ops/sort/order.cuh"

using namespace hk;

// `indices` may be null.
__global__ void __launch_bounds__(SORT_THREADS)
    sort_tiny(const Key *rows, u32 length, u64 row_count, bool descending, Key *values,
              i64 *indices) {
    __shared__ Ordinal ordinals[SORT_THREADS];
    const u32 per_block = SORT_THREADS / length * length, position = threadIdx.x % length;
    const u64 at = u64(blockIdx.x) * per_block + threadIdx.x;
    const bool has_key = threadIdx.x < per_block && at < row_count * length;
    const Key key = has_key ? rows[at] : Key();
    const Ordinal own = Order(descending)(key);
    ordinals[threadIdx.x] = own;
    __syncthreads();
    if (!has_key) return;

    const Ordinal *row = ordinals + (threadIdx.x - position);
    u32 place = 0;
#pragma unroll 4
    for (u32 i = 0; i < length; i++) place += i < position ? !(own < row[i]) : row[i] < own;
    values[at - position + place] = key;
    if (indices) indices[at - position + place] = position;
}
