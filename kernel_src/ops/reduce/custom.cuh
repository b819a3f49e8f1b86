// Rules made of a user's texts, which host/ops/reduce/custom_source.c wraps in functions.
#pragma once

#include "lib/complex_math.cuh"
#include "ops/reduce/rules.cuh"

namespace hk {

// Takes any number, or a list in braces.
template <class T> struct Make {
    __device__ static T from(T value) { return value; }
    template <class Other> __device__ static T from(Other value) { return convert<T>(value); }
};

template <class Texts, class T> struct CustomRule : Rule {
    using State = T;
    Texts texts;

    __device__ explicit CustomRule(const Texts &texts) : texts(texts) {}
    __device__ T identity() const { return texts.hk_identity(); }
    __device__ T begin(T x, i64, double) const { return x; }
    __device__ T combine(T a, T b) const { return texts.hk_combine(a, b); }
    __device__ auto finish(T a, double count, double) const { return texts.hk_finish(a, count); }
};

// An absent state serves as the identity.
template <class Texts, class T> struct RuleWithoutIdentity : Rule {
    struct State {
        T value;
        bool is_present;
    };
    Texts texts;

    __device__ explicit RuleWithoutIdentity(const Texts &texts) : texts(texts) {}
    __device__ State identity() const { return {}; }
    __device__ State begin(T x, i64, double) const { return {x, true}; }
    __device__ State combine(State a, State b) const {
        if (a.is_present && b.is_present) return {texts.hk_combine(a.value, b.value), true};
        return a.is_present ? a : b;
    }
    __device__ auto finish(State a, double count, double) const {
        return texts.hk_finish(a.value, count);
    }
};

} // namespace hk
