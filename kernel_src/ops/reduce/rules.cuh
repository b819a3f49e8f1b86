// How terms of type T become a result. A rule turns each term into a State with `begin`, joins
// states with `combine`, and gives the result with `finish`.
#pragma once

#include "lib/complex.cuh"
#include "ops/reduce/source.cuh"

namespace hk {

template <class T> constexpr bool is_inexact = is_wide_float<T> || is_complex<T>;

// Signed overflow is undefined, so integers are added and multiplied without a sign.
template <class T> __device__ auto wrapping(T x) {
    if constexpr (is_inexact<T>)
        return x;
    else
        return type_of < sizeof(T) == 8 ? 9 : 8 > (x);
}

template <class T> __device__ bool is_missing(T x) {
    if constexpr (is_complex<T>)
        return has_nan(x);
    else
        return x != x;
}

// The greatest T, or the least.
template <class T> __device__ T bound(bool is_upper) {
    if constexpr (is_complex<T>) {
        const auto part = bound<decltype(T::real)>(is_upper);
        return {part, part};
    } else if constexpr (is_wide_float<T>) {
        return T(is_upper ? infinity() : -infinity());
    } else if constexpr (is_same<T, bool>) {
        return is_upper;
    } else {
        const T least = T(-1) < T(1) ? T(1ull << (8 * sizeof(T) - 1)) : T(0);
        return is_upper ? T(~least) : least;
    }
}

template <class T> __device__ auto divide(T total, double count) {
    if constexpr (is_complex<T>)
        return complex<double>{total.real / count, total.imag / count};
    else
        return double(total) / count;
}

struct Rule {
    static constexpr bool is_anchored = false; // terms are given less the first of their line
    static constexpr bool has_second = false;  // `second` gives another result
};

template <class T> struct Sum : Rule {
    using State = decltype(wrapping(T()));
    __device__ State identity() const { return State(); }
    __device__ State begin(T x, i64, double) const { return wrapping(x); }
    __device__ State combine(State a, State b) const { return a + b; }
    __device__ T finish(State total, double, double) const { return T(total); }
};

// Only -0.0 leaves every number as it is, and a running sum shows its first term.
template <class T> struct RunningSum : Sum<T> {
    __device__ auto identity() const { return -Sum<T>::identity(); }
};

template <class T> struct Product : Sum<T> {
    using State = typename Sum<T>::State;
    __device__ State identity() const { return convert<State>(1); }
    __device__ State combine(State a, State b) const { return a * b; }
};

template <class T> struct Mean : Sum<T> {
    __device__ auto finish(typename Sum<T>::State total, double count, double) const {
        return divide(T(total), count);
    }
};

template <class T> struct CountNonzero : Sum<i64> {
    __device__ State begin(T x, i64, double) const { return convert<bool>(x); }
};

template <class T> struct NanSum : Sum<T> {
    __device__ T begin(T x, i64, double) const { return is_missing(x) ? T() : x; }
};

template <class T> struct NanMean : Rule {
    struct State {
        T total;
        i64 count;
    };
    __device__ State identity() const { return {}; }
    __device__ State begin(T x, i64, double) const { return is_missing(x) ? State{} : State{x, 1}; }
    __device__ State combine(State a, State b) const {
        return {a.total + b.total, a.count + b.count};
    }
    __device__ auto finish(State s, double, double) const { return divide(s.total, s.count); }
};

template <bool Largest, class T> __device__ bool beats(T a, T b) { return Largest ? b < a : a < b; }

// The first NaN wins. Of two zeros the later does, as in NumPy.
template <class T, bool Largest> struct Extreme : Rule {
    using State = T;
    __device__ T identity() const { return bound<T>(!Largest); }
    __device__ T begin(T x, i64, double) const { return x; }
    __device__ T combine(T a, T b) const { return beats<Largest>(a, b) || is_missing(a) ? a : b; }
    __device__ T finish(T best, double, double) const { return best; }
};

template <class T, bool Largest> struct NanExtreme : Extreme<T, Largest> {
    __device__ T identity() const { return convert<T>(__int_as_float(0x7FC00000)); }
    __device__ T combine(T a, T b) const { return beats<Largest>(a, b) || is_missing(b) ? a : b; }
};

template <class T, bool Largest> struct ArgExtreme : Rule {
    static constexpr bool has_second = true;
    struct State {
        T value;
        i64 position;
    };
    __device__ State identity() const { return {bound<T>(!Largest), bound<i64>(true)}; }
    __device__ State begin(T x, i64 position, double) const { return {x, position}; }
    __device__ State combine(State a, State b) const {
        const bool is_first = a.position < b.position;
        const bool wins = is_missing(a.value)  ? is_first || !is_missing(b.value)
                          : a.value == b.value ? is_first
                                               : beats<Largest>(a.value, b.value);
        return {wins ? a.value : b.value, wins ? a.position : b.position};
    }
    __device__ i64 finish(State best, double, double) const { return best.position; }
    __device__ T second(State best) const { return best.value; }
};

// clang-format off
template <class T> using Min = Extreme<T, false>;
template <class T> using Max = Extreme<T, true>;
template <class T> using NanMin = NanExtreme<T, false>;
template <class T> using NanMax = NanExtreme<T, true>;
template <class T> using ArgMin = ArgExtreme<T, false>;
template <class T> using ArgMax = ArgExtreme<T, true>;
// clang-format on

} // namespace hk
