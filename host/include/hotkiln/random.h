/* Random numbers. A seed gives the same bits on every device, and in every later release.
 *
 * A generator belongs to no device, and threads may share one. Each call that draws takes the next
 * call number, and its results depend only on the seed, that number and its arguments. */
#ifndef HOTKILN_RANDOM_H
#define HOTKILN_RANDOM_H

#include <hotkiln/operand.h>

typedef struct hk_generator hk_generator;

/* The whole state of a generator. */
typedef struct hk_random_state {
    uint64_t seed;
    uint64_t calls;
} hk_random_state;

HK_API hk_status hk_generator_create(uint64_t seed, hk_generator **generator);

/* Takes the seed from the operating system. */
HK_API hk_status hk_generator_from_entropy(hk_generator **generator);

HK_API hk_generator *hk_generator_retain(hk_generator *generator);
HK_API void hk_generator_release(hk_generator *generator);

HK_API hk_status hk_generator_get_state(hk_generator *generator, hk_random_state *state);
HK_API hk_status hk_generator_set_state(hk_generator *generator, hk_random_state state);

/* With their parameters. The default dtype is float64 up to HK_RANDOM_CAUCHY, bool for
 * HK_RANDOM_BERNOULLI, and int64 for the rest. */
typedef enum hk_distribution {
    HK_RANDOM_UNIFORM = 0,         /* low, high: from low, and below high */
    HK_RANDOM_NORMAL = 1,          /* loc, scale */
    HK_RANDOM_LOGNORMAL = 2,       /* mean, sigma: of the logarithm */
    HK_RANDOM_EXPONENTIAL = 3,     /* scale */
    HK_RANDOM_CAUCHY = 4,          /* loc, scale */
    HK_RANDOM_BERNOULLI = 5,       /* p */
    HK_RANDOM_GEOMETRIC = 6,       /* p: trials up to the first success, or the dtype's limit */
    HK_RANDOM_BINOMIAL = 7,        /* n, p: n is at most 2^52 */
    HK_RANDOM_INTEGERS = 8,        /* low, high: from low, and below high */
    HK_RANDOM_INTEGERS_THROUGH = 9 /* low, high: both included */
} hk_distribution;

/* The parameters are scalars, or arrays that broadcast to `shape`. An `ndim` of -1 takes the shape
 * of `out`, or else that of the parameters. A `dtype` of HK_VOID takes that of `out`, or else the
 * default. If a parameter that has limits is an array, the call blocks to check it, and a failure
 * leaves `out` undefined. */
HK_API hk_status hk_random_draw(hk_stream *stream, hk_generator *generator,
                                hk_distribution distribution, const hk_operand *parameters,
                                size_t parameter_count, hk_dtype dtype, int32_t ndim,
                                const int64_t *shape, hk_array *out, hk_array **result);

/* `count` int64 indices below `population`, in the order of their drawing. `p` is NULL for equal
 * chances, or has rows of `population` probabilities that add up to 1: the result then has a row of
 * indices for each. It blocks with `p`, and may without `replace`. */
HK_API hk_status hk_random_choice(hk_stream *stream, hk_generator *generator, int64_t population,
                                  const hk_array *p, int64_t count, bool replace,
                                  hk_array **result);

/* A copy of `x` with its slices along `axis` in a random order. If `independently` is set, each
 * line along that axis gets an order of its own. A NULL `axis` mixes all elements. `out`
 * may be `x`. It blocks. */
HK_API hk_status hk_random_permute(hk_stream *stream, hk_generator *generator, const hk_array *x,
                                   const int32_t *axis, bool independently, hk_array *out,
                                   hk_array **result);

#endif
