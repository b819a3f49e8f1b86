// The built-in terms. The generated source has declared Form, and picks one of these namespaces.
#pragma once

#include "ops/reduce/rules.cuh"

namespace hk {

struct NoScalars {
    char none;
};

template <class T> __device__ auto as_value(T element) {
    return convert<wide<Form::Value>>(convert<Form::Value>(element));
}

namespace element {
template <class T> __device__ T term(NoScalars, i64, T x) { return x; }
} // namespace element

namespace difference {
template <class A, class B> __device__ auto term(NoScalars, i64, A x, B y) {
    return as_value(x) - as_value(y);
}
} // namespace difference

namespace product {
template <class A, class B> __device__ auto term(NoScalars, i64, A x, B y) {
    return wrapping(as_value(x)) * wrapping(as_value(y));
}
} // namespace product

namespace conjugate_product {
template <class A, class B> __device__ auto term(NoScalars, i64, A x, B y) {
    return conj(as_value(x)) * as_value(y);
}
} // namespace conjugate_product

} // namespace hk
