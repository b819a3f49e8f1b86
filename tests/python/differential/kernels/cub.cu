// CUB's block primitives.

// First, or CUDA 12's version of it includes parts of Thrust that NVRTC cannot compile.
#include <cub/block/block_load.cuh>

#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "corpus.cuh"

constexpr int ITEMS = 4;

template <class Primitive> __device__ Primitive make() {
    __shared__ typename Primitive::TempStorage storage;
    __syncthreads();
    return Primitive(storage);
}

template <class T> __device__ void put_items(Table &t, const T (&items)[ITEMS]) {
    for (T item : items) t.put(item);
}

CASE(block_reduce) {
    using Raking = cub::BlockReduce<u64, BLOCK, cub::BLOCK_REDUCE_RAKING>;
    u32 sum = make<cub::BlockReduce<u32, BLOCK>>().Sum(t.word(0));
    u64 most = make<Raking>().Reduce(
        t.wide(1), [](u64 a, u64 b) { return a > b ? a : b; }, 100);
    float real = make<cub::BlockReduce<float, BLOCK>>().Sum((float)(t.word(2) % 1000));
    if (t.tid != 0) return;
    t.put(sum);
    t.put(most);
    t.put_real(real);
}

CASE(block_scan) {
    u32 items[ITEMS] = {t.word(0), t.word(1), t.word(2), t.word(3)}, total;
    make<cub::BlockScan<u32, BLOCK>>().ExclusiveSum(items, items, total);
    put_items(t, items);
    t.put(total);
    double real = t.word(4);
    make<cub::BlockScan<double, BLOCK, cub::BLOCK_SCAN_WARP_SCANS>>().InclusiveSum(real, real);
    t.put_real(real);
}

CASE(block_radix_sort) {
    float keys[ITEMS];
    u32 values[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        keys[i] = (int)t.word(i) % 200;
        values[i] = t.tid * ITEMS + i;
    }
    make<cub::BlockRadixSort<float, BLOCK, ITEMS, u32>>().SortDescending(keys, values);
    for (float key : keys) t.put_real(key);
    put_items(t, values);
}

CASE(block_load_and_discontinuity) {
    u64 items[ITEMS];
    int heads[ITEMS];
    make<cub::BlockLoad<u64, BLOCK, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>>().Load(t.in, items, 500,
                                                                                   0ull);
    put_items(t, items);
    auto differ = [](u64 a, u64 b) { return a % 2 != b % 2; };
    make<cub::BlockDiscontinuity<u64, BLOCK>>().FlagHeads(heads, items, differ);
    put_items(t, heads);
}

CASE(block_histogram) {
    __shared__ u32 counts[BLOCK];
    unsigned char samples[ITEMS];
    for (int i = 0; i < ITEMS; i++) samples[i] = t.word(i) % BLOCK;
    make<cub::BlockHistogram<unsigned char, BLOCK, ITEMS, BLOCK>>().Histogram(samples, counts);
    __syncthreads();
    t.put(counts[t.tid]);
}
