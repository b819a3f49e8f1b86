// Elementary functions of complex numbers, with the branch cuts, signed zeros and infinities of
// C's Annex G. The inverse functions follow Kahan, "Branch cuts for complex elementary functions".
#pragma once

#include "lib/complex.cuh"

namespace hk {

// The overloads here would hide the real ones.
using ::abs, ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atanh, ::cos, ::cosh, ::exp, ::expm1,
    ::log, ::log1p, ::pow, ::sin, ::sinh, ::sqrt, ::tan, ::tanh;

template <class P> constexpr P large_part = sizeof(P) == 4 ? 1e15 : 1e150; // its square is finite
template <class P> constexpr P large_exponent = sizeof(P) == 4 ? 88 : 709; // exp of it is finite

// clang-format off
template <class P> __device__ P abs(complex<P> z) { return magnitude(z); }
template <class P> __device__ complex<P> times_i(complex<P> z) { return {-z.imag, z.real}; }
template <class P> __device__ complex<P> over_i(complex<P> z) { return {z.imag, -z.real}; }
template <class P> __device__ P larger_part(complex<P> z) { return fmax(fabs(z.real), fabs(z.imag)); }
// clang-format on

// z / |z|, or 0.
template <class P> __device__ complex<P> direction(complex<P> z) {
    if (isinf(z.real) && !isinf(z.imag)) return {copysign(P(1), z.real), 0};
    if (isinf(z.imag) && !isinf(z.real)) return {0, copysign(P(1), z.imag)};
    if (larger_part(z) > large_part<P>) z = z * P(0.5);
    const P size = magnitude(z);
    return size == 0 ? complex<P>{0, 0} : z / size;
}

template <class P> __device__ __noinline__ complex<P> sqrt(complex<P> z) {
    if (isinf(z.imag)) return {P(INFINITY), z.imag};
    if (z.real == 0 && z.imag == 0) return {0, z.imag};
    // Scaling by a square keeps the sum below clear of overflow and of subnormal numbers.
    const P size = larger_part(z);
    const P scale = size > large_part<P> ? P(0.5) : size < 1 / large_part<P> ? P(0x1p30) : 1;
    const complex<P> scaled = z * (scale * scale);
    const P root = sqrt((fabs(scaled.real) + magnitude(scaled)) / 2) / scale;
    const P other = fabs(z.imag) / (2 * root);
    if (z.real >= 0) return {root, copysign(other, z.imag)};
    return {other, copysign(root, z.imag)};
}

// factor * exp(x) * (cos y + i sin y), which may be finite though exp(x) is not.
template <class P> __device__ __noinline__ complex<P> scaled_exp(P x, P y, P factor) {
    if (isinf(x) && !isfinite(y)) return x < 0 ? complex<P>{0, 0} : complex<P>{x, y - y};
    const bool is_split = x > large_exponent<P>;
    const P size = exp(is_split ? x / 2 : x);
    const P rest = is_split ? size * factor : factor;
    return {cos(y) * size * rest, y == 0 ? y : sin(y) * size * rest};
}

template <class P> __device__ complex<P> exp(complex<P> z) {
    return scaled_exp(z.real, z.imag, P(1));
}

template <class P> __device__ complex<P> expm1(complex<P> z) {
    const complex<P> plain = exp(z) - 1;
    if (!(fabs(z.real) < 1)) return plain;
    const P half = sin(z.imag / 2);
    return {expm1(z.real) * (1 - 2 * half * half) - 2 * half * half, plain.imag};
}

template <class P> __device__ __noinline__ P log_magnitude(complex<P> z) {
    const P larger = larger_part(z);
    const P smaller = fmin(fabs(z.real), fabs(z.imag));
    if (larger > P(0.7) && larger < P(1.5) && !has_nan(z))
        return log1p(fma(smaller, smaller, (larger - 1) * (larger + 1))) / 2;
    const P twos = larger > large_part<P> ? -1 : larger < 1 / large_part<P> ? 60 : 0;
    return log(magnitude(z * (twos < 0 ? P(0.5) : twos > 0 ? P(0x1p60) : 1))) - twos * P(M_LN2);
}

template <class P> __device__ complex<P> log(complex<P> z) {
    return {log_magnitude(z), atan2(z.imag, z.real)};
}

template <class P> __device__ complex<P> log1p(complex<P> z) {
    const complex<P> plain = log(z + 1);
    if (!(larger_part(z) < P(0.5))) return plain;
    return {log1p(fma(z.imag, z.imag, z.real * (2 + z.real))) / 2, plain.imag};
}

template <class P> __device__ complex<P> pow(complex<P> a, complex<P> b) {
    if (b == complex<P>{0, 0}) return {1, 0};
    if (a == complex<P>{0, 0}) return b.real > 0 ? complex<P>{0, 0} : complex<P>{P(NAN), P(NAN)};
    if (b.imag != 0 || b.real != rint(b.real) || fabs(b.real) >= 100) return exp(b * log(a));
    // Small whole exponents multiply, which keeps whole results exact.
    const int count = int(fabs(b.real));
    complex<P> result = a;
#pragma unroll 1
    for (int bit = 30 - __clz(count); bit >= 0; bit--) {
        result *= result;
        if (count >> bit & 1) result *= a;
    }
    return b.real < 0 ? 1 / result : result;
}

// cosh z if `is_even`, else sinh z. A factor that is exactly 0 wins over an infinite or NaN one.
template <class P> __device__ complex<P> hyperbolic(complex<P> z, bool is_even) {
    const P x = z.real;
    const P sign = copysign(P(1), x);
    const bool is_far = fabs(x) > 40;
    const complex<P> turn = scaled_exp(is_far ? fabs(x) : 0, z.imag, is_far ? P(0.5) : 1);
    const P even = is_far ? 1 : cosh(x);
    const P odd = is_far ? sign : sinh(x);
    const P with_odd = is_even ? turn.imag : turn.real;
    const P odd_part = x == 0 && with_odd != with_odd ? x : odd * with_odd;
    const complex<P> result =
        is_even ? complex<P>{even * turn.real, odd_part} : complex<P>{odd_part, even * turn.imag};
    return {result.real, z.imag == 0 && x != x ? z.imag : result.imag};
}

template <class P> __device__ complex<P> tanh(complex<P> z) {
    const P x = z.real;
    const P y = z.imag;
    if (y == 0) return {tanh(x), y};
    if (!isfinite(y))
        return isinf(x) ? complex<P>{copysign(P(1), x), 0} : complex<P>{x == 0 ? x : y - y, y - y};
    const P tangent = tan(y);
    const P secant2 = 1 + tangent * tangent;
    if (fabs(x) > 20) return {copysign(P(1), x), 4 * tangent / secant2 * exp(-2 * fabs(x))};
    const P odd = sinh(x);
    return complex<P>{secant2 * sqrt(1 + odd * odd) * odd, tangent} / (1 + secant2 * odd * odd);
}

// The imaginary part of asin z, which is minus that of acos z. The roots are of 1 - z and 1 + z.
template <class P> __device__ P inverse_height(complex<P> z, complex<P> minus, complex<P> plus) {
    if (larger_part(z) > large_part<P>) return copysign(log_magnitude(z) + P(M_LN2), z.imag);
    return asinh(minus.real * plus.imag - minus.imag * plus.real);
}

template <class P> __device__ complex<P> asin(complex<P> z) {
    const complex<P> minus = sqrt(1 - z);
    const complex<P> plus = sqrt(1 + z);
    const P across = larger_part(z) > large_part<P>
                         ? fabs(z.imag)
                         : minus.real * plus.real - minus.imag * plus.imag;
    return {z.real == 0 ? z.real : atan2(z.real, across), inverse_height(z, minus, plus)};
}

template <class P> __device__ complex<P> acos(complex<P> z) {
    const complex<P> minus = sqrt(1 - z);
    const complex<P> plus = sqrt(1 + z);
    const bool is_far = larger_part(z) > large_part<P>;
    const P angle = atan2(is_far ? fabs(z.imag) : minus.real, is_far ? z.real : plus.real);
    return {z.real == 0 ? P(M_PI_2) : is_far ? angle : 2 * angle, -inverse_height(z, minus, plus)};
}

template <class P> __device__ complex<P> acosh(complex<P> z) {
    const complex<P> turned = acos(z);
    return {fabs(turned.imag), copysign(turned.real, z.imag)};
}

template <class P> __device__ complex<P> atanh(complex<P> z) {
    const P x = fabs(z.real);
    const P y = fabs(z.imag);
    complex<P> result;
    if (larger_part(z) > large_part<P>) {
        const P half = magnitude(z * P(0.5));
        result = {isinf(half) ? 0 : x / 4 / half / half, y != y ? y : P(M_PI_2)};
        if (x != x && !isinf(y)) result.imag = x;
    } else if (x == 1 && y < 1 / large_part<P>) {
        result = {(P(M_LN2) - log(y)) / 2, y == 0 ? 0 : P(M_PI_4)};
    } else {
        result = {x == 0 ? 0 : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4,
                  atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
    }
    return {copysign(result.real, z.real), copysign(result.imag, z.imag)};
}

// clang-format off
template <class P> __device__ complex<P> sinh(complex<P> z) { return hyperbolic(z, false); }
template <class P> __device__ complex<P> cosh(complex<P> z) { return hyperbolic(z, true); }
template <class P> __device__ complex<P> sin(complex<P> z) { return over_i(sinh(times_i(z))); }
template <class P> __device__ complex<P> cos(complex<P> z) { return cosh(times_i(z)); }
template <class P> __device__ complex<P> tan(complex<P> z) { return over_i(tanh(times_i(z))); }
template <class P> __device__ complex<P> asinh(complex<P> z) { return over_i(asin(times_i(z))); }
template <class P> __device__ complex<P> atan(complex<P> z) { return over_i(atanh(times_i(z))); }
// clang-format on

} // namespace hk
