#include "array/operand.h"

#include <hotkiln/promotion.h>
#include <inttypes.h>
#include <stdio.h>

#include "array/checks.h"
#include "array/kinds.h"
#include "base/error.h"
#include "base/number.h"

hk_operand hk_operand_array(const hk_array *array) { return (hk_operand){.array = array}; }

hk_operand hk_operand_bool(bool value) {
    return (hk_operand){.kind = HK_OPERAND_BOOL, .integer = value};
}

hk_operand hk_operand_int(int64_t value) {
    return (hk_operand){.kind = HK_OPERAND_INT, .integer = value};
}

hk_operand hk_operand_uint(uint64_t value) {
    return (hk_operand){.kind = HK_OPERAND_UINT, .integer = (int64_t)value};
}

hk_operand hk_operand_real(double value) {
    return (hk_operand){.kind = HK_OPERAND_REAL, .real = value};
}

hk_operand hk_operand_complex(double real, double imag) {
    return (hk_operand){.kind = HK_OPERAND_COMPLEX, .real = real, .imag = imag};
}

hk_dtype hk_operand_dtype(const hk_operand *operand) {
    static const hk_dtype alone[] = {
        [HK_OPERAND_BOOL] = HK_BOOL,    [HK_OPERAND_INT] = HK_INT64,
        [HK_OPERAND_UINT] = HK_INT64,   [HK_OPERAND_HUGE_INT] = HK_INT64,
        [HK_OPERAND_REAL] = HK_FLOAT64, [HK_OPERAND_COMPLEX] = HK_COMPLEX128};
    if ((size_t)operand->kind >= HK_COUNT(alone)) return HK_VOID;
    if (hk_is_scalar(operand)) return operand->dtype ? operand->dtype : alone[operand->kind];
    return operand->array ? hk_array_get_info(operand->array)->dtype : HK_VOID;
}

hk_dtype hk_result_type(const hk_operand *operands, size_t count) {
    hk_dtype inexact = HK_BOOL;
    hk_dtype weak = HK_BOOL;
    if (!operands || !count) return HK_VOID;
    /* Floats first: int8 and uint8 each fit in float16, though the int16 of the two does not. */
    for (size_t i = 0; i < count; i++) {
        hk_dtype dtype = hk_operand_dtype(&operands[i]);
        if (hk_is_weak(&operands[i]))
            weak = hk_promote_types(weak, dtype);
        else if (hk_is_inexact(dtype))
            inexact = hk_promote_types(inexact, dtype);
    }
    hk_dtype typed = inexact;
    for (size_t i = 0; i < count; i++)
        if (!hk_is_weak(&operands[i]))
            typed = hk_promote_types(typed, hk_operand_dtype(&operands[i]));
    if (typed == HK_VOID || weak == HK_VOID) return HK_VOID;
    if (typed == HK_BOOL) return weak;
    if (hk_number_kind_of(weak) <= hk_number_kind_of(typed)) return typed;
    return hk_is_float(typed) ? hk_promote_types(typed, HK_COMPLEX64) : weak;
}

hk_status hk_require_operand(const hk_stream *stream, const hk_operand *operand, const char *what) {
    if (!hk_is_scalar(operand)) return hk_require_numbers(stream, operand->array, what);
    if (hk_is_number(hk_operand_dtype(operand))) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "%s has the kind %d and the dtype %d, as no hk_operand does",
                   what, operand->kind, operand->dtype);
}

int hk_compare_with_range(const hk_operand *operand, hk_dtype dtype) {
    int64_t lowest = 0;
    uint64_t highest = 0;
    if (operand->kind == HK_OPERAND_HUGE_INT) return operand->real < 0 ? -1 : 1;
    if (operand->kind != HK_OPERAND_INT && operand->kind != HK_OPERAND_UINT) return 0;
    hk_integer_range(dtype, &lowest, &highest);
    if (operand->kind == HK_OPERAND_INT && operand->integer < 0)
        return operand->integer < lowest ? -1 : 0;
    return (uint64_t)operand->integer > highest;
}

static hk_status refuse_out_of_range(const hk_operand *scalar, hk_dtype dtype) {
    char value[32];
    if (scalar->kind == HK_OPERAND_HUGE_INT)
        (void)snprintf(value, sizeof value, "%g", scalar->real);
    else if (scalar->kind == HK_OPERAND_UINT)
        (void)snprintf(value, sizeof value, "%" PRIu64, (uint64_t)scalar->integer);
    else
        (void)snprintf(value, sizeof value, "%" PRId64, scalar->integer);
    return hk_fail(HK_ERROR_OVERFLOW,
                   "the integer %s is out of bounds for %s: convert the array to a wider dtype",
                   value, hk_dtype_name(dtype));
}

static hk_status convert_value(const hk_operand *scalar, hk_dtype dtype, hk_element *element) {
    bool is_complex = scalar->kind == HK_OPERAND_COMPLEX;
    hk_number real = {.kind = HK_NUMBER_REAL, .real = scalar->real};
    const hk_number imag = {.kind = HK_NUMBER_REAL, .real = is_complex ? scalar->imag : 0};
    if (scalar->kind <= HK_OPERAND_UINT)
        real = (hk_number){.kind = HK_NUMBER_INTEGER,
                           .negative = scalar->kind == HK_OPERAND_INT && scalar->integer < 0,
                           .bits = (uint64_t)scalar->integer};
    *element = (hk_element){0};
    if (dtype == HK_BOOL) {
        element->bytes[0] = real.bits || real.real != 0 || imag.real != 0;
        return HK_OK;
    }
    if (is_complex ? !hk_is_complex(dtype)
                   : scalar->kind == HK_OPERAND_REAL && hk_is_integer(dtype))
        return hk_fail(HK_ERROR_TYPE, "a %s scalar does not convert to %s: round it first",
                       is_complex ? "complex" : "floating", hk_dtype_name(dtype));
    if (hk_is_integer(dtype) && hk_compare_with_range(scalar, dtype))
        return refuse_out_of_range(scalar, dtype);
    /* The one failure left is a float that overflows, which is written as an infinity. */
    hk_dtype part = hk_real_dtype(dtype);
    (void)hk_number_write(&real, part, element->bytes);
    if (part != dtype) (void)hk_number_write(&imag, part, element->bytes + hk_dtype_size(part));
    return HK_OK;
}

hk_status hk_scalar_convert(const hk_operand *scalar, hk_dtype dtype, hk_element *element) {
    hk_dtype own = scalar->dtype ? scalar->dtype : dtype;
    hk_status status = convert_value(scalar, own, element);
    if (status != HK_OK || own == dtype) return status;
    /* A typed scalar is what its own dtype holds of it. */
    const hk_number held = hk_number_read(own, element->bytes);
    const hk_operand rounded = hk_is_complex(own) ? hk_operand_complex(held.real, held.imaginary)
                               : hk_is_float(own) ? hk_operand_real(held.real)
                               : held.negative    ? hk_operand_int((int64_t)held.bits)
                                                  : hk_operand_uint(held.bits);
    return convert_value(&rounded, dtype, element);
}
