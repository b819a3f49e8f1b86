// The tensor-core instruction of sm_90a. A group of four warps multiplies 64 rows of A by 64, 128
// or 256 rows of B over 32 bytes of each row. It reads both from shared memory, and runs on while
// the warps do other work. A warp has 16 of the rows, with its sums laid out as Mma's.
#pragma once

#include "lib/tile_layout.cuh"
#include "lib/types.cuh"

namespace hk {

// Describes rows that lie in a slab as `swizzled` puts them. The hardware swizzles by the bits of
// the address, so the slab must be aligned to eight of its rows. A slab that lies `Across` is a run
// of squares, each of them transposed.
template <int SlabBytes, bool Across = false> struct Operand {
    static_assert(!Across || SlabBytes == 2 * TILE_ACROSS_SIDE);
    static constexpr u64 swizzle = SlabBytes == 128 ? 1 : SlabBytes == 64 ? 2 : 3;
    static constexpr u64 between_eights = 8 * SlabBytes / 16;
    static constexpr u32 between_squares = Across ? TILE_ACROSS_SIDE * SlabBytes / 16 : 1;
    u32 low_word;

    __device__ explicit Operand(u32 shared_address)
        : low_word(between_squares << 16 | shared_address / 16) {}

    // From a multiple of 64 rows on, and for the 32 bytes of each that are number `step`.
    __device__ Operand at(int row, int step) const {
        Operand moved = *this;
        moved.low_word += (row * SlabBytes + step * (Across ? 16 * SlabBytes : 32)) / 16;
        return moved;
    }

    __device__ u64 description() const { return swizzle << 62 | between_eights << 32 | low_word; }
};

// clang-format off
#define HK_TEN(tens) ",%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4," \
                      "%" #tens "5,%" #tens "6,%" #tens "7,%" #tens "8,%" #tens "9"
#define HK_FIRST_30 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9" HK_TEN(1) HK_TEN(2)
#define HK_FIRST_60 HK_FIRST_30 HK_TEN(3) HK_TEN(4) HK_TEN(5)
#define HK_FIRST_120 HK_FIRST_60 HK_TEN(6) HK_TEN(7) HK_TEN(8) HK_TEN(9) HK_TEN(10) HK_TEN(11)

#define HK_FRAGMENT(kind, n) kind(sums[n][0]), kind(sums[n][1]), kind(sums[n][2]), kind(sums[n][3])
#define HK_TWO(kind, n) HK_FRAGMENT(kind, n), HK_FRAGMENT(kind, n + 1)
#define HK_EIGHT(kind, n) HK_TWO(kind, n), HK_TWO(kind, n + 2), HK_TWO(kind, n + 4), HK_TWO(kind, n + 6)

#define HK_GROUP_MMA(columns, types, operands, ...) \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns types " " operands ";" : __VA_ARGS__ \
                 : "l"(a.description()), "l"(b.description()), "n"(int(AcrossA)), "n"(int(AcrossB)))

// `ending(x, y)` has the last operands, given those that say whether A and B lie across.
#define HK_GROUP_MMA_OF(types, kind, ending) \
    if constexpr (Fragments == 8) \
        HK_GROUP_MMA(64, types, "{" HK_FIRST_30 ",%30,%31}, %32, %33" ending(34, 35), \
                     HK_EIGHT(kind, 0)); \
    else if constexpr (Fragments == 16) \
        HK_GROUP_MMA(128, types, "{" HK_FIRST_60 ",%60,%61,%62,%63}, %64, %65" ending(66, 67), \
                     HK_EIGHT(kind, 0), HK_EIGHT(kind, 8)); \
    else \
        HK_GROUP_MMA(256, types, "{" HK_FIRST_120 ",%120,%121,%122,%123,%124,%125,%126,%127}" \
                     ", %128, %129" ending(130, 131), \
                     HK_EIGHT(kind, 0), HK_EIGHT(kind, 8), HK_EIGHT(kind, 16), HK_EIGHT(kind, 24))
#define HK_FLOAT_ENDING(x, y) ", 1, 1, 1, %" #x ", %" #y
#define HK_INTEGER_ENDING(x, y) ", 1"
// clang-format on

template <class Element, class Sum, int Fragments, int SlabBytes, bool AcrossA, bool AcrossB>
__device__ void start_group_product(Sum (&sums)[Fragments][4], Operand<SlabBytes, AcrossA> a,
                                    Operand<SlabBytes, AcrossB> b) {
    static_assert(Fragments == 8 || Fragments == 16 || Fragments == 32, "no such instruction");
    if constexpr (is_same<Element, f16>) {
        HK_GROUP_MMA_OF("k16.f32.f16.f16", "+f", HK_FLOAT_ENDING);
    } else if constexpr (is_same<Element, bf16>) {
        HK_GROUP_MMA_OF("k16.f32.bf16.bf16", "+f", HK_FLOAT_ENDING);
    } else {
        HK_GROUP_MMA_OF("k32.s32.s8.s8", "+r", HK_INTEGER_ENDING);
    }
}

// The compiler does not know that a product outlasts its instruction. This keeps it from moving
// other uses of the sums past a fence or a wait.
template <class Sum, int A, int B> __device__ void pin(Sum (&sums)[A][B][4]) {
#pragma unroll
    for (int i = 0; i < A * B * 4; i++) {
        Sum &sum = sums[i / 4 / B][i / 4 % B][i % 4];
        if constexpr (is_same<Sum, float>)
            asm volatile("" : "+f"(sum) : : "memory");
        else
            asm volatile("" : "+r"(sum) : : "memory");
    }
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
