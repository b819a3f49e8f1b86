/* hk_random_draw: an array of independent variates. */
#include <float.h>
#include <string.h>

#include "array/kinds.h"
#include "array/operand.h"
#include "array/view.h"
#include "array/walk.h"
#include "base/error.h"
#include "base/number.h"
#include "ops/common/output.h"
#include "ops/random/generator.h"
#include "ops/random/kernels.h"

enum { MAX_PARAMETERS = 2, FEW_AXES = 2, BLOCKS_PER_MULTIPROCESSOR = 64 };

_Static_assert((int)RANDOM_INTEGERS_THROUGH == (int)HK_RANDOM_INTEGERS_THROUGH, "the lists agree");

static bool is_countable(hk_dtype dtype) { return hk_is_integer(dtype) || hk_is_float(dtype); }
static bool is_whole(hk_dtype dtype) { return hk_is_integer(dtype) || dtype == HK_BOOL; }
static bool is_real(hk_dtype dtype) { return is_whole(dtype) || hk_is_float(dtype); }

typedef struct distribution_form {
    const char *name;
    bool (*gives)(hk_dtype dtype);
    hk_dtype dtype;
    struct parameter_form {
        const char *name;
        bool (*takes)(hk_dtype dtype);
        bool is_free; /* any value will do */
    } parameters[MAX_PARAMETERS];
} distribution_form;

// clang-format off
static const distribution_form forms[] = {
    {"uniform",     hk_is_float,  HK_FLOAT64, {{"low", is_real, false}, {"high", is_real, false}}},
    {"normal",      hk_is_float,  HK_FLOAT64, {{"loc", is_real, true}, {"scale", is_real, false}}},
    {"lognormal",   hk_is_float,  HK_FLOAT64, {{"mean", is_real, true}, {"sigma", is_real, false}}},
    {"exponential", hk_is_float,  HK_FLOAT64, {{"scale", is_real, false}}},
    {"Cauchy",      hk_is_float,  HK_FLOAT64, {{"loc", is_real, true}, {"scale", is_real, false}}},
    {"Bernoulli",   is_real,      HK_BOOL,    {{"p", is_real, false}}},
    {"geometric",   is_countable, HK_INT64,   {{"p", is_real, false}}},
    {"binomial",    is_countable, HK_INT64,   {{"n", is_whole, false}, {"p", is_real, false}}},
    {"integer",     is_whole,     HK_INT64,   {{"low", is_whole, false}, {"high", is_whole, false}}},
    {"integer",     is_whole,     HK_INT64,   {{"low", is_whole, false}, {"high", is_whole, false}}},
};
// clang-format on

typedef struct parameter {
    hk_array *array; /* NULL for a scalar */
    random_source source;
    int64_t strides[HK_MAX_DIMS];
} parameter;

static random_limits limits_of(hk_dtype dtype) {
    switch (dtype) {
    case HK_BOOL: return (random_limits){.largest = 1, .highest = 1};
    case HK_FLOAT16: return (random_limits){.largest = 65504};
    case HK_BFLOAT16: return (random_limits){.largest = 0x1.FEp127};
    case HK_FLOAT32: return (random_limits){.largest = FLT_MAX};
    case HK_FLOAT64: return (random_limits){.largest = DBL_MAX};
    default: break;
    }
    int64_t lowest = 0;
    uint64_t highest = 0;
    hk_integer_range(dtype, &lowest, &highest);
    return (random_limits){(double)highest, lowest, highest};
}

static random_value value_of(const hk_operand *scalar) {
    if (scalar->kind >= HK_OPERAND_HUGE_INT) return (random_value){.real = scalar->real};
    uint64_t bits = (uint64_t)scalar->integer;
    bool negative = scalar->kind == HK_OPERAND_INT && scalar->integer < 0;
    return (random_value){negative ? (double)scalar->integer : (double)bits, bits, negative};
}

