/* Arithmetic at its edges, with the portable loops and with the processor's best. */
#include <fenv.h>
#include <math.h>

#include "cpu/exec/floats.h"
#include "exec/run_ptx.h"

#define NEXT_RANDOM(name)                                                                          \
    "mad.lo.u32 r8, r8, 1664525, 1013904223; shr.u32 " name ", r8, 15; xor.b32 " name ", " name    \
    ", r8;"

/* Worked out from the definitions in the PTX manual. */
static const struct {
    const char *body;
    uint32_t expected;
} cases[] = {
    {"add.cc.u32 r1, 0xFFFFFFFF, 1; addc.cc.u32 r1, 0xFFFFFFFF, 0; addc.u32 r0, 5, 0;", 6},
    {"sub.cc.u32 r1, 0, 1; subc.u32 r0, 5, 1;", 3},
    {"mad.lo.cc.u32 r1, 0x10000, 0x8000, 0x80000000; madc.hi.u32 r0, 0x10000, 0x30000, 1;", 5},
    {"add.sat.s32 r0, 0x7FFFFFFF, 1;", 0x7FFFFFFF},
    {"div.s32 r0, 0x80000000, -1;", 0x80000000},
    {"rem.s32 r0, -7, 2;", 0xFFFFFFFF},
    {"mul.hi.s64 d0, -1, 1; cvt.u32.u64 r0, d0;", 0xFFFFFFFF},
    {"mul.wide.s16 r0, 0xFFFF, 3;", 0xFFFFFFFD},
    {"shr.s16 h0, 0x8000, 20; cvt.u32.u16 r0, h0;", 0xFFFF},
    {"shl.b32 r0, 1, 32;", 0},
    {"shf.l.wrap.b32 r0, 0x80000000, 1, 33;", 3},
    {"bfe.s32 r0, 0xF00, 8, 4;", 0xFFFFFFFF},
    {"bfi.b32 r0, 0xFF, 0, 28, 8;", 0xF0000000},
    {"prmt.b32 r0, 0x80223344, 0x55667788, 0xB470;", 0xFF885544},
    {"lop3.b32 r0, 0xF0, 0xCC, 0xAA, 0x6A;", 0x6A},
    {"dp4a.s32.u32 r0, 0xFF000002, 0xFF000003, 1000;", 751},
    {"vadd4.u32.u32.u32.sat r0, 0xFF010203, 0x01010101, 0;", 0xFF020304},
    {"mov.b64 d0, {1, 2}; mov.b64 {r1, r0}, d0;", 2},
    {"add.rp.f32 r0, 0f3F800000, 0f00000001;", 0x3F800001},
    {"add.rm.f32 r0, 0f3F800000, 0fBF800000;", 0x80000000},
    {"mul.rz.f32 r0, 0f7F7FFFFF, 0f40000000;", 0x7F7FFFFF},
    {"add.ftz.f32 r0, 0f80000001, 0f80000001;", 0x80000000},
    {"mul.ftz.f32 r0, 0f00800000, 0f3F7FFFFF;", 0},
    {"fma.rz.ftz.f32 r0, 0f7F400000, 0f3F800000, 0fFF000000;", 0x7E800000},
    {"add.f32 r0, 0f00000001, 0f00000001;", 2},
    {"sub.f32 r0, 0f7F800000, 0f7F800000;", 0x7FFFFFFF},
    {"add.sat.f32 r0, 0f7FC00000, 0f3F000000;", 0},
    {"min.f32 r0, 0f00000000, 0f80000000;", 0x80000000},
    {"max.f32 r0, 0f7FC00000, 0fBF800000;", 0xBF800000},
    {"fma.rn.f32 r0, 0f3F800001, 0f3F7FFFFE, 0fBF800000;", 0xA8800000},
    {"fma.rn.bf16 h0, 0x3F88, 0x3F88, 0x0001; cvt.u32.u16 r0, h0;", 0x3F91},
    {"add.f16x2 r0, 0x7BFF3C00, 0x7BFF3C00;", 0x7C004000},
    {"cvt.rn.f16.f64 h0, 0d3FF0020000000001; cvt.u32.u16 r0, h0;", 0x3C01},
    {"cvt.rzi.s32.f32 r0, 0f7FC00000;", 0},
    {"cvt.rzi.s32.f32 r0, 0f4F000000;", 0x7FFFFFFF},
    {"cvt.rmi.u32.f64 r0, 0dBFF0000000000000;", 0},
    {"cvt.rni.s8.f32 r0, 0fC0200000;", 0xFFFFFFFE},
    {"cvt.rm.f32.u64 r0, 0;", 0},
    {"cvt.rz.f32.u32 r0, 0xFFFFFFFF;", 0x4F7FFFFF},
    {"cvt.sat.u8.s32 r0, -5;", 0},
    {"setp.ltu.f32 p0|p1, 0f7FC00000, 0f00000000; selp.b32 r1, 2, 0, p0; selp.b32 r0, 1, r1, p1;",
     2},
};

static void check_cases(void) {
    for (size_t i = 0; i < HK_COUNT(cases); i++) {
        CHECK_OK(run_body(cases[i].body, 32));
        if (out[0] != cases[i].expected) printf("%s gave 0x%x\n", cases[i].body, out[0]);
        CHECK_EACH(32, cases[i].expected);
    }
}

