/* Random indices and orders. Keys and running totals are integers or exact, and sorts are stable,
 * so no result depends on how a device splits the work. */
#include <hotkiln/cumulative.h>
#include <hotkiln/indexing.h>
#include <hotkiln/sorting.h>
#include <hotkiln/views.h>
#include <inttypes.h>

#include "base/error.h"
#include "ops/common/output.h"
#include "ops/random/generator.h"
#include "ops/random/kernels.h"

/* With 2 * count + SPARE_DRAWS draws from SPARSENESS times as many items, the chance of too few
 * different ones is below 2^-128. */
enum { SPARE_DRAWS = 64, SPARSENESS = 16 };

static const int32_t last_axis = -1;

static hk_status draw_below(hk_stream *stream, hk_generator *generator, int64_t population,
                            int64_t count, hk_array **indices) {
    const hk_operand bounds[] = {hk_operand_int(0), hk_operand_int(population)};
    return hk_random_draw(stream, generator, HK_RANDOM_INTEGERS, bounds, 2, HK_INT64, 1, &count,
                          NULL, indices);
}

/* The first `count` of a random order along `axis`: that of 64-bit keys. */
static hk_status draw_order(hk_stream *stream, hk_generator *generator, const hk_shape *shape,
                            int32_t axis, int64_t count, hk_array **indices) {
    hk_status status = HK_OK;
    hk_array *keys = NULL;
    const hk_operand bounds[] = {hk_operand_int(0), hk_operand_uint(UINT64_MAX)};
    HK_TRY(hk_random_draw(stream, generator, HK_RANDOM_INTEGERS_THROUGH, bounds, 2, HK_UINT64,
                          shape->ndim, shape->extents, NULL, &keys));
    HK_TRY(hk_topk(stream, keys, count, &axis, false, NULL, indices));
done:
    hk_array_release(keys);
    return status;
}

/* Draws with replacement and drops the repeats, so that the population's size costs nothing. */
static hk_status draw_few(hk_stream *stream, hk_generator *generator, int64_t population,
                          int64_t count, hk_array **indices) {
    hk_status status = HK_OK;
    hk_array *draws = NULL;
    hk_array *firsts = NULL;
    hk_array *earliest = NULL;
    HK_TRY(draw_below(stream, generator, population, 2 * count + SPARE_DRAWS, &draws));
    HK_TRY(hk_unique(stream, draws, NULL, false, NULL, &firsts, NULL, NULL));
    HK_TRY(hk_topk(stream, firsts, count, NULL, false, &earliest, NULL));
    HK_TRY(hk_take(stream, draws, earliest, 0, NULL, indices));
done:
    hk_array_release(earliest);
    hk_array_release(firsts);
    hk_array_release(draws);
    return status;
}

static hk_geometry one_thread_each(int64_t count) {
    return (hk_geometry){.blocks = hk_ceil_div(count, RANDOM_THREADS), .threads = RANDOM_THREADS};
}

/* How far from 1 a row's total may be: the root of the dtype's epsilon, as in NumPy. */
static double tolerance_for(hk_dtype dtype) {
    switch (dtype) {
    case HK_BFLOAT16: return 0.089;
    case HK_FLOAT16: return 0.032;
    case HK_FLOAT32: return 3.5e-4;
    default: return 1.5e-8;
    }
}

static hk_status draw_weighted(hk_stream *stream, hk_random_state call, const hk_array *p,
                               int64_t count, bool replace, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *chances = NULL;
    hk_array *weights = NULL;
    hk_array *totals = NULL;
    hk_array *times = NULL;
    hk_array *chosen_times = NULL;
    hk_array *indices = NULL;
    hk_buffer *fault = NULL;
    const hk_array_info *info = hk_array_get_info(p);
    hk_shape shape = hk_shape_of(info);
    int64_t population = shape.extents[shape.ndim - 1];
    HK_TRY(hk_array_astype(stream, (hk_array *)p, HK_FLOAT64, false, &chances));
    HK_TRY(hk_output_begin(stream, NULL, HK_UINT64, &shape, NULL, 0, &weights));
    if (!replace) HK_TRY(hk_output_begin(stream, NULL, HK_FLOAT64, &shape, NULL, 0, &times));
    HK_TRY(hk_random_fault_create(stream, &fault));
    HK_TRY(hk_builtin_launch(
        stream, &hk_random_weigh_family, (hk_variant){0}, one_thread_each(info->size),
        HK_ARGS(hk_arg_array(weights), hk_arg_elements(times), hk_arg_array(chances),
                hk_arg_int(info->size), hk_arg_struct(&call, sizeof call, NULL),
                hk_arg_buffer(fault, HK_INT32))));
    HK_TRY(hk_cumulative(stream, HK_REDUCE_SUM, weights, last_axis, false, HK_VOID, NULL, &totals));

    if (replace) {
        shape.extents[shape.ndim - 1] = count;
        HK_TRY(hk_output_begin(stream, NULL, HK_INT64, &shape, NULL, 0, &indices));
        int64_t draws = hk_array_get_info(indices)->size;
        HK_TRY(hk_builtin_launch(
            stream, &hk_random_pick_family, (hk_variant){0}, one_thread_each(draws),
            HK_ARGS(hk_arg_array(indices), hk_arg_int(draws), hk_arg_int(count),
                    hk_arg_array(totals), hk_arg_int(population),
                    hk_arg_struct(&call, sizeof call, NULL))));
    } else {
        HK_TRY(hk_topk(stream, times, count, &last_axis, false, &chosen_times, &indices));
    }

    double tolerance = tolerance_for(info->dtype);
    HK_TRY(hk_builtin_launch(
        stream, &hk_random_check_totals_family, (hk_variant){0}, one_thread_each(info->size),
        HK_ARGS(hk_arg_array(totals), hk_arg_int(info->size), hk_arg_int(population),
                hk_arg_uint((uint64_t)((1 - tolerance) * RANDOM_CERTAINTY)),
                hk_arg_uint((uint64_t)((1 + tolerance) * RANDOM_CERTAINTY)),
                hk_arg_elements(chosen_times),
                hk_arg_int(replace ? 0 : hk_array_get_info(chosen_times)->size),
                hk_arg_buffer(fault, HK_INT32))));
    HK_TRY(hk_random_fault_check(stream, fault, HK_INT64));
    *result = hk_array_retain(indices);
done:
    hk_buffer_release(fault);
    hk_array_release(indices);
    hk_array_release(chosen_times);
    hk_array_release(times);
    hk_array_release(totals);
    hk_array_release(weights);
    hk_array_release(chances);
    return status;
}

