// Arithmetic and comparison of complex numbers, as NumPy's.
#pragma once

#include "lib/types.cuh"

namespace hk {

// A real operand takes no part in deducing P, so that 2 * z compiles.
template <class P> using part_of = decltype(complex<P>::real);

// clang-format off
template <class P> __device__ complex<P> operator-(complex<P> a) { return {-a.real, -a.imag}; }
template <class P> __device__ complex<P> conj(complex<P> a) { return {a.real, -a.imag}; }
template <class P> __device__ bool has_nan(complex<P> a) { return a.real != a.real || a.imag != a.imag; }

template <class P> __device__ complex<P> operator+(complex<P> a, complex<P> b) { return {a.real + b.real, a.imag + b.imag}; }
template <class P> __device__ complex<P> operator+(complex<P> a, part_of<P> b) { return {a.real + b, a.imag}; }
template <class P> __device__ complex<P> operator+(part_of<P> a, complex<P> b) { return b + a; }
template <class P> __device__ complex<P> operator-(complex<P> a, complex<P> b) { return {a.real - b.real, a.imag - b.imag}; }
template <class P> __device__ complex<P> operator-(complex<P> a, part_of<P> b) { return {a.real - b, a.imag}; }
template <class P> __device__ complex<P> operator-(part_of<P> a, complex<P> b) { return {a - b.real, -b.imag}; }
template <class P> __device__ complex<P> operator*(complex<P> a, part_of<P> b) { return {a.real * b, a.imag * b}; }
template <class P> __device__ complex<P> operator*(part_of<P> a, complex<P> b) { return b * a; }
template <class P> __device__ complex<P> operator/(complex<P> a, part_of<P> b) { return {a.real / b, a.imag / b}; }
// clang-format on

// hypot's last bit may be off, which is wrong for a lone part, and overflows for the largest.
template <class P> __device__ P magnitude(complex<P> a) {
    const P x = fabs(a.real);
    const P y = fabs(a.imag);
    return y < x * P(0x1p-30) ? x : x < y * P(0x1p-30) ? y : hypot(x, y);
}

template <class P> __device__ complex<P> operator*(complex<P> a, complex<P> b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

// Smith's method: dividing through by the larger part keeps the squares from overflowing.
template <class P> __device__ complex<P> operator/(complex<P> a, complex<P> b) {
    if (!(fabs(b.real) >= fabs(b.imag))) {
        a = {a.imag, -a.real};
        b = {b.imag, -b.real};
    }
    const bool is_zero = b.real == 0 && b.imag == 0;
    const P ratio = b.imag / b.real;
    const P divisor = is_zero ? 0 : b.real + b.imag * ratio;
    return (is_zero ? a : complex<P>{a.real + a.imag * ratio, a.imag - a.real * ratio}) / divisor;
}

// clang-format off
template <class P> __device__ complex<P> operator/(part_of<P> a, complex<P> b) { return complex<P>{a, 0} / b; }
template <class P, class B> __device__ complex<P> &operator+=(complex<P> &a, B b) { return a = a + b; }
template <class P, class B> __device__ complex<P> &operator-=(complex<P> &a, B b) { return a = a - b; }
template <class P, class B> __device__ complex<P> &operator*=(complex<P> &a, B b) { return a = a * b; }
template <class P, class B> __device__ complex<P> &operator/=(complex<P> &a, B b) { return a = a / b; }

template <class P> __device__ bool operator==(complex<P> a, complex<P> b) { return a.real == b.real && a.imag == b.imag; }
template <class P> __device__ bool operator!=(complex<P> a, complex<P> b) { return !(a == b); }
// clang-format on

// By the real parts, then the imaginary ones. A NaN in any part makes it false.
template <class P> __device__ bool operator<(complex<P> a, complex<P> b) {
    return a.real == b.real ? a.imag < b.imag : a.real < b.real && !has_nan(a) && !has_nan(b);
}

// clang-format off
template <class P> __device__ bool operator>(complex<P> a, complex<P> b) { return b < a; }
template <class P> __device__ bool operator<=(complex<P> a, complex<P> b) { return a < b || a == b; }
template <class P> __device__ bool operator>=(complex<P> a, complex<P> b) { return b <= a; }
// clang-format on

} // namespace hk