/* Brings an array to one of the four forms that the kernel reads. */
static hk_status read_array(hk_stream *stream, const hk_array *given, bool is_bound,
                            parameter *read) {
    hk_dtype from = hk_array_get_info(given)->dtype;
    bool is_narrow = hk_is_float(from) && from != HK_FLOAT64;
    hk_dtype to = is_bound ? (from == HK_UINT64 ? HK_UINT64 : HK_INT64)
                           : (is_narrow ? HK_FLOAT32 : HK_FLOAT64);
    read->source.form = is_bound ? (to == HK_UINT64 ? RANDOM_UNSIGNED : RANDOM_SIGNED)
                                 : (is_narrow ? RANDOM_FLOAT : RANDOM_DOUBLE);
    if (to != from) return hk_array_astype(stream, (hk_array *)given, to, false, &read->array);
    read->array = hk_array_retain((hk_array *)given);
    return HK_OK;
}

static hk_status read_parameter(hk_stream *stream, const hk_operand *given,
                                const struct parameter_form *form, bool is_bound, hk_dtype dtype,
                                parameter *read) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_operand(stream, given, form->name));
    HK_REQUIRE(form->takes(hk_operand_dtype(given)), HK_ERROR_TYPE, "%s must be %s, not %s",
               form->name, form->takes == is_whole ? "an integer" : "real",
               hk_dtype_name(hk_operand_dtype(given)));
    if (is_bound && given->kind >= HK_OPERAND_HUGE_INT)
        HK_TRY(hk_random_refuse(RANDOM_BOUND_OUTSIDE_DTYPE, dtype));
    if (hk_is_scalar(given))
        read->source.scalar = value_of(given);
    else
        HK_TRY(read_array(stream, given->array, is_bound, read));
done:
    return status;
}

static hk_status choose_shape(const parameter *parameters, int32_t ndim, const int64_t *extents,
                              const hk_array *out, hk_shape *shape) {
    hk_status status = HK_OK;
    hk_view checked;
    *shape = (hk_shape){0};
    if (ndim != -1) {
        HK_TRY(hk_view_init(&checked, HK_UINT8, ndim, extents, NULL));
        HK_TRY(hk_broadcast_with(shape, ndim, extents));
    } else if (out) {
        *shape = hk_shape_of(hk_array_get_info(out));
    }
    for (size_t i = 0; ndim == -1 && !out && i < MAX_PARAMETERS; i++) {
        if (!parameters[i].array) continue;
        const hk_array_info *info = hk_array_get_info(parameters[i].array);
        HK_TRY(hk_broadcast_with(shape, info->ndim, info->shape));
    }
done:
    return status;
}