static hk_status check_probabilities(const hk_stream *stream, const hk_array *p,
                                     int64_t population) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_numbers(stream, p, "p"));
    const hk_array_info *info = hk_array_get_info(p);
    HK_REQUIRE(info->dtype <= HK_FLOAT64, HK_ERROR_TYPE, "p must be real");
    HK_REQUIRE(info->ndim && info->shape[info->ndim - 1] == population, HK_ERROR_VALUE,
               "p must have one probability for each of the %" PRId64 " items, not the shape %s",
               population, hk_format_shape(info->ndim, info->shape).text);
done:
    return status;
}

hk_status hk_random_choice(hk_stream *stream, hk_generator *generator, int64_t population,
                           const hk_array *p, int64_t count, bool replace, hk_array **result) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(generator);
    HK_REQUIRE(count >= 0 && population >= (replace ? count > 0 : count), HK_ERROR_VALUE,
               "cannot draw %" PRId64 " of %" PRId64 " items%s", count, population,
               replace ? "" : " without replacement");
    if (p) {
        HK_TRY(check_probabilities(stream, p, population));
        hk_random_state call;
        HK_TRY(hk_generator_next(generator, stream, &call));
        HK_TRY(draw_weighted(stream, call, p, count, replace, result));
    } else if (replace) {
        HK_TRY(draw_below(stream, generator, population, count, result));
    } else if (count <= (population / SPARSENESS - SPARE_DRAWS) / 2 && count) {
        HK_TRY(draw_few(stream, generator, population, count, result));
    } else {
        const hk_shape shape = {1, {count ? population : 0}};
        HK_TRY(draw_order(stream, generator, &shape, 0, count, result));
    }
done:
    return status;
}

hk_status hk_random_permute(hk_stream *stream, hk_generator *generator, const hk_array *x,
                            const int32_t *axis, bool independently, hk_array *out,
                            hk_array **result) {
    hk_status status = HK_OK;
    hk_array *source = NULL;
    hk_array *order = NULL;
    hk_array *taken = NULL;
    hk_array *shaped = NULL;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_TRY(hk_require_array(stream, x, "x"));
    const hk_array_info *info = hk_array_get_info(x);
    const hk_shape shape = hk_shape_of(info);
    if (out) HK_TRY(hk_check_out(stream, out, info->dtype, &shape));
    int32_t along = 0;
    if (axis) HK_TRY(hk_normalize_axis(*axis, info->ndim, &along));
    const hk_shape line = {1, {axis ? shape.extents[along] : info->size}};
    const hk_shape *seen = axis ? &shape : &line;
    HK_TRY(hk_reshape(stream, x, seen->ndim, seen->extents, HK_COPY_IF_NEEDED, &source));
    HK_TRY(draw_order(stream, generator, independently ? seen : &line, independently ? along : 0,
                      line.extents[0], &order));
    HK_TRY(independently ? hk_take_along_axis(stream, source, order, along, &taken)
                         : hk_take(stream, source, order, along, NULL, &taken));
    HK_TRY(hk_reshape(stream, taken, shape.ndim, shape.extents, HK_COPY_IF_NEEDED, &shaped));
    HK_TRY(hk_output_finish(stream, out, shaped, result));
done:
    hk_array_release(shaped);
    hk_array_release(taken);
    hk_array_release(order);
    hk_array_release(source);
    return status;
}
