// NVRTC has the math functions for float and double. This adds the constants, the overloads that
// take integers and mixed types as double, and the names in namespace std.
#pragma once

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

#define INFINITY (1.0f / 0.0f)
#define NAN (-(0.0f / 0.0f))
#define HUGE_VALF (1.0f / 0.0f)
#define HUGE_VAL (1.0 / 0.0)
#define MAXFLOAT 3.40282347e+38f

typedef float float_t;
typedef double double_t;

#if __cplusplus >= 201103L

namespace __hk {
template <class T> struct is_number {};
template <class T> struct is_integer {};
struct as_double {
    typedef double __type;
};
} // namespace __hk

// clang-format off
#define __HK_FLOATING(T) namespace __hk { template <> struct is_number<T> : as_double {}; }
#define __HK_INTEGRAL(T) __HK_FLOATING(T) namespace __hk { template <> struct is_integer<T> : as_double {}; }
__HK_FLOATING(float) __HK_FLOATING(double) __HK_INTEGRAL(bool) __HK_INTEGRAL(char)
__HK_INTEGRAL(signed char) __HK_INTEGRAL(unsigned char) __HK_INTEGRAL(short)
__HK_INTEGRAL(unsigned short) __HK_INTEGRAL(int) __HK_INTEGRAL(unsigned) __HK_INTEGRAL(long)
__HK_INTEGRAL(unsigned long) __HK_INTEGRAL(long long) __HK_INTEGRAL(unsigned long long)

// The trailing pack makes a source's own template of the same name the better match.
#define __HK_UNARY(f) \
    template <class T, class... None, class D = typename __hk::is_integer<T>::__type> \
    __device__ auto f(T x, None...) -> decltype(f(0.0)) { return f(D(x)); } \
    namespace std { using ::f; }
#define __HK_BINARY(f) \
    template <class A, class B, class... None, class = typename __hk::is_number<A>::__type> \
    __device__ typename __hk::is_number<B>::__type f(A a, B b, None...) { return f(double(a), double(b)); } \
    namespace std { using ::f; }

__HK_UNARY(sqrt) __HK_UNARY(cbrt) __HK_UNARY(exp) __HK_UNARY(exp2) __HK_UNARY(expm1)
__HK_UNARY(log) __HK_UNARY(log2) __HK_UNARY(log10) __HK_UNARY(log1p) __HK_UNARY(sin)
__HK_UNARY(cos) __HK_UNARY(tan) __HK_UNARY(asin) __HK_UNARY(acos) __HK_UNARY(atan)
__HK_UNARY(sinh) __HK_UNARY(cosh) __HK_UNARY(tanh) __HK_UNARY(asinh) __HK_UNARY(acosh)
__HK_UNARY(atanh) __HK_UNARY(erf) __HK_UNARY(erfc) __HK_UNARY(tgamma) __HK_UNARY(lgamma)
__HK_UNARY(fabs) __HK_UNARY(ceil) __HK_UNARY(floor) __HK_UNARY(trunc) __HK_UNARY(round)
__HK_UNARY(rint) __HK_UNARY(nearbyint) __HK_UNARY(lround) __HK_UNARY(llround) __HK_UNARY(isnan)
__HK_UNARY(isinf) __HK_UNARY(isfinite) __HK_UNARY(signbit)
__HK_BINARY(pow) __HK_BINARY(atan2) __HK_BINARY(hypot) __HK_BINARY(fmod) __HK_BINARY(remainder)
__HK_BINARY(fmin) __HK_BINARY(fmax) __HK_BINARY(fdim) __HK_BINARY(copysign) __HK_BINARY(nextafter)

// With nvcc, int64_t is long. Here it is long long, so min(size_t, uint64_t) would be ambiguous.
namespace __hk {
template <class A, class B> struct common_64 {};
template <> struct common_64<long, long long> { typedef long long __type; };
template <> struct common_64<long long, long> { typedef long long __type; };
template <> struct common_64<unsigned long, unsigned long long> { typedef unsigned long long __type; };
template <> struct common_64<unsigned long long, unsigned long> { typedef unsigned long long __type; };
}
#define __HK_MIXED_64(f) \
    template <class A, class B, class... None, class T = typename __hk::common_64<A, B>::__type> \
    __device__ T f(A a, B b, None...) { return f(T(a), T(b)); }
__HK_MIXED_64(min) __HK_MIXED_64(max)

#undef __HK_FLOATING
#undef __HK_INTEGRAL
#undef __HK_UNARY
#undef __HK_BINARY
#undef __HK_MIXED_64

#endif

namespace std {
using ::abs;
using ::fma;
using ::frexp;
using ::ilogb;
using ::ldexp;
using ::llrint;
using ::logb;
using ::lrint;
using ::modf;
using ::nan;
using ::remquo;
using ::scalbn;
} // namespace std
