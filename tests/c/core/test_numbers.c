/* The host's conversion of launch arguments, against the definitions of the formats. */
#include <math.h>

#include "base/number.h"
#include "check.h"

static double value_of(hk_dtype dtype, unsigned bits) {
    if (dtype == HK_BFLOAT16) {
        uint32_t wide = bits << 16;
        float value = 0;
        memcpy(&value, &wide, sizeof value);
        return value;
    }
    int exponent = (int)(bits >> 10);
    return exponent ? ldexp(1 + (bits & 1023) / 1024.0, exponent - 15) : ldexp(bits, -24);
}

/* -1 if it is refused. */
static long rounded(hk_dtype dtype, double value) {
    uint16_t bits = 0;
    const hk_number number = {.kind = HK_NUMBER_REAL, .real = value};
    return hk_number_write(&number, dtype, &bits) == HK_OK ? bits : -1;
}

/* Every finite value, and both sides of every tie. */
static void check_format(hk_dtype dtype, uint16_t infinity) {
    for (uint16_t bits = 0; bits < infinity; bits++) {
        bool is_last = bits + 1 == infinity;
        double value = value_of(dtype, bits);
        double step =
            is_last ? value - value_of(dtype, bits - 1U) : value_of(dtype, bits + 1U) - value;
        double tie = value + step / 2;
        long next = is_last ? -1 : bits + 1;
        CHECK(hk_number_read(dtype, &bits).real == value);
        CHECK(rounded(dtype, value) == bits && rounded(dtype, -value) == (bits | 0x8000));
        CHECK(rounded(dtype, nextafter(tie, 0)) == bits);
        CHECK(rounded(dtype, tie) == (bits % 2 ? next : bits));
        CHECK(rounded(dtype, nextafter(tie, INFINITY)) == next);
    }
    uint16_t nan = (uint16_t)rounded(dtype, NAN);
    CHECK(nan > infinity && isnan(hk_number_read(dtype, &nan).real));
    CHECK(rounded(dtype, INFINITY) == infinity && isinf(hk_number_read(dtype, &infinity).real));
    CHECK(rounded(dtype, 1e308) == -1 && rounded(dtype, 5e-324) == 0);
}

static void test_16_bit_floats(void) {
    check_format(HK_FLOAT16, 0x7C00);
    check_format(HK_BFLOAT16, 0x7F80);
}

static bool survives(hk_dtype dtype, hk_number number) {
    uint64_t bytes = 0;
    if (hk_number_write(&number, dtype, &bytes) != HK_OK) return false;
    hk_number back = hk_number_read(dtype, &bytes);
    CHECK(back.negative == number.negative && back.bits == number.bits);
    return true;
}

static void test_integer_limits(void) {
    static const struct {
        hk_dtype dtype;
        int64_t lowest;
        uint64_t highest;
    } limits[] = {{HK_BOOL, 0, 1},
                  {HK_INT8, INT8_MIN, INT8_MAX},
                  {HK_INT16, INT16_MIN, INT16_MAX},
                  {HK_INT32, INT32_MIN, INT32_MAX},
                  {HK_INT64, INT64_MIN, INT64_MAX},
                  {HK_UINT8, 0, UINT8_MAX},
                  {HK_UINT16, 0, UINT16_MAX},
                  {HK_UINT32, 0, UINT32_MAX},
                  {HK_UINT64, 0, UINT64_MAX}};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        hk_dtype dtype = limits[i].dtype;
        hk_number high = {.kind = HK_NUMBER_INTEGER, .bits = limits[i].highest};
        CHECK(survives(dtype, hk_number_from_int(limits[i].lowest)) && survives(dtype, high));
        if (dtype != HK_INT64) CHECK(!survives(dtype, hk_number_from_int(limits[i].lowest - 1)));
        high.bits++;
        if (dtype != HK_UINT64) CHECK(!survives(dtype, high));
    }
}

int main(void) {
    RUN(test_16_bit_floats);
    RUN(test_integer_limits);
    return 0;
}
