// The tensor-core instruction of sm_90a. A group of four warps multiplies 64 rows of A by 64, 128
// or 256 rows of B over 32 bytes of each row. It reads both from shared memory, and runs on while
// the warps do other work. A warp has 16 of the rows, with its sums laid out as Mma's.
#pragma once

#include "lib/types.cuh"

namespace hk {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool has_group_mma = true;
#else
constexpr bool has_group_mma = false;
#endif

// Describes rows that lie in a slab as `swizzled` puts them. The hardware swizzles by the bits of
// the address, so the slab must be aligned to eight of its rows.
template <int SlabBytes> __device__ u64 describe_rows(u32 shared_address) {
    constexpr u64 swizzle = SlabBytes == 128 ? 1 : SlabBytes == 64 ? 2 : 3;
    constexpr u64 between_eights = 8 * SlabBytes / 16, unused_offset = 1;
    return swizzle << 62 | between_eights << 32 | unused_offset << 16 | shared_address / 16;
}

// clang-format off
#define HK_TEN(tens) ",%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4," \
                      "%" #tens "5,%" #tens "6,%" #tens "7,%" #tens "8,%" #tens "9"
#define HK_FIRST_30 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9" HK_TEN(1) HK_TEN(2)
#define HK_FIRST_60 HK_FIRST_30 HK_TEN(3) HK_TEN(4) HK_TEN(5)
#define HK_FIRST_120 HK_FIRST_60 HK_TEN(6) HK_TEN(7) HK_TEN(8) HK_TEN(9) HK_TEN(10) HK_TEN(11)

#define HK_FRAGMENT(n) "+f"(sums[n][0]), "+f"(sums[n][1]), "+f"(sums[n][2]), "+f"(sums[n][3])
#define HK_FOUR(n) HK_FRAGMENT(n), HK_FRAGMENT(n + 1), HK_FRAGMENT(n + 2), HK_FRAGMENT(n + 3)
#define HK_EIGHT(n) HK_FOUR(n), HK_FOUR(n + 4)

#define HK_GROUP_MMA(shape, type, operands, ...) \
    asm volatile("wgmma.mma_async.sync.aligned." shape ".f32." type "." type " " operands \
                 ", 1, 1, 1, 0, 0;" : __VA_ARGS__ : "l"(a), "l"(b))

#define HK_GROUP_MMA_OF(type) \
    if constexpr (Fragments == 8) \
        HK_GROUP_MMA("m64n64k16", type, "{" HK_FIRST_30 ",%30,%31}, %32, %33", HK_EIGHT(0)); \
    else if constexpr (Fragments == 16) \
        HK_GROUP_MMA("m64n128k16", type, "{" HK_FIRST_60 ",%60,%61,%62,%63}, %64, %65", \
                     HK_EIGHT(0), HK_EIGHT(8)); \
    else \
        HK_GROUP_MMA("m64n256k16", type, \
                     "{" HK_FIRST_120 ",%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129", \
                     HK_EIGHT(0), HK_EIGHT(8), HK_EIGHT(16), HK_EIGHT(24))
// clang-format on

// `a` and `b` come from describe_rows.
template <class Element, int Fragments>
__device__ void start_group_product(float (&sums)[Fragments][4], u64 a, u64 b) {
    static_assert(Fragments == 8 || Fragments == 16 || Fragments == 32, "no such instruction");
    if constexpr (is_same<Element, f16>) {
        HK_GROUP_MMA_OF("f16");
    } else {
        HK_GROUP_MMA_OF("bf16");
    }
}

// The compiler does not know that a product outlasts its instruction. This keeps it from moving
// other uses of the sums past a fence or a wait.
template <int A, int B> __device__ void pin(float (&sums)[A][B][4]) {
#pragma unroll
    for (int i = 0; i < A * B * 4; i++)
        asm volatile("" : "+f"(sums[i / 4 / B][i / 4 % B][i % 4]) : : "memory");
}

// Shows this thread's writes to shared memory to the products that follow a barrier.
__device__ inline void publish_to_products() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void open_product_group() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void close_product_group() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but this warp's newest `Pending` groups.
template <int Pending> __device__ void await_product_groups() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" : : "n"(Pending) : "memory");
}

} // namespace hk
