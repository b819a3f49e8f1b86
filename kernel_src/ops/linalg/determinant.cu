// Determinants from contiguous LU factors, a thread to each. With `logarithms`, `values` gets the
// signs instead. The product is kept as a double times a power of two, so it never overflows early.
//
// Macro: ELEMENT.
#include "ops/linalg/matrix.cuh"

using namespace hk;

using Real = decltype(pivot_size(Element{}));
using Wide = type_of<is_complex<Element> ? 15 : 13>;

__device__ double scaled(double value, int exponent) { return ldexp(value, exponent); }
__device__ complex<double> scaled(complex<double> value, int exponent) {
    return {ldexp(value.real, exponent), ldexp(value.imag, exponent)};
}

__device__ double absolute(double value) { return fabs(value); }
__device__ double absolute(complex<double> value) { return magnitude(value); }

__device__ double direction(double value) { return value != value ? value : copysign(1.0, value); }
__device__ complex<double> direction(complex<double> value) { return value / magnitude(value); }

// Moves the value's power of two to `exponent`.
__device__ Wide normalized(Wide value, i64 &exponent) {
    int own = 0;
    frexp(pivot_size(value), &own);
    exponent += own;
    return scaled(value, -own);
}

__global__ void determinant(u64 count, i64 rows, const void *factors, const int *pivots,
                            void *values, void *logarithms) {
    const u64 item = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (item >= count) return;
    const Element *matrix = static_cast<const Element *>(factors) + item * rows * rows;
    Wide product = convert<Wide>(1);
    i64 exponent = 0;
#pragma unroll 2
    for (i64 row = 0; row < rows; row++) {
        const Wide pivot = normalized(convert<Wide>(matrix[row * (rows + 1)]), exponent);
        product =
            normalized(product * (pivots[item * rows + row] == row ? pivot : -pivot), exponent);
    }

    const double size = absolute(product), ln_2 = 0.693147180559945309;
    const int bounded = max(i64(-4000), min(exponent, i64(4000)));
    const Wide value = logarithms ? direction(product) : scaled(product, bounded);
    static_cast<Element *>(values)[item] = size == 0 ? Element{} : convert<Element>(value);
    if (!logarithms) return;
    // A determinant near 1 keeps all the digits of its logarithm.
    const bool fits = exponent > -1000 && exponent < 1000;
    static_cast<Real *>(logarithms)[item] =
        log(scaled(size, fits ? bounded : 0)) + (fits ? 0 : exponent * ln_2);
}
