/* A register of a whole warp, and the loops that compute one from others. Each loop is compiled
 * twice from one expression, for any processor and for AVX2, so the two agree bit for bit. */
#ifndef HK_CPU_EXEC_LANES_H
#define HK_CPU_EXEC_LANES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { HK_WARP = 32, HK_CACHE_LINE = 64 };
#define HK_ALL_LANES UINT32_MAX

/* A narrow register is only the first half of this. It holds values of up to 32 bits, with junk
 * above a shorter one, and predicates as all zeros or all ones. */
typedef union hk_lanes {
    uint32_t u32[HK_WARP];
    int32_t s32[HK_WARP];
    float f32[HK_WARP];
    uint64_t u64[HK_WARP];
    int64_t s64[HK_WARP];
    double f64[HK_WARP];
} hk_lanes;

enum { HK_NARROW_BYTES = 4 * HK_WARP, HK_WIDE_BYTES = 8 * HK_WARP };

typedef enum hk_variant { HK_PORTABLE, HK_AVX2, HK_VARIANTS } hk_variant;

/* `d` may be one of the sources. */
typedef void hk_lane_loop(hk_lanes *d, const hk_lanes *a, const hk_lanes *b, const hk_lanes *c,
                          uint32_t mode);

typedef struct hk_lane_op {
    hk_lane_loop *loop[HK_VARIANTS];
    bool wide; /* its result */
} hk_lane_op;

#ifdef __x86_64__
/* Every processor with AVX2 and FMA has F16C. */
#define HK_FOR_AVX2 __attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt")))
#else
#define HK_FOR_AVX2
#endif

#define HK_INLINE static inline __attribute__((always_inline))
#define HK_UNUSED __attribute__((unused))

#define HK_PRAGMA(text) _Pragma(#text)
#define HK_UNROLL(times) HK_PRAGMA(GCC unroll times)

#ifdef __clang__
#define HK_INDEPENDENT
#else
#define HK_INDEPENDENT _Pragma("GCC ivdep")
#endif

#define HK_EACH_LANE(lane, lanes)                                                                  \
    for (uint32_t lane##_left = (lanes), (lane) = 0;                                               \
         lane##_left && ((lane) = hk_first_lane(lane##_left), true);                               \
         lane##_left &= lane##_left - 1)

/* The statement sees `lane`. A full warp gets a loop that can vectorise. */
#define HK_FOR_LANES(lanes, statement)                                                             \
    if ((lanes) == HK_ALL_LANES) {                                                                 \
        HK_UNROLL(8) for (uint32_t lane = 0; lane < HK_WARP; lane++) { statement; }                \
    } else {                                                                                       \
        HK_EACH_LANE(lane, lanes) { statement; }                                                   \
    }

#define HK_LANE_LOOP(name, D, A, B, C, expression)                                                 \
    void name(hk_lanes *to, const hk_lanes *as, const hk_lanes *bs, const hk_lanes *cs,            \
              HK_UNUSED uint32_t mode) {                                                           \
        HK_INDEPENDENT for (int lane = 0; lane < HK_WARP; lane++) {                                \
            HK_UNUSED const __typeof__(as->A[0]) a = as->A[lane];                                  \
            HK_UNUSED const __typeof__(bs->B[0]) b = bs->B[lane];                                  \
            HK_UNUSED const __typeof__(cs->C[0]) c = cs->C[lane];                                  \
            to->D[lane] = (__typeof__(to->D[0]))(expression);                                      \
        }                                                                                          \
    }

/* Defines the hk_lane_op `name`. The expression sees a, b, c and mode. D, A, B and C name members
 * of hk_lanes. */
#define HK_MIXED_OP(name, D, A, B, C, expression)                                                  \
    static HK_LANE_LOOP(name##_portable, D, A, B, C, expression) HK_FOR_AVX2 static HK_LANE_LOOP(  \
        name##_avx2, D, A, B, C, expression) static const hk_lane_op name = {                      \
        {name##_portable, name##_avx2}, sizeof(((hk_lanes *)0)->D) == HK_WIDE_BYTES}

#define HK_OP(name, D, S, expression) HK_MIXED_OP(name, D, S, S, S, expression)

/* For what is rare, or would not vectorise. */
#define HK_SCALAR_OP(name, D, S, expression)                                                       \
    static HK_LANE_LOOP(name##_portable, D, S, S, S, expression) static const hk_lane_op name = {  \
        {name##_portable, name##_portable}, sizeof(((hk_lanes *)0)->D) == HK_WIDE_BYTES}

static inline uint32_t hk_first_lane(uint32_t lanes) { return (uint32_t)__builtin_ctz(lanes); }

HK_INLINE uint32_t hk_truth(bool condition) { return condition ? UINT32_MAX : 0; }

#define HK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HK_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline uint64_t hk_round_up(uint64_t size, uint64_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

#endif
