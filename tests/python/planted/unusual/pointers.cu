// Correct kernels whose pointer arithmetic could mislead a checker. Each takes n = 64 inputs, and
// runs as one block of 64 threads.
#include <cstdint>

#define KERNEL(name) __global__ void name(const int *x, int *out, int n)
#define T int(threadIdx.x)

KERNEL(end_pointer) {
    int sum = 0;
    for (const int *end = x + n; end != x + T;) sum += *--end;
    out[T] = sum;
}

KERNEL(one_based) {
    const int *from_one = x - 1;
    out[T] = from_one[T + 1];
}

KERNEL(stored_end_pointer) {
    __shared__ const int *end;
    if (T == 0) end = x + n;
    __syncthreads();
    out[T] = end[-1 - T];
}

KERNEL(same_place_in_another) {
    const int *best = x + T;
    for (const int *p = x + T; p < x + n; p++)
        if (*p % 7 > *best % 7) best = p;
    atomicAdd(out + (best - x), 1);
}

KERNEL(rebased) {
    uintptr_t distance = uintptr_t(out) - uintptr_t(x);
    for (const int *p = x + T; p < x + n; p += blockDim.x)
        *reinterpret_cast<int *>(uintptr_t(p) + distance) = *p;
}

KERNEL(xor_swap) {
    uintptr_t at = uintptr_t(x), both = uintptr_t(x) ^ uintptr_t(out);
    int value = 0;
#pragma unroll 1
    for (int step = 0; step < n / 32; step++, at ^= both) {
        if (step % 2)
            reinterpret_cast<int *>(at)[T] = value;
        else
            value = reinterpret_cast<int *>(at)[T];
    }
}

KERNEL(rounded_addresses) {
    uintptr_t byte = uintptr_t(x) + 3 * T;
    int down = *reinterpret_cast<const int *>(byte & ~uintptr_t(3));
    int up = *reinterpret_cast<const int *>((byte + 15) / 16 * 16);
    int cut = *reinterpret_cast<const int *>(byte - byte % 12 % 4);
    out[T] = down + up + cut;
}

KERNEL(tagged_pointer) {
    volatile uintptr_t tagged = uintptr_t(x + T) | 1 | uintptr_t(T) << 56;
    out[T] = *reinterpret_cast<const int *>(tagged << 8 >> 8 & ~uintptr_t(1));
}

KERNEL(shuffled_pointer) {
    out[T] = 5;
    __syncwarp();
    const int *mine = T % 2 ? x + T : out + T;
    int value = *reinterpret_cast<const int *>(__shfl_xor_sync(~0u, uintptr_t(mine), 1));
    __syncwarp();
    out[T] = value;
}

KERNEL(lower_pointer) {
    out[T] = x[T];
    out[T] +=
        min(uintptr_t(x), uintptr_t(out)) ? ((const int *)max(uintptr_t(x), uintptr_t(out)))[T] : 0;
}

__constant__ int fixed[4] = {1, 2, 3, 4};
__device__ int stored[4] = {5, 6, 7, 8};
__device__ int *stored_end = stored + 4;

KERNEL(any_space) {
    __shared__ int tile[4];
    int own[4] = {n, n + 1, n + 2, n + 3};
    if (T < 4) tile[T] = -T;
    __syncthreads();
    const int *tables[] = {x, tile, own, fixed, stored};
    out[T] = tables[T % 5][T % 4] + stored_end[-1 - T % 4];
}

KERNEL(selected_space) {
    __shared__ int tile[64];
    tile[T] = -T;
    int own[4] = {n, n + 1, n + 2, n + 3};
    const int *from = T % 3 == 0 ? x + T : T % 3 == 1 ? tile + T : own + T % 4;
    out[T] = *from;
}

KERNEL(swapped_shared) {
    __shared__ int a[64], b[64];
    int *from = a, *to = b;
    from[T] = x[T];
    for (int step = 1; step < n; step *= 2) {
        __syncthreads();
        to[T] = from[T] + (T >= step ? from[T - step] : 0);
        int *spare = from;
        from = to, to = spare;
    }
    out[T] = from[T];
}

KERNEL(swapped_local) {
    int a[9], b[9];
    int *from = a, *to = b;
    for (int i = 0; i < 9; i++) a[i] = x[i] + T;
    for (int step = 0; step < n / 13; step++) {
        for (int i = 0; i < 9; i++) to[i] = from[(i + T) % 9] + i;
        int *spare = from;
        from = to, to = spare;
    }
    out[T] = from[T % 9];
}

