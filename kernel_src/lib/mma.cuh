// Tensor-core instructions for sm_75 and later, in one shape: a warp multiplies 16 rows of A by 8
// rows of B over 32 bytes of each row.
#pragma once

#include "lib/types.cuh"

namespace hk {

template <class Element> struct Mma;

// A lane's four sums are at rows lane / 4 and lane / 4 + 8, columns 2 * (lane % 4) and the next.
template <> struct Mma<f16> {
    using Sum = float;

    static __device__ void accumulate(Sum (&sum)[4], const u32 (&a)[4], u32 b0, u32 b1) {
#if __CUDA_ARCH__ >= 800
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
        accumulate_half(sum, a[0], a[1], b0);
        accumulate_half(sum, a[2], a[3], b1);
#endif
    }

    static __device__ void accumulate_half(Sum (&sum)[4], u32 upper, u32 lower, u32 b) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
            "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
            : "r"(upper), "r"(lower), "r"(b));
    }
};

// For sm_80 and later.
template <> struct Mma<bf16> {
    using Sum = float;

    static __device__ void accumulate(Sum (&sum)[4], const u32 (&a)[4], u32 b0, u32 b1) {
        asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
    }
};

template <> struct Mma<i8> {
    using Sum = int;

    static __device__ void accumulate(Sum (&sum)[4], const u32 (&a)[4], u32 b0, u32 b1) {
#if __CUDA_ARCH__ >= 800
        asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
        accumulate_quarter(sum[0], sum[1], a[0], b0);
        accumulate_quarter(sum[2], sum[3], a[1], b0);
        accumulate_quarter(sum[0], sum[1], a[2], b1);
        accumulate_quarter(sum[2], sum[3], a[3], b1);
#endif
    }

    static __device__ void accumulate_quarter(Sum &left, Sum &right, u32 a, u32 b) {
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(left), "+r"(right)
            : "r"(a), "r"(b));
    }
};

// Loads four 8 x 16-byte matrices from shared memory. Each lane gives the address of one row.
__device__ inline void load_matrices(u32 (&matrices)[4], u32 shared_address) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
                 : "r"(shared_address)
                 : "memory");
}

} // namespace hk
