// wmma in every shape and type. A fragment's layout is private to the device, so matrices go in and
// out through memory. They hold small whole numbers, whose products and sums are exact.
#include <mma.h>

#include "corpus.cuh"

using namespace nvcuda::wmma;

constexpr int STRIDE = 32; // elements from one row or column to the next
constexpr int SIZE = STRIDE * STRIDE;

__shared__ __align__(32) char matrices[3][SIZE * sizeof(double)];

template <class T> __device__ void fill_matrix(Table &t, T *matrix, u32 seed) {
    for (u32 i = t.tid; i < SIZE; i += BLOCK)
        matrix[i] = T(float(int(t.wide(seed) >> i / BLOCK * 3 & 7) - 3));
}

template <> __device__ void fill_matrix(Table &t, signed char *matrix, u32 seed) {
    memcpy(matrix + 8 * t.tid, t.in + cell(seed), 8);
}

template <> __device__ void fill_matrix(Table &t, unsigned char *matrix, u32 seed) {
    fill_matrix(t, (signed char *)matrix, seed);
}

// `Stored` is what memory holds, and `Element` what the fragment is declared with.
template <int M, int N, int K, class Stored, class Sum, class LayoutA, class LayoutB,
          class Element = Stored>
__device__ void put_product(Table &t, layout_t sum_layout) {
    Stored *a = (Stored *)matrices[0], *b = (Stored *)matrices[1];
    Sum *c = (Sum *)matrices[2];
    __syncthreads();
    fill_matrix(t, a, 0);
    fill_matrix(t, b, 1);
    fill_matrix(t, c, 2);
    __syncthreads();
    if (t.warp == 1) {
        fragment<matrix_a, M, N, K, Element, LayoutA> left;
        fragment<matrix_b, M, N, K, Element, LayoutB> right;
        fragment<accumulator, M, N, K, Sum> sum;
        load_matrix_sync(left, a, STRIDE);
        load_matrix_sync(right, b, STRIDE);
        load_matrix_sync(sum, c, STRIDE, sum_layout);
        mma_sync(sum, left, right, sum);
        for (auto &x : sum.x) x = x + x;
        __syncwarp();
        store_matrix_sync(c, sum, STRIDE, sum_layout);
    }
    __syncthreads();
    u64 digest = 0;
    for (u32 i = t.tid; i < SIZE; i += BLOCK) digest = digest * 1000003 + (int)(float)c[i];
    t.put(digest);
}

template <int M, int N, int K, class Stored, class Sum, class Element = Stored>
__device__ void put_layouts(Table &t) {
    put_product<M, N, K, Stored, Sum, row_major, col_major, Element>(t, mem_row_major);
    put_product<M, N, K, Stored, Sum, col_major, row_major, Element>(t, mem_col_major);
}

template <class Stored, class Sum> __device__ void put_shapes(Table &t) {
    put_layouts<16, 16, 16, Stored, Sum>(t);
    put_layouts<32, 8, 16, Stored, Sum>(t);
    put_layouts<8, 32, 16, Stored, Sum>(t);
}

CASE(wmma_f16) { put_shapes<half, half>(t); }
CASE(wmma_f16_into_f32) { put_shapes<half, float>(t); }
CASE(wmma_s8) { put_shapes<signed char, int>(t); }
CASE(wmma_u8) { put_shapes<unsigned char, int>(t); }

CASE(wmma_in_global_memory) {
    if (t.warp != 0 || blockIdx.x != 0) return;
    fragment<matrix_a, 16, 16, 16, signed char, row_major> left;
    fragment<matrix_b, 16, 16, 16, signed char, row_major> right;
    fragment<accumulator, 16, 16, 16, int> sum;
    load_matrix_sync(left, (const signed char *)t.in, 48);
    load_matrix_sync(right, (const signed char *)t.in + 1024, 16);
    fill_fragment(sum, 0x7fffc000);
    mma_sync(sum, left, right, sum, true);
    store_matrix_sync((int *)t.out, sum, 24, mem_row_major);
}

// Elements narrower than a byte have one layout, and their strides count elements.
template <class Element, int K> __device__ void store_narrow_product(Table &t) {
    if (blockIdx.x != 0) return;
    fragment<matrix_a, 8, 8, K, Element, row_major> left;
    fragment<matrix_b, 8, 8, K, Element, col_major> right;
    fragment<accumulator, 8, 8, K, int> sum;
    load_matrix_sync(left, t.in + 64 * t.warp, 2 * K);
    load_matrix_sync(right, t.in + 512, K);
    fill_fragment(sum, 9);
    if constexpr (K == 128)
        bmma_sync(sum, left, right, sum);
    else
        mma_sync(sum, left, right, sum);
    store_matrix_sync((int *)t.out + 64 * t.warp, sum, 8, mem_col_major);
}

CASE(wmma_s4) { store_narrow_product<experimental::precision::s4, 32>(t); }
CASE(wmma_u4) { store_narrow_product<experimental::precision::u4, 32>(t); }
CASE(wmma_b1) { store_narrow_product<experimental::precision::b1, 128>(t); }

#if __CUDA_ARCH__ >= 800
CASE(wmma_bf16) { put_shapes<__nv_bfloat16, float>(t); }
CASE(wmma_tf32) { put_layouts<16, 16, 8, float, float, precision::tf32>(t); }
CASE(wmma_f64) { put_layouts<8, 8, 4, double, double>(t); }
#endif
