// The rest is in the prelude.
#pragma once

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

template <class T> __device__ int fpclassify(T x) {
    if (isnan(x)) return 0;
    if (isinf(x)) return 1;
    if (x == 0) return 2;
    return fabs(x) < (sizeof(T) == 4 ? 1.1754943508222875e-38 : 2.2250738585072014e-308) ? 3 : 4;
}

template <class T> __device__ bool isnormal(T x) { return fpclassify(x) == 4; }
template <class A, class B> __device__ bool isunordered(A a, B b) { return a != a || b != b; }
template <class A, class B> __device__ bool isgreater(A a, B b) { return a > b; }
template <class A, class B> __device__ bool isgreaterequal(A a, B b) { return a >= b; }
template <class A, class B> __device__ bool isless(A a, B b) { return a < b; }
template <class A, class B> __device__ bool islessequal(A a, B b) { return a <= b; }
template <class A, class B> __device__ bool islessgreater(A a, B b) { return a < b || a > b; }
