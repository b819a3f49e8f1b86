/* Evenly spaced values. */
#include <hotkiln/creation.h>
#include <hotkiln/pointwise.h>
#include <inttypes.h>
#include <math.h>

#include "array/kinds.h"
#include "array/operand.h"
#include "base/number.h"
#include "ops/index/axes.h"
#include "ops/index/kernels.h"

enum { STEPS_PER_THREAD = 8 };

/* Element i is start + i * step in the dtype `exact`, except for the pinned one. */
typedef struct ramp {
    hk_dtype exact;
    hk_arg start;
    hk_arg step;
    int64_t pinned_step;
    hk_arg pinned;
} ramp;

static hk_status make_ramp(hk_stream *stream, const ramp *values, int64_t count, hk_dtype dtype,
                           hk_array **result) {
    hk_status status = HK_OK;
    hk_array *vector = NULL;
    HK_TRY(hk_empty_vector(stream, dtype, count, &vector));
    if (count)
        HK_TRY(hk_builtin_launch(stream, &hk_ramp_family, (hk_variant){{dtype, values->exact}},
                                 hk_blocks_for(count, (int64_t)INDEX_THREADS * STEPS_PER_THREAD),
                                 HK_ARGS(hk_arg_memory(vector), hk_arg_int(count), values->start,
                                         values->step, hk_arg_int(values->pinned_step),
                                         values->pinned)));
    *result = hk_array_retain(vector);
done:
    hk_array_release(vector);
    return status;
}

/* As in NumPy, the step is the difference of the first two elements once they have the dtype. */
static hk_status make_range(hk_stream *stream, const hk_operand first_two[2], int64_t count,
                            hk_dtype dtype, hk_array **result) {
    hk_status status = HK_OK;
    hk_number numbers[2] = {0};
    hk_dtype part = hk_real_dtype(dtype);
    HK_REQUIRE(hk_is_number(dtype) && dtype != HK_BOOL, HK_ERROR_TYPE,
               "a range needs a dtype of numbers");
    for (int64_t i = 0; i < 2 && i < count; i++) {
        hk_element element;
        HK_TRY(hk_scalar_convert(&first_two[i], part, &element));
        numbers[i] = hk_number_read(part, element.bytes);
    }
    if (hk_is_integer(dtype)) {
        const ramp whole = {HK_UINT64, hk_arg_uint(numbers[0].bits),
                            hk_arg_uint(numbers[1].bits - numbers[0].bits), -1, hk_arg_uint(0)};
        return make_ramp(stream, &whole, count, dtype, result);
    }
    double step = count > 1 ? numbers[1].real - numbers[0].real : 0;
    const ramp real = {part == HK_FLOAT64 ? HK_FLOAT64 : HK_FLOAT32, hk_arg_real(numbers[0].real),
                       hk_arg_real(part == HK_FLOAT64 ? step : (float)step), 1,
                       hk_arg_real(numbers[1].real)};
    HK_TRY(make_ramp(stream, &real, count, dtype, result));
done:
    return status;
}

static hk_operand as_element(double value, hk_dtype dtype) {
    if (!hk_is_integer(dtype)) return hk_operand_real(value);
    if (fabs(value) < 0x1p63) return hk_operand_int((int64_t)value);
    if (value > 0 && value < 0x1p64) return hk_operand_uint((uint64_t)value);
    return (hk_operand){.kind = HK_OPERAND_HUGE_INT, .real = value};
}

hk_status hk_arange(hk_stream *stream, double start, double stop, double step, hk_dtype dtype,
                    hk_array **result) {
    hk_status status = HK_OK;
    HK_BEGIN_RESULT(stream, result);
    HK_REQUIRE(step != 0, HK_ERROR_VALUE, "the step of a range must not be 0");
    double count = ceil((stop - start) / step);
    HK_REQUIRE(count < 0x1p61, HK_ERROR_VALUE, "the range from %g to %g by %g has no end in reach",
               start, stop, step);
    if (count == 0 && stop != start && !signbit(count)) count = 1; /* the quotient underflowed */
    if (dtype == HK_VOID) dtype = HK_FLOAT64;
    const hk_operand first_two[] = {as_element(start, dtype), as_element(start + step, dtype)};
    HK_TRY(make_range(stream, first_two, count > 0 ? (int64_t)count : 0, dtype, result));
done:
    return status;
}

hk_status hk_arange_int(hk_stream *stream, int64_t start, int64_t stop, int64_t step,
                        hk_dtype dtype, hk_array **result) {
    hk_status status = HK_OK;
    uint64_t count = 0;
    HK_BEGIN_RESULT(stream, result);
    HK_REQUIRE(step, HK_ERROR_VALUE, "the step of a range must not be 0");
    if (step > 0 && start < stop)
        count = ((uint64_t)stop - (uint64_t)start - 1) / (uint64_t)step + 1;
    if (step < 0 && start > stop)
        count = ((uint64_t)start - (uint64_t)stop - 1) / -(uint64_t)step + 1;
    HK_REQUIRE(count <= INT64_MAX, HK_ERROR_VALUE, "a range of %" PRIu64 " elements is too long",
               count);
    const hk_operand first_two[] = {hk_operand_int(start),
                                    hk_operand_int(count > 1 ? start + step : start)};
    HK_TRY(make_range(stream, first_two, (int64_t)count, dtype ? dtype : HK_INT64, result));
done:
    return status;
}

hk_status hk_linspace(hk_stream *stream, double start, double stop, int64_t count, bool endpoint,
                      hk_dtype dtype, hk_array **result) {
    hk_status status = HK_OK;
    HK_BEGIN_RESULT(stream, result);
    HK_REQUIRE(count >= 0, HK_ERROR_VALUE, "the number of values must not be negative");
    const ramp values = {HK_FLOAT64, hk_arg_real(start),
                         hk_arg_real((stop - start) / (double)hk_max(count - endpoint, 1)),
                         endpoint && count > 1 ? count - 1 : -1, hk_arg_real(stop)};
    HK_TRY(make_ramp(stream, &values, count, dtype ? dtype : HK_FLOAT64, result));
done:
    return status;
}

hk_status hk_logspace(hk_stream *stream, double start, double stop, int64_t count, bool endpoint,
                      double base, hk_dtype dtype, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *exponents = NULL;
    hk_array *powers = NULL;
    HK_BEGIN_RESULT(stream, result);
    HK_TRY(hk_linspace(stream, start, stop, count, endpoint, HK_FLOAT64, &exponents));
    const hk_operand operands[] = {hk_operand_real(base), hk_operand_array(exponents)};
    HK_TRY(hk_pointwise(stream, hk_operator_named("pow"), operands, 2, exponents, &powers));
    HK_TRY(hk_array_astype(stream, powers, dtype ? dtype : HK_FLOAT64, false, result));
done:
    hk_array_release(powers);
    hk_array_release(exponents);
    return status;
}