static void both_variants_follow_the_manual(void) {
    check_cases();
    CHECK(setenv("HOTKILN_CPU_SIMD", "0", 1) == 0);
    check_cases();
    CHECK(unsetenv("HOTKILN_CPU_SIMD") == 0);
}

/* Leaves in `out` a digest of what an instruction makes of r1 to r7, over many random operands. */
static void digest(const char *instruction, uint32_t mask) {
    char *body = hk_format(
        "mad.lo.u32 r8, t, 0x9E3779B9, 1; mov.u32 r0, 0; mov.u32 r9, 0; again:" NEXT_RANDOM("r1")
            NEXT_RANDOM("r2") NEXT_RANDOM("r3") NEXT_RANDOM("r4") NEXT_RANDOM("r5")
                NEXT_RANDOM("r6")
                    NEXT_RANDOM("r7") "and.b32 r1, r1, %u; and.b32 r2, r2, %u; and.b32 r3, r3, %u; "
                                      "mov.b64 d1, {r1, r2}; mov.b64 d2, {r3, r4};"
                                      "%s; mad.lo.u32 r0, r0, 31, r4; xor.b32 r0, r0, r7;"
                                      "add.u32 r9, r9, 1; setp.lt.u32 p0, r9, 200; @p0 bra again;",
        mask, mask, mask, instruction);
    CHECK(body);
    CHECK_OK(run_body(body, 32));
    free(body);
}

static void the_variants_agree_on_random_operands(void) {
    static const char *const instructions[] = {
        "fma.rm.ftz.f32 r4, r1, r2, r3",
        "min.f32 r4, r1, r2",
        "fma.rn.f16x2 r4, r1, r2, r3",
        "fma.rn.bf16x2 r4, r1, r2, r3",
        "cvt.rni.s32.f32 r4, r1",
        "cvt.rp.f32.s32 r4, r1",
        "cvt.rz.f32.f64 r4, d1",
        "prmt.b32 r4, r1, r2, r3",
        "fma.rp.f64 d1, d1, d2, d1; mov.b64 {r4, r7}, d1",
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r4, r5, r6, r7}, {r1, r2}, {r3}, {t, t, "
        "t, t}",
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {r4, r5, r6, r7}, {r1, r2, r3, r1}, "
        "{r2, r3}, {r4, r5, r6, r7}",
        "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {r4, r5, r6, r7}, {r1, r2}, {r3}, {r4, "
        "r5, r6, r7}",
        "mma.sync.aligned.m16n8k16.row.col.s32.s8.u8.s32 {r4, r5, r6, r7}, {r1, r2}, {r3}, {r4, "
        "r5, r6, r7}"};
    static const uint32_t masks[] = {UINT32_MAX, 0xBFFFBFFF}; /* the second keeps halves finite */
    for (size_t i = 0; i < HK_COUNT(instructions) * HK_COUNT(masks); i++) {
        uint32_t best[32];
        digest(instructions[i / 2], masks[i % 2]);
        memcpy(best, out, sizeof best);
        CHECK(setenv("HOTKILN_CPU_SIMD", "0", 1) == 0);
        digest(instructions[i / 2], masks[i % 2]);
        CHECK(unsetenv("HOTKILN_CPU_SIMD") == 0);
        CHECK_EACH(32, best[t]);
    }
}

static void the_hosts_rounding_mode_is_neither_used_nor_changed(void) {
    CHECK(fesetround(FE_UPWARD) == 0 && feclearexcept(FE_ALL_EXCEPT) == 0);
    check_cases();
    CHECK_OK(run_body("add.f32 r0, 0f3F800000, 0f00000001;", 1));
    CHECK(out[0] == 0x3F800000);
    CHECK_OK(run_body("mov.f32 r0, 0.7;", 1));
    CHECK(out[0] == 0x3F333333);
    CHECK(fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT));
    CHECK(fesetround(FE_TONEAREST) == 0);
}

static float half_value(uint32_t half) {
    const int exponent = (int)(half >> 10), fraction = (int)(half & 0x3FF);
    return exponent ? ldexpf((float)(1024 + fraction), exponent - 25)
                    : ldexpf((float)fraction, -24);
}

static void every_half_and_every_midpoint_rounds_right(void) {
    for (uint32_t half = 0; half < 0x7C00; half++) {
        const uint32_t exact = hk_float_bits(half_value(half));
        const uint32_t middle = hk_float_bits((half_value(half) + half_value(half + 1)) / 2);
        CHECK(hk_float_bits(hk_half_float(half | 0x8000)) == (exact | HK_SIGN32));
        CHECK(hk_float_half(exact, HK_UP) == half && hk_float_half(exact + 1, HK_UP) == half + 1);
        CHECK(hk_float_half(middle - 1, HK_NEAREST) == half);
        CHECK(hk_float_half(middle, HK_NEAREST) == half + (half & 1));
        CHECK(hk_float_half(middle + 1, HK_NEAREST) == half + 1);
        CHECK(hk_float_half(middle + 1, HK_TO_ZERO) == half &&
              hk_float_half(middle, HK_DOWN) == half);
        CHECK(hk_float_half(middle | HK_SIGN32, HK_DOWN) == (0x8000 | (half + 1)));
    }
}

int main(void) {
    RUN(both_variants_follow_the_manual);
    RUN(the_variants_agree_on_random_operands);
    RUN(the_hosts_rounding_mode_is_neither_used_nor_changed);
    RUN(every_half_and_every_midpoint_rounds_right);
    return 0;
}
