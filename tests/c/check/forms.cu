// One of each thing that the rewriting treats in its own way. It is assembled, and never run.
#include <assert.h>
#include <stdio.h>

struct Span {
    float *data;
    long long size;
    int steps[6];
};

__constant__ float weights[8];
__device__ float totals[8];

__device__ __noinline__ float by_value(Span span, int i) { return span.data[span.steps[i]]; }
__device__ __noinline__ float *advanced(float *pointer, int i) { return pointer + i; }
__device__ float (*reader)(Span, int) = by_value;

__global__ void spaces(Span span, const Span *spans, float **rows, int i) {
    __shared__ float front[64], back[64];
    extern __shared__ float extra[];
    float held[8];
    float *from = front, *to = back;
    for (int step = 0; step < i; step++) {
        held[step] = from[i] + from[i + 1] + weights[step] + extra[step];
        to[i] = rows[step][i];
        float *const was = from;
        from = to, to = was;
        __syncthreads();
    }
    atomicAdd(advanced(i ? totals : held, i), by_value(spans[i], i) + reader(span, i));
}

__global__ void services(char *text, int size) {
    assert(size > 0);
    if (size == 1) __trap();
    char *block = static_cast<char *>(malloc(size));
    block[threadIdx.x] = text[0];
    printf("%s", block);
    free(block);
}

__global__ void aligned_block(char *text, int size) {
    char *block = static_cast<char *>(__nv_aligned_device_malloc(size, 64));
    block[threadIdx.x] = text[0];
    text[1] = block[text[2]];
}

__global__ void matrices(const unsigned *in, unsigned *out, int bytes) {
    __shared__ alignas(16) unsigned tile[256];
    const unsigned row = static_cast<unsigned>(__cvta_generic_to_shared(tile + 4 * threadIdx.x));
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(row), "l"(in), "r"(bytes));
    asm volatile(
        "{ .reg .pred p; setp.eq.s32 p, %2, 0;"
        "cp.async.ca.shared.global [%0], [%1], 8, p; @p st.shared.u32 [%0], %2; }" ::"r"(row),
        "l"(in), "r"(bytes));
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(row));
#endif
    unsigned a[4];
    asm volatile("set.ge.f32.s32 %0, %1, 7;" : "=r"(out[1]) : "r"(bytes));
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a[0]) : "r"(row));
    out[0] = a[0];
    asm volatile("wmma.load.c.sync.aligned.row.m16n16k16.f16 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                 : "l"(in), "r"(bytes));
    *reinterpret_cast<uint4 *>(out) = {a[0], a[1], a[2], a[3]};
}

#if __CUDA_ARCH__ >= 900
__global__ __cluster_dims__(2) void neighbours(unsigned address, const int *in) {
    asm volatile("mapa.shared::cluster.u32 %0, %0, 1;" : "+r"(address));
    asm volatile("st.shared::cluster.u32 [%0], %1;" ::"r"(address), "r"(*in));
}
#endif
