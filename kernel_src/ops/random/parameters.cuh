/* Which parameters a distribution takes. This file is both C and CUDA: the host checks scalars, and
 * the kernel checks the elements of arrays. */
#pragma once

#ifdef __CUDACC__
#define RANDOM_RULE __device__ inline
#else
#define RANDOM_RULE static inline
#endif

enum { /* as hk_distribution */
       RANDOM_UNIFORM,
       RANDOM_NORMAL,
       RANDOM_LOGNORMAL,
       RANDOM_EXPONENTIAL,
       RANDOM_CAUCHY,
       RANDOM_BERNOULLI,
       RANDOM_GEOMETRIC,
       RANDOM_BINOMIAL,
       RANDOM_INTEGERS,
       RANDOM_INTEGERS_THROUGH
};

enum { RANDOM_THREADS = 256 };

/* Probabilities are added up as multiples of 2^-61, so that the order does not matter. */
#define RANDOM_CERTAINTY 0x1p61

/* The waiting time of an item that has no chance. */
#define RANDOM_NEVER 0x1p1023

typedef enum random_fault {
    RANDOM_NO_FAULT,
    RANDOM_NEGATIVE_SCALE,
    RANDOM_EMPTY_RANGE,
    RANDOM_RANGE_TOO_WIDE,
    RANDOM_BOUND_OUTSIDE_DTYPE,
    RANDOM_BAD_TRIALS,
    RANDOM_NO_CHANCE,
    RANDOM_TOO_FEW_CHANCES,
    RANDOM_BAD_TOTAL,
    RANDOM_BAD_PROBABILITY
} random_fault;

/* The bounds of integers use `bits` and `negative`, and all other parameters `real`. */
typedef struct random_value {
    double real;
    unsigned long long bits;
    long long negative;
} random_value;

/* Of the result's dtype. */
typedef struct random_limits {
    double largest;
    long long lowest;
    unsigned long long highest;
} random_limits;

RANDOM_RULE int random_fits(random_value value, random_limits limits) {
    return value.negative ? (long long)value.bits >= limits.lowest : value.bits <= limits.highest;
}

RANDOM_RULE int random_is_below(random_value a, random_value b) {
    return a.negative == b.negative ? a.bits < b.bits : a.negative != 0;
}

RANDOM_RULE random_fault random_check_integers(random_value low, random_value high, int is_open,
                                               random_limits limits) {
    if (is_open ? !random_is_below(low, high) : random_is_below(high, low))
        return RANDOM_EMPTY_RANGE;
    if (is_open && high.bits-- == 0) high.negative = 1;
    return random_fits(low, limits) && random_fits(high, limits) ? RANDOM_NO_FAULT
                                                                 : RANDOM_BOUND_OUTSIDE_DTYPE;
}

RANDOM_RULE random_fault random_check_interval(double low, double high, double largest) {
    if (high < low) return RANDOM_EMPTY_RANGE;
    return -largest <= low && high <= largest && high - low <= largest ? RANDOM_NO_FAULT
                                                                       : RANDOM_RANGE_TOO_WIDE;
}

RANDOM_RULE random_fault random_check_probability(double p) {
    return p >= 0 && p <= 1 ? RANDOM_NO_FAULT : RANDOM_BAD_PROBABILITY;
}

RANDOM_RULE random_fault random_check(int distribution, random_value first, random_value second,
                                      random_limits limits) {
    const double a = first.real, b = second.real;
    switch (distribution) {
    case RANDOM_UNIFORM: return random_check_interval(a, b, limits.largest);
    case RANDOM_EXPONENTIAL: return a < 0 ? RANDOM_NEGATIVE_SCALE : RANDOM_NO_FAULT;
    case RANDOM_BERNOULLI: return random_check_probability(a);
    case RANDOM_GEOMETRIC: return a == 0 ? RANDOM_NO_CHANCE : random_check_probability(a);
    case RANDOM_BINOMIAL:
        return a >= 0 && a <= 0x1p52 && a <= limits.largest ? random_check_probability(b)
                                                            : RANDOM_BAD_TRIALS;
    case RANDOM_INTEGERS:
    case RANDOM_INTEGERS_THROUGH:
        return random_check_integers(first, second, distribution == RANDOM_INTEGERS, limits);
    default: return b < 0 ? RANDOM_NEGATIVE_SCALE : RANDOM_NO_FAULT;
    }
}

enum { RANDOM_FLOAT, RANDOM_DOUBLE, RANDOM_SIGNED, RANDOM_UNSIGNED }; /* integers have 64 bits */

/* A scalar, or where an array's first element is. */
typedef struct random_source {
    random_value scalar;
    long long offset;
    long long form;
} random_source;
