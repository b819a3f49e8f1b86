// Each row's median as dtype RESULT, from its two middle keys and its greatest, as NumPy has it.
#include "array/convert.cuh"
#include "ops/sort/order.cuh"

using namespace hk;

using Result = type_of<RESULT>;

template <class T> __device__ T halfway(T a, T b) {
    if constexpr (is_complex<T>)
        return {halfway(a.real, b.real), halfway(a.imag, b.imag)};
    else
        return T((a + b) / 2);
}

__global__ void __launch_bounds__(SORT_THREADS)
    middle(const Key *ranked, u64 rows, u64 width, u64 lower, u64 upper, Result *medians) {
    const u64 row = u64(blockIdx.x) * SORT_THREADS + threadIdx.x;
    if (row >= rows) return;
    ranked += row * width;
    if (!width)
        medians[row] = convert<Result>(__uint_as_float(0x7FC00000));
    else if (is_nan(ranked[width - 1]))
        medians[row] = convert<Result>(ranked[width - 1]);
    else if (lower == upper)
        medians[row] = convert<Result>(ranked[lower]);
    else
        medians[row] = halfway(convert<Result>(ranked[lower]), convert<Result>(ranked[upper]));
}
