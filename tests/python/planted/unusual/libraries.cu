// Correct kernels on CUDA's own libraries, launched as those of pointers.cu are.
#include <type_traits>

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda_fp16.h>

#define KERNEL(name) __global__ void name(const int *x, int *out, int n)
#define T int(threadIdx.x)

namespace cg = cooperative_groups;

KERNEL(cub_collectives) {
    using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<int, 64, 2>;
    using Scan = cub::BlockScan<int, 64>;
    using Reduce = cub::BlockReduce<int, 64>;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
        Scan::TempStorage scan;
        Reduce::TempStorage reduce;
    } storage;
    int items[2];
    Load(storage.load).Load(x, items, n, -1);
    __syncthreads();
    Sort(storage.sort).SortDescending(items);
    __syncthreads();
    Scan(storage.scan).InclusiveSum(items[0], items[0]);
    __syncthreads();
    int total = Reduce(storage.reduce).Sum(items[1], n - 20);
    out[T] = T == 0 ? total : items[0];
}

KERNEL(groups) {
    __shared__ __align__(16) int tile[64];
    cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, tile, x, n * sizeof(int));
    cg::wait(block);
    out[T] = cg::reduce(cg::tiled_partition<16>(block), tile[63 - T], cg::plus<int>());
}

KERNEL(small_atomics) {
    atomicAdd(reinterpret_cast<__half *>(out) + T % 5, __half(1));
    cuda::atomic_ref<int, cuda::thread_scope_block>(out[63]).fetch_add(x[T]);
    cuda::atomic_ref<short, cuda::thread_scope_device>(reinterpret_cast<short *>(out)[21])
        .fetch_add(1);
}
