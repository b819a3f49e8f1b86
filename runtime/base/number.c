#include "base/number.h"

#include <math.h>
#include <string.h>

/* CUDA runs only on little-endian hosts, so a narrow integer is the first bytes of a wide one. */

enum { FLOAT16_FRACTION_BITS = 10, BFLOAT16_FRACTION_BITS = 7, SIGN_BIT_16 = 0x8000 };

hk_number_kind hk_number_kind_of(hk_dtype dtype) {
    if (dtype >= HK_BOOL && dtype <= HK_UINT64) return HK_NUMBER_INTEGER;
    if (dtype >= HK_FLOAT16 && dtype <= HK_FLOAT64) return HK_NUMBER_REAL;
    return dtype == HK_COMPLEX64 || dtype == HK_COMPLEX128 ? HK_NUMBER_COMPLEX : HK_NUMBER_NONE;
}

static bool is_signed(hk_dtype dtype) { return dtype >= HK_INT8 && dtype <= HK_INT64; }
static hk_dtype part_of(hk_dtype dtype) { return dtype == HK_COMPLEX64 ? HK_FLOAT32 : HK_FLOAT64; }

void hk_integer_range(hk_dtype dtype, int64_t *lowest, uint64_t *highest) {
    size_t bits = dtype == HK_BOOL ? 1 : 8 * hk_dtype_size(dtype) - is_signed(dtype);
    *highest = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
    *lowest = is_signed(dtype) ? -(int64_t)*highest - 1 : 0;
}

static int fraction_bits_of(hk_dtype dtype) {
    return dtype == HK_FLOAT16 ? FLOAT16_FRACTION_BITS : BFLOAT16_FRACTION_BITS;
}

static unsigned infinity_16(int fraction_bits) { return 0x7FFFU >> fraction_bits << fraction_bits; }
static int lowest_exponent_16(int fraction_bits) { return 2 - (1 << (14 - fraction_bits)); }

static double widen_16(unsigned bits, int fraction_bits) {
    unsigned magnitude = bits & ~(unsigned)SIGN_BIT_16;
    int binades = (int)(magnitude >> fraction_bits);
    if (binades) binades--; /* subnormals and the first binade share an exponent */
    double value = ldexp(magnitude - ((unsigned)binades << fraction_bits),
                         lowest_exponent_16(fraction_bits) + binades - fraction_bits);
    if (magnitude >= infinity_16(fraction_bits))
        value = magnitude == infinity_16(fraction_bits) ? INFINITY : NAN;
    return bits & SIGN_BIT_16 ? -value : value;
}

/* Rounds once, to nearest even. A carry out of the fraction lands in the exponent. */
static uint16_t narrow_16(double value, int fraction_bits) {
    unsigned sign = signbit(value) ? SIGN_BIT_16 : 0;
    unsigned infinity = infinity_16(fraction_bits);
    if (isnan(value)) return (uint16_t)(sign | infinity | 1U << (fraction_bits - 1));
    if (isinf(value)) return (uint16_t)(sign | infinity);
    int lowest = lowest_exponent_16(fraction_bits);
    int exponent = value != 0 && ilogb(value) > lowest ? ilogb(value) : lowest;
    unsigned magnitude = ((unsigned)(exponent - lowest) << fraction_bits) +
                         (unsigned)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
    return (uint16_t)(sign | (magnitude < infinity ? magnitude : infinity));
}

static double read_real(hk_dtype dtype, const void *bytes) {
    union {
        double wide;
        float single;
        uint16_t half;
    } value = {0};
    memcpy(&value, bytes, hk_dtype_size(dtype));
    if (dtype == HK_FLOAT64) return value.wide;
    return dtype == HK_FLOAT32 ? value.single : widen_16(value.half, fraction_bits_of(dtype));
}

hk_number hk_number_read(hk_dtype dtype, const void *bytes) {
    hk_number number = {.kind = hk_number_kind_of(dtype)};
    size_t size = hk_dtype_size(dtype);
    if (number.kind == HK_NUMBER_INTEGER) {
        number.negative = is_signed(dtype) && ((const int8_t *)bytes)[size - 1] < 0;
        number.bits = number.negative ? UINT64_MAX : 0;
        memcpy(&number.bits, bytes, size);
        if (dtype == HK_BOOL) number.bits = number.bits != 0;
    } else if (number.kind == HK_NUMBER_REAL) {
        number.real = read_real(dtype, bytes);
    } else if (number.kind == HK_NUMBER_COMPLEX) {
        number.real = read_real(part_of(dtype), bytes);
        number.imaginary = read_real(part_of(dtype), (const char *)bytes + size / 2);
    }
    return number;
}

static hk_status write_real(double value, hk_dtype dtype, void *bytes) {
    bool infinite = false;
    if (dtype == HK_FLOAT64) {
        memcpy(bytes, &value, sizeof value);
    } else if (dtype == HK_FLOAT32) {
        float single = (float)value;
        memcpy(bytes, &single, sizeof single);
        infinite = isinf(single);
    } else {
        uint16_t half = narrow_16(value, fraction_bits_of(dtype));
        memcpy(bytes, &half, sizeof half);
        infinite = (half & ~(unsigned)SIGN_BIT_16) == infinity_16(fraction_bits_of(dtype));
    }
    return infinite && isfinite(value) ? HK_ERROR_VALUE : HK_OK;
}

static hk_status write_integer(const hk_number *number, hk_dtype dtype, void *bytes) {
    int64_t lowest = 0;
    uint64_t highest = 0;
    hk_integer_range(dtype, &lowest, &highest);
    if (number->negative ? (int64_t)number->bits < lowest : number->bits > highest)
        return HK_ERROR_VALUE;
    memcpy(bytes, &number->bits, hk_dtype_size(dtype));
    return HK_OK;
}

hk_status hk_number_write(const hk_number *number, hk_dtype dtype, void *bytes) {
    hk_number_kind wanted = hk_number_kind_of(dtype);
    if (number->kind == HK_NUMBER_NONE || number->kind > wanted) return HK_ERROR_TYPE;
    if (wanted == HK_NUMBER_INTEGER) return write_integer(number, dtype, bytes);
    double real = number->real;
    if (number->kind == HK_NUMBER_INTEGER)
        real = number->negative ? (double)(int64_t)number->bits : (double)number->bits;
    if (wanted == HK_NUMBER_REAL) return write_real(real, dtype, bytes);
    hk_status status = write_real(real, part_of(dtype), bytes);
    if (status != HK_OK) return status;
    return write_real(number->imaginary, part_of(dtype), (char *)bytes + hk_dtype_size(dtype) / 2);
}
