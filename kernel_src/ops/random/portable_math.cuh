// Elementary functions that give the same bits on every device and under every compiler.
//
// They use only IEEE operations with explicit rounding, which nothing may fuse or approximate.
// Users' streams depend on every operation here and on its order.
#pragma once

#include "lib/types.cuh"

namespace hk::portable {

#define HK_ROUNDED(Real, Native, prefix, fused)                                                    \
    struct Real {                                                                                  \
        Native value;                                                                              \
        Real() = default;                                                                          \
        __device__ Real(double exact) : value(Native(exact)) {}                                    \
        __device__ static Real of(Native native) {                                                 \
            Real real;                                                                             \
            real.value = native;                                                                   \
            return real;                                                                           \
        }                                                                                          \
    };                                                                                             \
    __device__ inline Real operator-(Real a) { return Real::of(-a.value); }                        \
    __device__ inline Real operator+(Real a, Real b) {                                             \
        return Real::of(prefix##add_rn(a.value, b.value));                                         \
    }                                                                                              \
    __device__ inline Real operator-(Real a, Real b) { return a + -b; }                            \
    __device__ inline Real operator*(Real a, Real b) {                                             \
        return Real::of(prefix##mul_rn(a.value, b.value));                                         \
    }                                                                                              \
    __device__ inline Real operator/(Real a, Real b) {                                             \
        return Real::of(prefix##div_rn(a.value, b.value));                                         \
    }                                                                                              \
    __device__ inline Real sqrt(Real a) { return Real::of(prefix##sqrt_rn(a.value)); }             \
    __device__ inline Real fma(Real a, Real b, Real c) {                                           \
        return Real::of(fused(a.value, b.value, c.value));                                         \
    }                                                                                              \
    __device__ inline bool operator<(Real a, Real b) { return a.value < b.value; }                 \
    __device__ inline bool operator<=(Real a, Real b) { return a.value <= b.value; }

HK_ROUNDED(Single, float, __f, __fmaf_rn)
HK_ROUNDED(Double, double, __d, __fma_rn)
#undef HK_ROUNDED

template <class Real> constexpr bool is_single = is_same<Real, Single>;

constexpr double pi = 3.141592653589793, ln_2 = 0.6931471805599453;

__device__ inline Double floor(Double x) { return ::floor(x.value); }
__device__ inline Double abs(Double x) { return fabs(x.value); }

// Horner's rule for the terms from `First` up to `Count` of a series with coefficients Series::at.
template <class Series, int Count, int First = 0, class Real> __device__ Real sum_series(Real x) {
    constexpr double coefficient = Series::at(First);
    if constexpr (First + 1 == Count)
        return coefficient;
    else
        return fma(sum_series<Series, Count, First + 1>(x), x, coefficient);
}

__device__ constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

struct Exponential {
    static __device__ constexpr double at(int k) { return 1 / factorial(k); }
};
struct Sine { // of sin(x) / x, in x^2
    static __device__ constexpr double at(int k) { return (k % 2 ? -1 : 1) / factorial(2 * k + 1); }
};
struct Cosine { // in x^2
    static __device__ constexpr double at(int k) { return (k % 2 ? -1 : 1) / factorial(2 * k); }
};
struct Logarithm { // of log((1 + s) / (1 - s)) / s, in s^2
    static __device__ constexpr double at(int k) { return 2.0 / (2 * k + 1); }
};

// Divides x by a power of two into [sqrt(1/2), sqrt(2)), and returns the power.
__device__ inline Single take_exponent(Single &x) {
    const i32 bits = __float_as_int(x.value), exponent = (bits - 0x3F3504F3) >> 23;
    x.value = __int_as_float(bits - exponent * (1 << 23));
    return Single::of(float(exponent));
}
__device__ inline Double take_exponent(Double &x) {
    const i32 bits = __double2hiint(x.value), exponent = (bits - 0x3FE6A09E) >> 20;
    x.value = __hiloint2double(bits - exponent * (1 << 20), __double2loint(x.value));
    return double(exponent);
}

// For x that is positive, finite and not subnormal.
template <class Real> __device__ Real log(Real x) {
    const Real exponent = take_exponent(x), s = (x - 1) / (x + 1);
    return fma(exponent, ln_2, s * sum_series<Logarithm, (is_single<Real> ? 5 : 11)>(s * s));
}

// log(1 + x) for x > -1. The quotient undoes the rounding of the sum.
__device__ inline Double log1p(Double x) {
    const Double sum = x + 1;
    return sum.value == 1 ? x : log(sum) * (x / (sum - 1));
}

__device__ inline Single power_of_two(Single, i32 n) {
    return Single::of(__int_as_float((n + 127) << 23));
}
__device__ inline Double power_of_two(Double, i32 n) {
    return __hiloint2double((n + 1023) << 20, 0);
}

template <class Real> __device__ Real exp(Real x) {
    constexpr double ln_2_rest = is_single<Real> ? -1.904654299957768e-9 : 2.3190468138462996e-17;
    const Real limit = is_single<Real> ? 110 : 750; // past it, the result is 0 or infinite
    if (x.value != x.value) return x;
    x = x < -limit ? -limit : limit < x ? limit : x;
    const Real whole = Real::of(rint((x * (1 / ln_2)).value));
    const Real rest = fma(whole, -ln_2_rest, fma(whole, -ln_2, x));
    // In two steps, since the power itself may be out of range.
    const i32 n = i32(whole.value);
    return sum_series<Exponential, (is_single<Real> ? 8 : 14)>(rest) * power_of_two(x, n / 2) *
           power_of_two(x, n - n / 2);
}

template <class Real> struct Direction { Real cosine, sine; };

// For angles of up to pi / 4.
template <class Real> __device__ Direction<Real> direction(Real angle) {
    const Real square = angle * angle;
    return {sum_series<Cosine, (is_single<Real> ? 6 : 10)>(square),
            angle * sum_series<Sine, (is_single<Real> ? 5 : 9)>(square)};
}

} // namespace hk::portable
