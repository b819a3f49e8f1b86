// The rules for variances, norms and sums of exponentials. Terms are floating or complex.
#pragma once

#include "ops/reduce/rules.cuh"

namespace hk {

template <class T> __device__ auto inner(T x, T y) {
    if constexpr (is_complex<T>)
        return x.real * y.real + x.imag * y.imag;
    else
        return x * y;
}

template <class T> __device__ auto size_of(T x) {
    if constexpr (is_complex<T>)
        return magnitude(x);
    else
        return fabs(x);
}

template <class T> using real_of = decltype(inner(T(), T()));

// Chan's pairwise update. The anchor keeps the means small, so that their rounding is small beside
// the spread even where the data lie far from zero.
template <class T> struct Variance : Rule {
    static constexpr bool is_anchored = true;
    using Real = real_of<T>;
    struct State {
        T mean;
        Real count, squares;
    };
    __device__ State identity() const { return {}; }
    __device__ State begin(T x, i64, double) const { return {x, 1, 0}; }
    __device__ State combine(State a, State b) const {
        const Real count = a.count + b.count;
        const Real share = b.count / (count > 0 ? count : 1);
        const T gap = b.mean - a.mean;
        return {a.mean + gap * share, count,
                a.squares + b.squares + inner(gap, gap * (a.count * share))};
    }
    __device__ double finish(State s, double count, double correction) const {
        const Real nan_if_infinite = inner(s.mean, s.mean * Real(0));
        return (s.squares + nan_if_infinite) / (count > correction ? count - correction : 0);
    }
};

template <class T> struct Deviation : Variance<T> {
    __device__ double finish(typename Variance<T>::State s, double count, double correction) const {
        return sqrt(Variance<T>::finish(s, count, correction));
    }
};

// The sum is exp(peak) * (1 + rest). Leaving the 1 out keeps a small rest exact.
template <class T> struct Exponentials : Rule {
    struct State {
        T peak, rest;
    };
    __device__ State identity() const { return {bound<T>(false), 0}; }
    __device__ State begin(T x, i64, double) const { return {x, 0}; }
    __device__ State combine(State a, State b) const {
        const State high = a.peak < b.peak ? b : a, low = a.peak < b.peak ? a : b;
        const T gap = low.peak == high.peak ? 0 : low.peak - high.peak; // equal infinities
        return {high.peak, high.rest + (1 + low.rest) * exp(gap)};
    }
};

template <class T> struct LogSumExp : Exponentials<T> {
    __device__ T finish(typename Exponentials<T>::State s, double, double) const {
        return s.peak + log1p(s.rest);
    }
};

// What softmax needs to know of a line. An infinite peak makes the sum NaN, as it does there.
template <class T> struct PeakAndSum : Exponentials<T> {
    __device__ complex<T> finish(typename Exponentials<T>::State s, double, double) const {
        return {s.peak, 1 + s.rest + (s.peak - s.peak)};
    }
};

template <class T> struct Norm1 : Sum<real_of<T>> {
    __device__ auto begin(T x, i64, double) const { return size_of(x); }
};

template <class T> struct Norm2 : Sum<real_of<T>> {
    __device__ auto begin(T x, i64, double) const { return inner(x, x); }
    __device__ auto finish(real_of<T> total, double, double) const { return sqrt(total); }
};

template <class T> struct NormP : Sum<real_of<T>> {
    using Real = real_of<T>;
    __device__ __noinline__ static Real power(Real x, Real exponent) { return pow(x, exponent); }
    __device__ Real begin(T x, i64, double order) const { return power(size_of(x), order); }
    __device__ Real finish(Real total, double, double order) const {
        return power(total, 1 / order);
    }
};

template <class T> struct NormMax : Max<real_of<T>> {
    __device__ real_of<T> identity() const { return 0; }
    __device__ auto begin(T x, i64, double) const { return size_of(x); }
};

template <class T> struct NormMin : Min<real_of<T>> {
    __device__ auto begin(T x, i64, double) const { return size_of(x); }
};

} // namespace hk