KERNEL(backwards_local) {
    int a[8], b[8], c[8];
    for (int i = 0; i < 8; i++) a[i] = i, b[i] = x[i], c[i] = n * i;
    int sum = 0;
#pragma unroll 1
    for (int i = 1; i <= n / 8; i++) sum += a[8 - i] + b[i - 1] * c[8 - i];
    out[T] = sum + (b + 8)[-1 - T % 8] + c[T % 8 + n - 64];
}

KERNEL(local_struct) {
    struct {
        int head;
        int rows[3][5];
        short tail[4];
    } record;
    record.head = n;
    for (int i = 0; i < 15; i++) record.rows[i / 5][i % 5] = x[i];
    for (int i = 0; i < 4; i++) record.tail[i] = i;
    int sum = 0;
#pragma unroll 1
    for (int i = 0; i < n + 8; i++) sum += reinterpret_cast<unsigned char *>(&record)[i];
    out[T] = sum + record.rows[T % 3][T % 5] + record.tail[T % 4];
}

KERNEL(scopes_share_a_slot) {
    int sum = 0;
    {
        int small[4];
        for (int i = 0; i < 4; i++) small[i] = x[i];
        sum += small[T % 4];
    }
    {
        int large[24];
        for (int i = 0; i < 24; i++) large[i] = x[i] + sum;
        sum += large[T % 24];
    }
    out[T] = sum;
}

KERNEL(carved_dynamic) {
    extern __shared__ char arena[];
    extern __shared__ int same_arena[];
    __shared__ int fixed_part[64];
    double *wide = reinterpret_cast<double *>((uintptr_t(arena) + 4 * n + 1 + 63) & ~uintptr_t(63));
    same_arena[T] = x[T], wide[T] = T, fixed_part[T] = 1;
    __syncthreads();
    out[T] = reinterpret_cast<int *>(arena)[63 - T] + int(wide[63 - T]) + fixed_part[63 - T];
}

// ptxas gets this wrong without the checks, so it is compared with known values instead.
__global__ void floating_set(const int *x, int *out, int) {
    unsigned single = 0, guarded = 5;
    unsigned short half = 0;
    asm("set.ge.f32.s32 %0, %1, 20;" : "=r"(single) : "r"(x[T]));
    asm("set.lt.f16.f32 %0, %1, %2;" : "=h"(half) : "f"(float(x[T])), "f"(40.0f));
    asm("{ .reg .pred p; setp.lt.s32 p, %1, 9; @p set.gt.and.f32.s32 %0, %1, 3, p; }"
        : "+r"(guarded)
        : "r"(x[T]));
    out[T] = int(single + half + (guarded >> 8) + guarded % 8);
}

KERNEL(inline_assembly) {
    __shared__ int tile[64];
    int value = 0;
    asm volatile("{ .reg .pred p; .reg .u64 a; setp.lt.s32 p, %2, %3; mad.wide.s32 a, %2, 4, %1;"
                 "@p ld.global.s32 %0, [a]; }"
                 : "+r"(value)
                 : "l"(x), "r"(2 * T), "r"(n));
    asm volatile("prefetch.global.L2 [%0];" ::"l"(x + n + T));
    unsigned slot = __cvta_generic_to_shared(tile);
    asm volatile("st.shared.s32 [%0+-4], %1;" ::"r"(slot + (4 * T ^ 16) + 4), "r"(value)
                 : "memory");
    __syncthreads();
    asm volatile("{ .reg .u64 a; .reg .u32 lo, hi; mov.b64 {lo, hi}, %0; add.cc.u32 lo, lo, %2;"
                 "addc.u32 hi, hi, 0; mov.b64 a, {lo, hi}; st.s32 [a], %1; }" ::"l"(out),
                 "r"(tile[T]), "r"(4 * T)
                 : "memory");
}

KERNEL(carry_across_a_load) {
    asm volatile("{ .reg .u32 a, b; add.cc.u32 a, %2, 0xfffffff0; ld.u32 b, [%1];"
                 "addc.u32 %0, b, 0; }"
                 : "=r"(out[T])
                 : "l"(x + T), "r"(T));
}

KERNEL(byte_atomic) {
    uintptr_t byte = uintptr_t(out) + 3 * T;
    atomicOr(reinterpret_cast<unsigned *>(byte & ~uintptr_t(3)), x[T] << byte % 4 * 8);
    atomicCAS(reinterpret_cast<unsigned short *>(out + 48) + T / 2, 0, T / 2);
}

KERNEL(long_loop) {
    int sum = 0;
    for (int i = 0; i < 50 * n; i++) sum += x[(i + T) % n];
    out[T] = sum;
}