static hk_status launch(hk_stream *stream, hk_random_state call, hk_distribution distribution,
                        const parameter *parameters, hk_array *written, hk_buffer *fault) {
    const hk_array_info *target = hk_array_get_info(written);
    const parameter *first = &parameters[0];
    const parameter *second = &parameters[1];
    hk_walk walk;
    hk_packed_walk packed;
    hk_walk_init(&walk, HK_WALK_C_ORDER, target->ndim, target->shape, MAX_PARAMETERS,
                 (const int64_t *[]){first->strides, second->strides});
    bool has_arrays = first->array || second->array;
    bool is_wide = has_arrays && hk_needs_wide_index(target->size);
    uint8_t rank = !has_arrays ? 1 : walk.rank <= FEW_AXES ? FEW_AXES : HK_MAX_DIMS;
    hk_dtype dtype =
        distribution >= HK_RANDOM_INTEGERS ? hk_carrier_dtype(target->dtype) : target->dtype;
    hk_arg elements = hk_arg_array(written);
    elements.dtype = dtype;

    const random_limits limits = limits_of(target->dtype);
    int64_t multiprocessors = hk_device_get_properties(hk_stream_device(stream))->multiprocessors;
    int64_t blocks = hk_min(hk_ceil_div(target->size, 2 * (int64_t)RANDOM_THREADS),
                            multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
    return hk_builtin_launch(
        stream, &hk_random_draw_family,
        (hk_variant){{distribution, dtype, has_arrays ? rank : 0, is_wide}},
        (hk_geometry){.blocks = blocks, .threads = RANDOM_THREADS},
        HK_ARGS(elements, hk_arg_int(target->size), hk_arg_struct(&call, sizeof call, NULL),
                hk_arg_struct(&limits, sizeof limits, NULL), hk_arg_memory(first->array),
                hk_arg_struct(&first->source, sizeof first->source, NULL),
                hk_arg_memory(second->array),
                hk_arg_struct(&second->source, sizeof second->source, NULL),
                hk_arg_walk(&walk, rank, is_wide, &packed), hk_arg_buffer(fault, HK_INT32)));
}

hk_status hk_random_draw(hk_stream *stream, hk_generator *generator, hk_distribution distribution,
                         const hk_operand *parameters, size_t parameter_count, hk_dtype dtype,
                         int32_t ndim, const int64_t *shape, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    parameter read[MAX_PARAMETERS] = {0};
    hk_array *written = NULL;
    hk_buffer *fault = NULL;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(generator);
    HK_REQUIRE_ARG(parameters);
    HK_REQUIRE((size_t)distribution < HK_COUNT(forms), HK_ERROR_VALUE, "%d is no hk_distribution",
               distribution);
    const distribution_form *form = &forms[distribution];
    size_t count = form->parameters[1].name ? 2 : 1;
    HK_REQUIRE(parameter_count == count, HK_ERROR_VALUE,
               "the %s distribution has %zu parameters, not %zu", form->name, count,
               parameter_count);
    if (dtype == HK_VOID) dtype = out ? hk_array_get_info(out)->dtype : form->dtype;
    /* A cast could wrap around, or round a variate out of its range. */
    HK_REQUIRE(!out || hk_array_get_info(out)->dtype == dtype, HK_ERROR_TYPE,
               "dtype is %s, and out is not: leave dtype out", hk_dtype_name(dtype));
    HK_REQUIRE(form->gives(dtype), HK_ERROR_TYPE, "%s variates cannot be %s: draw %s, and convert",
               form->name, hk_dtype_name(dtype), hk_dtype_name(form->dtype));

    for (size_t i = 0; i < count; i++)
        HK_TRY(read_parameter(stream, &parameters[i], &form->parameters[i],
                              distribution >= HK_RANDOM_INTEGERS, dtype, &read[i]));
    hk_shape drawn;
    HK_TRY(choose_shape(read, ndim, shape, out, &drawn));
    bool checks_on_device = false;
    for (size_t i = 0; i < count; i++) {
        if (!read[i].array) continue;
        const hk_array_info *info = hk_array_get_info(read[i].array);
        HK_TRY(hk_broadcast_strides(info, &drawn, form->parameters[i].name, read[i].strides));
        read[i].source.offset = (int64_t)hk_offset_of(info);
        checks_on_device |= !form->parameters[i].is_free;
    }
    random_fault found = checks_on_device ? RANDOM_NO_FAULT
                                          : random_check(distribution, read[0].source.scalar,
                                                         read[1].source.scalar, limits_of(dtype));
    /* As in NumPy, an empty range is enough for an empty array. */
    for (int32_t axis = 0; found == RANDOM_EMPTY_RANGE && axis < drawn.ndim; axis++)
        if (!drawn.extents[axis]) found = RANDOM_NO_FAULT;
    HK_TRY(hk_random_refuse(found, dtype));

    const hk_array *inputs[] = {read[0].array, read[1].array};
    HK_TRY(hk_output_begin(stream, out, dtype, &drawn, inputs, MAX_PARAMETERS, &written));
    if (checks_on_device) HK_TRY(hk_random_fault_create(stream, &fault));
    hk_random_state call;
    HK_TRY(hk_generator_next(generator, stream, &call));
    if (hk_array_get_info(written)->size)
        HK_TRY(launch(stream, call, distribution, read, written, fault));
    if (fault) HK_TRY(hk_random_fault_check(stream, fault, dtype));
    HK_TRY(hk_output_finish(stream, out, written, result));
done:
    for (size_t i = 0; i < MAX_PARAMETERS; i++) hk_array_release(read[i].array);
    hk_buffer_release(fault);
    hk_array_release(written);
    return status;
}
