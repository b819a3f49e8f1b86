// Fills a contiguous array of DTYPE from a DISTRIBUTION. A thread makes one block of bits at a
// time, and from it a group of 2 or 4 neighbouring elements.
// RANK is 0 if the parameters are scalars, and else bounds the axes of the walk over them.
#include "array/convert.cuh"
#include "lib/walk.cuh"
#include "ops/random/discrete.cuh"
#include "ops/random/parameters.cuh"

using namespace hk;
using namespace hk::portable;

using Element = type_of<DTYPE>;
using Index = index_type<WIDE_INDEX>;

constexpr bool counts_trials = DISTRIBUTION == RANDOM_GEOMETRIC || DISTRIBUTION == RANDOM_BINOMIAL;
constexpr bool has_wide_words =
    counts_trials || (sizeof(Element) == 8 && DISTRIBUTION != RANDOM_BERNOULLI);
using Word = index_type<has_wide_words>;
constexpr int group_size = Words<Word>::count;

struct alignas(group_size * sizeof(Element) < 16 ? group_size * sizeof(Element) : 16) Group {
    Element at[group_size];
};

__device__ random_value read(const void *array, const random_source &source, i64 offset) {
    if (!array) return source.scalar;
    offset += source.offset;
    if (source.form == RANDOM_FLOAT) return {at<float>(array, offset)};
    if (source.form == RANDOM_DOUBLE) return {at<double>(array, offset)};
    const u64 bits = at<u64>(array, offset);
    return {0, bits, source.form == RANDOM_SIGNED && i64(bits) < 0};
}

template <class T> __device__ T saturated(Double count, const random_limits &limits) {
    if constexpr (is_wide_float<T> || is_16_bit_float<T>)
        return convert<T>(count.value);
    else
        return T(count < limits.largest ? u64(count.value) : limits.highest);
}

// A result that rounds up to `high` wraps around to `low`, which rounding gives half its share.
template <class T, class Real> __device__ T uniform(Real fraction, double low, double high) {
    const T value = convert<T>(fma(fraction, (Double(high) - low).value, low).value);
    return value < convert<T>(high) ? value : convert<T>(low);
}

template <class T, class W>
__device__ T variate(const Words<W> &words, int which, random_value first, random_value second,
                     const random_limits &limits, Retries retries) {
    const W word = words.at[which];
    [[maybe_unused]] const double a = first.real, b = second.real;
    if constexpr (DISTRIBUTION == RANDOM_UNIFORM) {
        return uniform<T>(unit(word), a, b);
    } else if constexpr (DISTRIBUTION == RANDOM_NORMAL) {
        return convert<T>(fma(standard_normal(words, which), b, a).value);
    } else if constexpr (DISTRIBUTION == RANDOM_LOGNORMAL) {
        return convert<T>(exp(fma(standard_normal(words, which), b, a)).value);
    } else if constexpr (DISTRIBUTION == RANDOM_EXPONENTIAL) {
        return convert<T>((standard_exponential(word) * a).value);
    } else if constexpr (DISTRIBUTION == RANDOM_CAUCHY) {
        return convert<T>(fma(standard_cauchy(word), b, a).value);
    } else if constexpr (DISTRIBUTION == RANDOM_BERNOULLI) {
        return convert<T>(bernoulli(word, a, retries));
    } else if constexpr (DISTRIBUTION == RANDOM_GEOMETRIC) {
        return saturated<T>(geometric(word, a), limits);
    } else if constexpr (DISTRIBUTION == RANDOM_BINOMIAL) {
        return saturated<T>(binomial(word, a, b, retries), limits);
    } else {
        const u64 last = second.bits - first.bits - (DISTRIBUTION == RANDOM_INTEGERS);
        return T(first.bits + bounded(word, W(last), retries));
    }
}

// `fault` may be null if no element can be at fault.
__global__ void __launch_bounds__(RANDOM_THREADS)
    draw(Element *__restrict__ target, u64 count, Call call, random_limits limits,
         const void *firsts, random_source first_source, const void *seconds,
         random_source second_source, Walk<Index, RANK ? RANK : 1, 2> walk, int *fault) {
    const bool is_aligned = reinterpret_cast<u64>(target) % alignof(Group) == 0;
    const u64 threads = u64(gridDim.x) * blockDim.x;
    for (u64 number = u64(blockIdx.x) * blockDim.x + threadIdx.x; number * group_size < count;
         number += threads) {
        const Words<Word> words = call.words<Word>(number);
        const u64 start = number * group_size;
        Group group = {};
#pragma unroll
        for (int i = 0; i < group_size; i++) {
            random_value first = first_source.scalar, second = second_source.scalar;
            if (RANK) {
                if (start + i >= count) break;
                const Offsets<2> offsets = walk.offsets(Index(start + i));
                first = read(firsts, first_source, offsets[0]);
                second = read(seconds, second_source, offsets[1]);
                if (const random_fault found = random_check(DISTRIBUTION, first, second, limits)) {
                    atomicMax(fault, found);
                    continue;
                }
            }
            group.at[i] = variate<Element>(words, i, first, second, limits, {call, start + i});
        }
        if (is_aligned && start + group_size <= count) {
            *reinterpret_cast<Group *>(target + start) = group;
        } else {
#pragma unroll
            for (int i = 0; i < group_size; i++)
                if (start + i < count) target[start + i] = group.at[i];
        }
    }
}
