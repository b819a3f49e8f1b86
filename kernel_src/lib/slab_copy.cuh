// Moves a slab, `Bytes` bytes from each of `Rows` rows, from global to shared memory while the
// block computes: by cp.async on sm_80 and later, else through registers.
#pragma once

#include "lib/types.cuh"

namespace hk {

// Where a row's 16-byte chunk lies in a slab. The XOR puts the same chunk of eight neighbouring
// rows, which ldmatrix reads together, in different banks.
template <int Bytes> __device__ u32 swizzled(u32 row, u32 chunk) {
    return row * Bytes + (chunk ^ (row * Bytes / 128 % (Bytes / 16))) * 16;
}

template <int Rows, int Bytes, int Threads> class SlabCopy {
    static constexpr int chunks_per_row = Bytes / 16;
    static constexpr int rows_per_pass = Threads / chunks_per_row;
    static constexpr int passes = (Rows + rows_per_pass - 1) / rows_per_pass;
    static_assert(rows_per_pass % 8 == 0, "each pass must repeat the swizzle");
    static_assert(Rows < rows_per_pass || Rows % rows_per_pass == 0, "passes must be whole");

    const u32 row = threadIdx.x % Threads / chunks_per_row;
    const u32 chunk = threadIdx.x % chunks_per_row;
#if __CUDA_ARCH__ < 800
    uint4 held[passes];
#endif

    __device__ bool takes_part() const { return Rows >= rows_per_pass || row < Rows; }

    __device__ u32 target(u32 slab, int pass) const {
        return slab + swizzled<Bytes>(row, chunk) + pass * rows_per_pass * Bytes;
    }

    __device__ void start_pass(u32 slab, int pass, const void *from) {
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                     :
                     : "r"(target(slab, pass)), "l"(__cvta_generic_to_global(from))
                     : "memory");
#else
        held[pass] = __ldg(static_cast<const uint4 *>(from));
#endif
    }

  public:
    // `source(row, byte)` gives the global address of that part of the slab.
    template <class Source> __device__ void start(u32 slab, Source source) {
        if (!takes_part()) return;
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            start_pass(slab, pass, source(row + pass * rows_per_pass, chunk * 16));
    }

    // For rows that take a load to find: where this thread's part of their first slab lies.
    struct Sources {
        const u8 *of_pass[passes];
    };

    template <class RowAt> __device__ Sources locate(RowAt row_at) const {
        static_assert(Rows >= rows_per_pass);
        Sources sources;
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            sources.of_pass[pass] = row_at(row + pass * rows_per_pass) + chunk * 16;
        return sources;
    }

    __device__ void start(u32 slab, const Sources &sources, u32 byte) {
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            start_pass(slab, pass, sources.of_pass[pass] + byte);
    }

    // Call this as late as possible after start.
    __device__ void finish(u32 slab) const {
#if __CUDA_ARCH__ < 800
        if (!takes_part()) return;
#pragma unroll
        for (int pass = 0; pass < passes; pass++)
            asm volatile("st.shared.v4.b32 [%0], {%1,%2,%3,%4};"
                         :
                         : "r"(target(slab, pass)), "r"(held[pass].x), "r"(held[pass].y),
                           "r"(held[pass].z), "r"(held[pass].w)
                         : "memory");
#endif
    }
};

__device__ inline void prefetch_to_l2(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

__device__ inline void close_copy_group() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all but this thread's newest `Pending` groups.
template <int Pending> __device__ void await_copy_groups() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" : : "n"(Pending) : "memory");
#endif
}

} // namespace hk
