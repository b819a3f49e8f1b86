// pycuda::complex, with the interface of std::complex and no need of CUDA's headers.
#pragma once

namespace pycuda {

template <class T> struct complex {
    using value_type = T;

    // Kernels written for PyCUDA use these names.
    T _M_re, _M_im;

    __device__ constexpr complex(T x = T(), T y = T()) : _M_re(x), _M_im(y) {}
    template <class U>
    __device__ constexpr complex(const complex<U> &z) : _M_re(T(z._M_re)), _M_im(T(z._M_im)) {}

    // Reductions within a warp go through volatile shared memory. As templates, these leave the
    // type trivial to copy.
    template <class U>
    __device__ complex(const volatile complex<U> &z) : _M_re(T(z._M_re)), _M_im(T(z._M_im)) {}
    template <class U> __device__ void operator=(const complex<U> &z) volatile {
        _M_re = T(z._M_re), _M_im = T(z._M_im);
    }
    template <class U> __device__ complex &operator=(const complex<U> &z) {
        return _M_re = T(z._M_re), _M_im = T(z._M_im), *this;
    }

    __device__ constexpr T real() const { return _M_re; }
    __device__ constexpr T imag() const { return _M_im; }
    __device__ void real(T x) { _M_re = x; }
    __device__ void imag(T y) { _M_im = y; }

    __device__ complex &operator+=(const complex &z) { return *this = *this + z; }
    __device__ complex &operator-=(const complex &z) { return *this = *this - z; }
    __device__ complex &operator*=(const complex &z) { return *this = *this * z; }
    __device__ complex &operator/=(const complex &z) { return *this = *this / z; }
    __device__ complex &operator+=(T x) { return *this = *this + x; }
    __device__ complex &operator-=(T x) { return *this = *this - x; }
    __device__ complex &operator*=(T x) { return *this = *this * x; }
    __device__ complex &operator/=(T x) { return *this = *this / x; }
};

// A real operand takes no part in deduction, so that `2 * z` and `z / 3.0` work. The name is a
// reserved one, since sources say `using namespace pycuda`.
template <class T> using _Real = typename complex<T>::value_type;

// clang-format off
template <class T> __device__ complex<T> operator+(complex<T> z) { return z; }
template <class T> __device__ complex<T> operator-(complex<T> z) { return {-z._M_re, -z._M_im}; }

template <class T> __device__ complex<T> operator+(complex<T> z, complex<T> w) { return {z._M_re + w._M_re, z._M_im + w._M_im}; }
template <class T> __device__ complex<T> operator+(complex<T> z, _Real<T> x) { return {z._M_re + x, z._M_im}; }
template <class T> __device__ complex<T> operator+(_Real<T> x, complex<T> z) { return z + x; }

template <class T> __device__ complex<T> operator-(complex<T> z, complex<T> w) { return z + -w; }
template <class T> __device__ complex<T> operator-(complex<T> z, _Real<T> x) { return z + -x; }
template <class T> __device__ complex<T> operator-(_Real<T> x, complex<T> z) { return -z + x; }

template <class T> __device__ complex<T> operator*(complex<T> z, _Real<T> x) { return {z._M_re * x, z._M_im * x}; }
template <class T> __device__ complex<T> operator*(_Real<T> x, complex<T> z) { return z * x; }

template <class T> __device__ complex<T> operator/(complex<T> z, _Real<T> x) { return {z._M_re / x, z._M_im / x}; }
template <class T> __device__ complex<T> operator/(_Real<T> x, complex<T> z) { return complex<T>(x) / z; }

template <class T> __device__ bool operator==(complex<T> z, complex<T> w) { return z._M_re == w._M_re && z._M_im == w._M_im; }
template <class T> __device__ bool operator==(complex<T> z, _Real<T> x) { return z == complex<T>(x); }
template <class T> __device__ bool operator==(_Real<T> x, complex<T> z) { return z == x; }
template <class T> __device__ bool operator!=(complex<T> z, complex<T> w) { return !(z == w); }
template <class T> __device__ bool operator!=(complex<T> z, _Real<T> x) { return !(z == x); }
template <class T> __device__ bool operator!=(_Real<T> x, complex<T> z) { return !(z == x); }
// clang-format on

template <class T> __device__ complex<T> operator*(complex<T> z, complex<T> w) {
    return {z._M_re * w._M_re - z._M_im * w._M_im, z._M_re * w._M_im + z._M_im * w._M_re};
}

// Scaled by the divisor's larger part, whose square could overflow.
template <class T> __device__ complex<T> operator/(complex<T> z, complex<T> w) {
    if (w._M_im == 0) return z / w._M_re;
    if (::fabs(w._M_re) < ::fabs(w._M_im)) z = {z._M_im, -z._M_re}, w = {w._M_im, -w._M_re};
    const T r = w._M_im / w._M_re;
    return complex<T>(z._M_re + z._M_im * r, z._M_im - z._M_re * r) / (w._M_re + w._M_im * r);
}

template <class T> __device__ T real(complex<T> z) { return z._M_re; }
template <class T> __device__ T imag(complex<T> z) { return z._M_im; }
template <class T> __device__ T abs(complex<T> z) { return ::hypot(z._M_re, z._M_im); }
template <class T> __device__ T arg(complex<T> z) { return ::atan2(z._M_im, z._M_re); }
template <class T> __device__ T norm(complex<T> z) { return z._M_re * z._M_re + z._M_im * z._M_im; }
template <class T> __device__ complex<T> conj(complex<T> z) { return {z._M_re, -z._M_im}; }

template <class T> __device__ complex<T> polar(T r, _Real<T> t = T()) {
    return t == 0 ? complex<T>(r, t) : complex<T>(r * ::cos(t), r * ::sin(t));
}

template <class T> __device__ complex<T> exp(complex<T> z) {
    return polar<T>(::exp(z._M_re), z._M_im);
}

template <class T> __device__ complex<T> log(complex<T> z) { return {::log(abs(z)), arg(z)}; }
template <class T> __device__ complex<T> log10(complex<T> z) { return log(z) / ::log(T(10)); }

// The larger part comes from a sum, and the smaller from it, so that nothing cancels.
template <class T> __device__ complex<T> sqrt(complex<T> z) {
    if (z == T()) return {T(), z._M_im};
    const T l = ::sqrt(abs(z) / 2 + ::fabs(z._M_re) / 2);
    const T s = z._M_im / (2 * l);
    return z._M_re >= 0 ? complex<T>(l, s) : complex<T>(::fabs(s), ::copysign(l, z._M_im));
}

template <class T> __device__ complex<T> pow(complex<T> z, complex<T> w) {
    return w == T() ? complex<T>(1) : z == T() && w._M_re > 0 ? z : exp(w * log(z));
}

template <class T> __device__ complex<T> pow(_Real<T> x, complex<T> w) {
    return pow(complex<T>(x), w);
}

// A small whole power is exact where the products are.
template <class T> __device__ complex<T> pow(complex<T> z, _Real<T> x) {
    if (x != ::rint(x) || ::fabs(x) > 128) return polar<T>(::pow(abs(z), x), arg(z) * x);
    complex<T> p(1);
    for (int n = int(::fabs(x)); n; n >>= 1, z *= z)
        if (n & 1) p *= z;
    return x < 0 ? T(1) / p : p;
}

template <class T> __device__ complex<T> sinh(complex<T> z) {
    return {::sinh(z._M_re) * ::cos(z._M_im), ::cosh(z._M_re) * ::sin(z._M_im)};
}

template <class T> __device__ complex<T> cosh(complex<T> z) {
    return {::cosh(z._M_re) * ::cos(z._M_im), ::sinh(z._M_re) * ::sin(z._M_im)};
}

// By the addition formula, whose terms stay finite where sinh and cosh do not.
template <class T> __device__ complex<T> tanh(complex<T> z) {
    const T h = ::tanh(z._M_re), t = ::tan(z._M_im);
    return complex<T>(h, t) / complex<T>(1, h * t);
}

template <class T> __device__ complex<T> sin(complex<T> z) {
    z = sinh(complex<T>(-z._M_im, z._M_re));
    return {z._M_im, -z._M_re};
}

template <class T> __device__ complex<T> cos(complex<T> z) {
    return cosh(complex<T>(-z._M_im, z._M_re));
}

template <class T> __device__ complex<T> tan(complex<T> z) {
    z = tanh(complex<T>(-z._M_im, z._M_re));
    return {z._M_im, -z._M_re};
}

} // namespace pycuda
