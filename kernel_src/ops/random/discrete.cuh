// From random words to whole numbers. Each starts from its element's word, and may take more.
#pragma once

#include "ops/random/continuous.cuh"

namespace hk::portable {

// From 0 to `last`, with no bias: Lemire's multiplication and rejection.
template <class Word> __device__ Word bounded(Word word, Word last, Retries retries) {
    const Word count = last + 1;
    if (count == 0) return word;
    if (word * count < count) {
        const Word rejected = (0 - count) % count;
        while (word * count < rejected) word = retries.next<Word>().at[0];
    }
    return high_product(word, count);
}

// The first 32 bits nearly always decide. A tie takes 64 more, so a tiny p is right too.
__device__ inline bool bernoulli(u32 word, Double p, Retries retries) {
    const Double scaled = p * 0x1p32;
    const u64 whole = u64(scaled.value);
    if (word != whole) return word < whole;
    return unit(retries.next<u64>().at[0]) < scaled - floor(scaled);
}

// The trials up to and including the first success.
__device__ inline Double geometric(u64 word, Double p) {
    return p < 1 ? floor(standard_exponential(word) / -log1p(-p)) + 1 : 1;
}

// Walks up the distribution function, for means below 10.
__device__ inline Double binomial_by_inversion(u64 word, Double n, Double p, Retries retries) {
    const Double odds = p / (1 - p), none = exp(n * log1p(-p));
    for (;; word = retries.next<u64>().at[0]) { // rounding may leave a sliver past the last term
        Double rest = unit(word), term = none;
        for (Double k = 0; k <= n && 0x1p-70 < term; k = k + 1) {
            if (rest < term) return k;
            rest = rest - term;
            term = term * odds * (n - k) / (k + 1);
        }
    }
}

// What Stirling's formula, taken at k + 1, lacks of log(k!).
__device__ inline Double stirling_error(Double k) {
    const Double next = k + 1, square = next * next;
    if (15 < k)
        return (1. / 12 - (1. / 360 - (1. / 1260 - 1. / 1680 / square) / square) / square) / next;
    Double product = 1;
    for (Double factor = 2; factor <= k; factor = factor + 1) product = product * factor;
    constexpr double log_root_2_pi = 0.9189385332046728;
    return log(product) - (k + 0.5) * log(next) + next - log_root_2_pi;
}

// log(P(k) / P(mode)), arranged so that its error does not grow with n.
__device__ inline Double binomial_log_ratio(Double k, Double mode, Double n, Double odds) {
    const Double distance = k - mode;
    return (mode + 0.5) * log1p(-distance / (k + 1)) +
           (n - mode + 0.5) * log1p(distance / (n - k + 1)) +
           distance * log(odds * (n - k + 1) / (k + 1)) + stirling_error(mode) +
           stirling_error(n - mode) - stirling_error(k) - stirling_error(n - k);
}

// Hormann's transformed rejection with a squeeze (BTRS, 1993), for means from 10.
__device__ inline Double binomial_by_rejection(Double n, Double p, Retries retries) {
    const Double deviation = sqrt(n * p * (1 - p)), mode = floor((n + 1) * p);
    const Double b = 1.15 + 2.53 * deviation, a = -0.0873 + 0.0248 * b + 0.01 * p;
    const Double centre = n * p + 0.5 - mode;
    const Double squeeze = 0.92 - 4.2 / b, height = (2.83 + 5.1 / b) * deviation;
    for (;;) {
        const Words<u64> words = retries.next<u64>();
        const Double u = unit(words.at[0]) - 0.5, v = positive_unit(words.at[1]);
        const Double edge = 0.5 - abs(u), k = mode + floor((2 * a / edge + b) * u + centre);
        if (!(0 <= k && k <= n)) continue;
        if (0.07 <= edge && v <= squeeze) return k;
        if (log(v * height / (a / (edge * edge) + b)) <=
            binomial_log_ratio(k, mode, n, p / (1 - p)))
            return k;
    }
}

__device__ inline Double binomial(u64 word, Double n, Double p, Retries retries) {
    const Double rarer = 0.5 < p ? 1 - p : p;
    const Double count = n * rarer < 10 ? binomial_by_inversion(word, n, rarer, retries)
                                        : binomial_by_rejection(n, rarer, retries);
    return 0.5 < p ? n - count : count;
}

} // namespace hk::portable
