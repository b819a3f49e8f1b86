// Of equal keys, keeps the last and replaces the others by `nowhere`. It is launched twice.
//
// The table starts as zeros, and the first launch leaves in it, for each key, 1 + the last step
// that has it. A key is its own slot if `table_bits` is 0, and is hashed otherwise.
#include "lib/walk.cuh"
#include "ops/index/layout.cuh"

using namespace hk;

using Key = index_type<WIDE_INDEX>;

__global__ void __launch_bounds__(INDEX_THREADS)
    keep_last(void *all_keys, Key count, void *slots, int table_bits, bool is_first_launch,
              Key nowhere) {
    const Key from_end = Key(blockIdx.x) * INDEX_THREADS + threadIdx.x;
    if (from_end >= count) return;
    Key *const keys = static_cast<Key *>(all_keys), *const table = static_cast<Key *>(slots);

    // Late steps go first, so that most others see that they have lost without an atomic.
    const Key claim = count - from_end, key = keys[claim - 1];
    u64 slot = table_bits ? key * 0x9E3779B97F4A7C15 >> (64 - table_bits) : key;
    Key held;
    for (;; slot = (slot + 1) & ((u64(1) << table_bits) - 1)) {
        held = *static_cast<volatile Key *>(table + slot);
        if (!held) held = atomicCAS(table + slot, Key(0), claim);
        if (!held) return;
        if (!table_bits || keys[held - 1] == key) break;
    }
    if (is_first_launch && held < claim) atomicMax(table + slot, claim);
    if (!is_first_launch && held != claim) keys[claim - 1] = nowhere;
}
