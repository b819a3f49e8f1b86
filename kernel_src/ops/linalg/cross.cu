// Cross products of a stack of vectors, which are matrices of one column. A thread has one result.
//
// Macro: ELEMENT.
#include "ops/linalg/matrix.cuh"

using namespace hk;

using Sum = SumOf<Element>;

// Never fused with what follows, so that a vector crossed with itself is exactly 0.
template <class T> __device__ T rounded_product(T a, T b) {
    if constexpr (is_complex<T>)
        return {rounded_product(a.real, b.real) - rounded_product(a.imag, b.imag),
                rounded_product(a.real, b.imag) + rounded_product(a.imag, b.real)};
    else if constexpr (is_same<T, float>)
        return __fmul_rn(a, b);
    else if constexpr (is_same<T, double>)
        return __dmul_rn(a, b);
    else
        return a * b;
}

__global__ void cross(linalg_batch batch, const void *a_buffer, linalg_matrix a_layout,
                      const void *b_buffer, linalg_matrix b_layout, void *c_buffer,
                      linalg_matrix c_layout) {
    const u64 item = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (item / 3 >= batch.count) return;
    const BatchPlace place(batch, item / 3);
    const Matrix<Element> a(a_buffer, a_layout, place), b(b_buffer, b_layout, place);
    const auto term = [&](u32 i, u32 j) {
        return rounded_product(convert<Sum>(a(i % 3, 0)), convert<Sum>(b(j % 3, 0)));
    };
    const u32 row = item % 3;
    Matrix<Element>(c_buffer, c_layout, place)(row, 0) =
        convert<Element>(term(row + 1, row + 2) - term(row + 2, row + 1));
}
